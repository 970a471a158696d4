/* A recording is cut into bands of rows, each with a lock, so that lanes follow each other down the frame.
 * A band starts in a compact form, which only takes small integers that all count. The first frame that is
 * anything else turns it into the general form, in place. */
#include "cpu/analysis/recording.h"

#include "cpu/analysis.h"

#include <pthread.h>
#include <sys/mman.h>

#define BAND_PIXELS 16384
#define MOST_PENDING 256        /* 16-bit keys in a sum of 24 bits */
#define MOST_WHOLE_FRAMES 32768 /* 16-bit samples of either sign in an int32_t */

struct band {
    _Alignas(64) pthread_mutex_t lock;
    uint32_t frames;
    bool general;
    uint32_t pending;     /* the frames in its 24-bit sums... */
    double pending_least; /* ...and the sum of the values that their keys count from */
};

/* Each array has an entry for each pixel, or is absent if what is kept doesn't need it. */
struct totals {
    size_t bytes;
    uint32_t band_rows, band_count;
    double *sums, *squares;
    uint32_t *words;
    float *pivots;
    struct band bands[];
};

static bool keeps_extremes(enum fs_keep keep)
{
    return keep == FS_KEEP_MIN || keep == FS_KEEP_MAX;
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
    uint32_t *words = totals->words + first;
    struct fs_pixel_totals at = {.extremes = (float *)words + x,
                                 .missed = words + x,
                                 .whole_sums = (int32_t *)words + x,
                                 .low_sums = (uint16_t *)words + x,
                                 .high_sums = (uint8_t *)words + 2 * band_pixels(recording, band) + x};
    if (totals->sums)
        at.sums = totals->sums + first + x;
    if (totals->squares) {
        at.squares = totals->squares + first + x;
        at.whole_squares = (uint64_t *)at.squares;
        at.pivots = totals->pivots + first + x;
    }
    return at;
}

static void add_pending(struct band *band, struct fs_pixel_totals at, size_t pixels)
{
    if (!band->pending)
        return;
    double least = band->pending_least;
    for (size_t i = 0; i < pixels; i++)
        at.sums[i] += (at.low_sums[i] | at.high_sums[i] << 16) + least;
    memset(at.low_sums, 0, pixels * (sizeof *at.low_sums + sizeof *at.high_sums));
    band->pending = 0;
    band->pending_least = 0;
}

/* The pivots are whole numbers near the means, so the totals stay exact. */
static void move_to_pivots(const struct band *band, struct fs_pixel_totals at, size_t pixels)
{
    if (!band->frames) {
        for (size_t i = 0; i < pixels; i++)
            at.pivots[i] = NAN;
        return;
    }
    int64_t frames = band->frames;
    double share = 1.0 / band->frames;
    for (size_t i = 0; i < pixels; i++) {
        int64_t sum = at.whole_sums[i], pivot = (int64_t)((double)sum * share), squares;
        memcpy(&squares, &at.squares[i], sizeof squares);
        at.pivots[i] = (float)pivot;
        at.sums[i] = (double)(sum - frames * pivot);
        at.squares[i] = (double)(squares - pivot * (2 * sum - frames * pivot));
        at.missed[i] = 0;
    }
}

static void make_general(const struct fs_recording *recording, uint32_t index)
{
    struct band *band = &((struct totals *)recording->totals)->bands[index];
    if (band->general)
        return;
    band->general = true;
    if (recording->keep == FS_KEEP_VARIANCE)
        move_to_pivots(band, totals_at(recording, index, 0), band_pixels(recording, index));
    else
        add_pending(band, totals_at(recording, index, 0), band_pixels(recording, index));
}

/* Counts the frame in a band that is locked, and gives the kernel that adds its rows. */
static fs_record_row *admit(const struct fs_recorder *recorder, struct band *band, uint32_t index)
{
    const struct fs_recording *recording = recorder->recording;
    enum fs_keep keep = recording->keep;
    if (!recorder->kernels->compact[keep] || recorder->window->may_leave_out ||
        (keep == FS_KEEP_VARIANCE && band->frames == MOST_WHOLE_FRAMES))
        make_general(recording, index);
    band->frames++;
    if (band->general)
        return recorder->kernels->general[keep];
    if (keep != FS_KEEP_VARIANCE) {
        /* Bands take turns, so that no one frame pays for them all. */
        if ((band->frames + index) % MOST_PENDING == 0)
            add_pending(band, totals_at(recording, index, 0), band_pixels(recording, index));
        band->pending++;
        band->pending_least += fs_samples[recorder->window->plane.sample].least;
    }
    return recorder->kernels->compact[keep];
}

void fs_recorder_begin(struct fs_recorder *recorder, const struct fs_analysis_kernels *kernels,
                       const struct fs_window *window, const struct fs_recording *recording)
{
    *recorder = (struct fs_recorder){&kernels->record[window->plane.sample], window, recording, NULL};
}

void fs_recorder_row(struct fs_recorder *recorder, const struct fs_row *row, uint32_t y)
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

/* Zeroed. Its pages are made now, so that no camera's frame waits for them. */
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
    uint32_t band_rows = fs_ceil_div(BAND_PIXELS, recording->width);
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

    double *doubles = (double *)(totals->bands + band_count);
    if (keeps_extremes(keep)) {
        totals->words = (uint32_t *)doubles;
        for (size_t i = 0; i < pixels; i++)
            ((float *)totals->words)[i] = keep == FS_KEEP_MIN ? INFINITY : -INFINITY;
    } else if (keep == FS_KEEP_VARIANCE) {
        totals->sums = doubles;
        totals->squares = doubles + pixels;
        totals->words = (uint32_t *)(doubles + 2 * pixels);
        totals->pivots = (float *)totals->words + pixels;
    } else {
        totals->sums = doubles;
        totals->words = (uint32_t *)(doubles + pixels);
    }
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
