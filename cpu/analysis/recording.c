/* A recording is cut into bands of rows, each with a lock, so that lanes follow each other down the frame.
 * A band starts in a compact form, for small integers that all count: they go into narrow pending sums, which
 * are added to wide ones now and then. The first frame that is anything else turns it into the general form,
 * in place. */
#include "cpu/analysis/recording.h"

#include "cpu/analysis.h"

#include <pthread.h>
#include <sys/mman.h>

#define BAND_PIXELS 16384
#define MOST_PENDING (1 << (FS_PACKED_SUM_BITS - 16))

struct band {
    _Alignas(64) pthread_mutex_t lock;
    uint32_t frames;
    bool general;
    uint32_t pending; /* the frames in the pending sums... */
    int32_t least;    /* ...and the value that their keys count from */
};

/* An array that isn't needed takes no room. */
struct totals {
    size_t bytes;
    uint32_t band_rows, band_count;
    double *sums, *squares;
    uint32_t *words; /* two for each pixel of a variance, or else one; each band arranges its own */
    struct band bands[];
};

static bool keeps_extremes(enum fs_keep keep)
{
    return keep == FS_KEEP_MIN || keep == FS_KEEP_MAX;
}

uint32_t fs_recording_band_rows(uint32_t width)
{
    return fs_ceil_div(BAND_PIXELS, width);
}

static size_t band_pixels(const struct fs_recording *recording, uint32_t band)
{
    uint32_t rows = ((const struct totals *)recording->totals)->band_rows;
    return (size_t)FS_MIN(rows, recording->height - band * rows) * recording->width;
}

/* From one of a band's rows on. */
static struct fs_pixel_totals totals_at(const struct fs_recording *recording, uint32_t band, uint32_t row)
{
    const struct totals *totals = recording->totals;
    size_t first = (size_t)band * totals->band_rows * recording->width, x = (size_t)row * recording->width;
    size_t pixels = band_pixels(recording, band);
    bool variance = recording->keep == FS_KEEP_VARIANCE;
    uint32_t *words = totals->words + (variance ? 2 : 1) * first;
    return (struct fs_pixel_totals){.extremes = (float *)words + x,
                                    .missed = words + x,
                                    .sums = totals->sums + (keeps_extremes(recording->keep) ? 0 : first + x),
                                    .squares = totals->squares + (variance ? first + x : 0),
                                    .pivots = (float *)words + (variance ? pixels + x : 0),
                                    .low_sums = (uint16_t *)words + x,
                                    .high_sums = (uint8_t *)words + 2 * pixels + x,
                                    .packed_sums = (uint64_t *)words + (variance ? x : 0)};
}

/* In a compact band, a variance's `squares` hold integers, because their sums outgrow a double's digits. */
static uint64_t whole_in(const double *place)
{
    uint64_t whole;
    memcpy(&whole, place, sizeof whole);
    return whole;
}

static void add_pending(const struct fs_recording *recording, uint32_t index)
{
    struct band *band = &((struct totals *)recording->totals)->bands[index];
    if (!band->pending)
        return;
    struct fs_pixel_totals at = totals_at(recording, index, 0);
    size_t pixels = band_pixels(recording, index);
    int64_t least = band->least, offset = least * band->pending;
    band->pending = 0;
    if (recording->keep != FS_KEEP_VARIANCE) {
        for (size_t i = 0; i < pixels; i++)
            at.sums[i] += (at.low_sums[i] | at.high_sums[i] << 16) + (double)offset;
        memset(at.low_sums, 0, pixels * (sizeof *at.low_sums + sizeof *at.high_sums));
        return;
    }
    for (size_t i = 0; i < pixels; i++) {
        int32_t keys = at.packed_sums[i] % (1 << FS_PACKED_SUM_BITS);
        uint64_t squares = whole_in(&at.squares[i]) + (at.packed_sums[i] >> FS_PACKED_SUM_BITS) +
                           least * (2 * keys + offset);
        memcpy(&at.squares[i], &squares, sizeof squares);
        at.sums[i] += keys + (double)offset;
    }
    memset(at.packed_sums, 0, pixels * sizeof *at.packed_sums);
}

/* The pivots are whole numbers near the means, so the totals stay exact. */
static void move_to_pivots(int64_t frames, struct fs_pixel_totals at, size_t pixels)
{
    if (!frames) {
        for (size_t i = 0; i < pixels; i++)
            at.pivots[i] = NAN;
        return;
    }
    double share = 1 / (double)frames;
    for (size_t i = 0; i < pixels; i++) {
        int64_t sum = (int64_t)at.sums[i], pivot = (int64_t)(at.sums[i] * share), rest = sum - frames * pivot;
        at.pivots[i] = (float)pivot;
        at.sums[i] = (double)rest;
        at.squares[i] = (double)(whole_in(&at.squares[i]) - (uint64_t)pivot * (sum + rest));
    }
}

static void make_general(const struct fs_recording *recording, uint32_t index)
{
    struct band *band = &((struct totals *)recording->totals)->bands[index];
    if (band->general)
        return;
    band->general = true;
    add_pending(recording, index);
    if (recording->keep == FS_KEEP_VARIANCE)
        move_to_pivots(band->frames, totals_at(recording, index, 0), band_pixels(recording, index));
}

/* Counts the frame in a band that is locked, and gives the kernel that adds its rows. */
static fs_record_row *admit(const struct fs_row_recorder *recorder, struct band *band, uint32_t index)
{
    const struct fs_recording *recording = recorder->recording;
    if (!recorder->kernels->compact[recording->keep] || recorder->window->may_leave_out)
        make_general(recording, index);
    band->frames++;
    if (band->general)
        return recorder->kernels->general[recording->keep];
    int32_t least = (int32_t)fs_samples[recorder->window->plane.sample].least;
    /* Bands take turns, so that no one frame pays for them all. */
    if (least != band->least || (band->frames + index) % MOST_PENDING == 0)
        add_pending(recording, index);
    band->least = least;
    band->pending++;
    return recorder->kernels->compact[recording->keep];
}

void fs_row_recorder_begin(struct fs_row_recorder *recorder, const struct fs_analysis_kernels *kernels,
                           const struct fs_window *window, const struct fs_recording *recording)
{
    *recorder = (struct fs_row_recorder){&kernels->record[window->plane.sample], window, recording, NULL};
}

void fs_row_recorder_row(struct fs_row_recorder *recorder, const struct fs_row *row, uint32_t y)
{
    const struct fs_recording *recording = recorder->recording;
    struct totals *totals = recording->totals;
    uint32_t index = y / totals->band_rows, within = y % totals->band_rows;
    struct band *band = &totals->bands[index];
    if (!within) {
        pthread_mutex_lock(&band->lock);
        recorder->add = admit(recorder, band, index);
    }
    struct fs_pixel_totals at = totals_at(recording, index, within);
    recorder->add(row, &at);
    if (within + 1 == totals->band_rows || y + 1 == recording->height)
        pthread_mutex_unlock(&band->lock);
}

/* Zeroed. Its pages are made now, so that no lane waits for one while it holds a band's lock. */
static void *map_pages(size_t bytes)
{
    uint8_t *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, bytes, MADV_HUGEPAGE); /* only a hint */
    for (size_t at = 0; at < bytes; at += 4 * FS_KIB)
        ((volatile uint8_t *)memory)[at] = 0;
    return memory;
}

enum fs_outcome fs_cpu_start_recording(struct fs_engine *engine, struct fs_recording *recording,
                                       struct fs_error *error)
{
    (void)engine;
    enum fs_keep keep = recording->keep;
    uint32_t band_rows = fs_recording_band_rows(recording->width);
    uint32_t band_count = fs_ceil_div(recording->height, band_rows);
    size_t pixels = (size_t)recording->width * recording->height;
    size_t bytes = sizeof(struct totals) + band_count * sizeof(struct band) + pixels * fs_keep_bytes(keep);
    struct totals *totals = map_pages(bytes);
    if (!totals) {
        fs_fail(error, FS_INTERNAL, "out of memory for a recording");
        return FS_NO_MEMORY;
    }
    *totals = (struct totals){.bytes = bytes, .band_rows = band_rows, .band_count = band_count};
    for (uint32_t i = 0; i < band_count; i++)
        pthread_mutex_init(&totals->bands[i].lock, NULL);

    totals->sums = (double *)(totals->bands + band_count);
    totals->squares = totals->sums + (keeps_extremes(keep) ? 0 : pixels);
    totals->words = (uint32_t *)(totals->squares + (keep == FS_KEEP_VARIANCE ? pixels : 0));
    if (keeps_extremes(keep))
        for (size_t i = 0; i < pixels; i++)
            ((float *)totals->words)[i] = keep == FS_KEEP_MIN ? INFINITY : -INFINITY;
    recording->totals = totals;
    return FS_MEASURED;
}

static float value_of(enum fs_keep keep, const struct fs_pixel_totals *at, size_t i, uint32_t frames)
{
    if (keeps_extremes(keep))
        return isinf(at->extremes[i]) ? NAN : at->extremes[i];
    if (at->missed[i] == frames)
        return NAN;
    double count = frames - at->missed[i], sum = at->sums[i];
    if (keep != FS_KEEP_VARIANCE)
        return (float)(keep == FS_KEEP_MEAN ? sum / count : sum);
    double spread = count * at->squares[i] - sum * sum;
    return (float)(FS_MAX(spread, 0) / (count * count));
}

enum fs_outcome fs_cpu_finish_recording(struct fs_engine *engine, struct fs_recording *recording,
                                        float *values, struct fs_error *error)
{
    (void)engine, (void)error;
    struct totals *totals = recording->totals;
    for (uint32_t band = 0; band < totals->band_count; band++) {
        make_general(recording, band);
        struct fs_pixel_totals at = totals_at(recording, band, 0);
        for (size_t i = 0, pixels = band_pixels(recording, band); i < pixels; i++)
            *values++ = value_of(recording->keep, &at, i, totals->bands[band].frames);
    }
    return FS_MEASURED;
}

void fs_cpu_drop_recording(struct fs_engine *engine, struct fs_recording *recording)
{
    (void)engine;
    struct totals *totals = recording->totals;
    for (uint32_t i = 0; i < totals->band_count; i++)
        pthread_mutex_destroy(&totals->bands[i].lock);
    munmap(totals, totals->bytes);
    recording->totals = NULL;
}
