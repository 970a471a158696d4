#include "client/command/bench/workload.h"

#include "stats/plane.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct fs_loaded_frame {
    char *message;
    size_t size, header_bytes; /* the second is part of the first */
};

void fs_workload_noise(struct fs_workload *workload, const struct fs_raw *raw)
{
    *workload = (struct fs_workload){.frame = fs_raw_frame(raw), .largest = raw->frame_bytes};
    workload->floats = fs_sample_is_float(fs_coding_sample(workload->frame.format.coding));
}

static bool starts_with(const struct fs_loaded_frame *frame, const char *text)
{
    return frame->size >= strlen(text) && memcmp(frame->message, text, strlen(text)) == 0;
}

static size_t first_line_bytes(const struct fs_loaded_frame *frame)
{
    const char *end = memchr(frame->message, '\n', frame->size);
    return end ? (size_t)(end + 1 - frame->message) : frame->size;
}

/* PFM, or a JSON header with such a format. */
static bool has_floats(const struct fs_loaded_frame *frame)
{
    size_t line_bytes = first_line_bytes(frame);
    return starts_with(frame, "Pf") || starts_with(frame, "PF") ||
           memmem(frame->message, line_bytes, "32f", 3) || memmem(frame->message, line_bytes, "f32", 3);
}

/* `first` is the file's first frame. Each of a Y4M's gets its header, so that any can start a connection. */
static void add_frame(struct fs_workload *workload, const struct fs_loaded_frame *first, const char *message,
                      size_t size)
{
    struct fs_loaded_frame *frame = &workload->loaded[workload->loaded_count++];
    size_t repeated = frame != first && starts_with(first, "YUV4MPEG2") ? first_line_bytes(first) : 0;
    frame->size = repeated + size;
    frame->message = fs_need(malloc(frame->size));
    if (repeated)
        memcpy(frame->message, first->message, repeated);
    memcpy(frame->message + repeated, message, size);
    frame->header_bytes = workload->kind == FS_FRAMES_OTHER ? 0 : first_line_bytes(frame);
    workload->floats |= has_floats(frame);
    workload->largest = FS_MAX(workload->largest, frame->size - frame->header_bytes);
    workload->loaded_bytes += frame->size - frame->header_bytes;
}

/* Bytes after the last whole raw frame are padding. */
static uint64_t frames_to_read(const char *name, int fd, const struct fs_raw *raw)
{
    struct stat status;
    if (!raw->frame_bytes || raw->compression || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return UINT64_MAX;
    if ((uint64_t)status.st_size < raw->frame_bytes)
        fs_die(FS_EXIT_USAGE, "%s is shorter than one frame of that size and format", name);
    return status.st_size / raw->frame_bytes;
}

/* False if there was no room for a frame. */
static bool load_file(struct fs_workload *workload, const char *name, struct fs_raw raw, uint64_t most_bytes)
{
    int fd = open(name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fs_die(FS_EXIT_FAILED, "%s: %s", name, strerror(errno));
    struct fs_frame_reader *reader = fs_frame_reader_open(name, fd, &raw, false);
    size_t first = workload->loaded_count, size;
    bool room = true;
    const char *message;
    for (uint64_t left = frames_to_read(name, fd, &raw);
         left && (message = fs_frame_reader_next(reader, &size)); left--) {
        if (!(room = workload->loaded_bytes < most_bytes && workload->loaded_count < FS_MOST_DISTINCT))
            break;
        if (workload->loaded_count && fs_frame_reader_kind(reader) != workload->kind)
            fs_die(FS_EXIT_USAGE, "%s: raw frames, chunks, JPEG and other kinds can't be mixed", name);
        workload->kind = fs_frame_reader_kind(reader);
        add_frame(workload, &workload->loaded[first], message, size);
    }
    if (room && workload->loaded_count == first)
        fs_die(FS_EXIT_FAILED, "%s: it holds no frame", name);
    fs_frame_reader_close(reader);
    close(fd);
    return room;
}

void fs_workload_load(struct fs_workload *workload, const struct fs_texts *files, const struct fs_raw *raw,
                      uint64_t most_bytes)
{
    if (raw->frame_bytes)
        workload->frame = fs_raw_frame(raw);
    workload->loaded = fs_need(calloc(FS_MOST_DISTINCT, sizeof *workload->loaded));
    for (size_t i = 0; i < files->count; i++) {
        if (!load_file(workload, files->list[i], fs_raw_of_file(raw, files->list[i]), most_bytes)) {
            fs_say("the working set holds only the first %zu frame(s)", workload->loaded_count);
            break;
        }
    }
    workload->floats |=
        raw->frame_bytes && fs_sample_is_float(fs_coding_sample(workload->frame.format.coding));
}

void fs_workload_destroy(struct fs_workload *workload)
{
    for (size_t i = 0; i < workload->loaded_count; i++)
        free(workload->loaded[i].message);
    free(workload->loaded);
}

static uint64_t two_floats(uint64_t random)
{
    float low = (float)(random & 0xFFFFFF) * 0x1p-24F, high = (float)(random >> 40) * 0x1p-24F;
    return (uint64_t)fs_float_bits(high) << 32 | fs_float_bits(low);
}

/* Keeps the noise in eight bytes to the bits that full scale needs. A signed type's own has all of them. */
static uint64_t noise_mask(const struct fs_workload *workload)
{
    const struct fs_frame *frame = &workload->frame;
    const struct fs_sample_type *type = &fs_samples[fs_coding_sample(frame->format.coding)];
    bool big_endian = frame->format.coding == FS_CODING_U16_BE;
    if ((!fs_workload_is_plain(workload) && !big_endian) || frame->full_scale >= type->largest)
        return UINT64_MAX;
    uint64_t mask = UINT64_MAX >> __builtin_clzll((uint64_t)frame->full_scale);
    mask = big_endian ? __builtin_bswap16(mask) : mask;
    for (unsigned bits = 8 * type->bytes; bits < 64; bits *= 2)
        mask |= mask << bits;
    return mask;
}

static void fill_with_noise(const struct fs_workload *workload, uint8_t *pixels, uint64_t seed)
{
    size_t bytes = workload->largest;
    struct fs_format format = workload->frame.format;
    uint64_t mask = noise_mask(workload);
    uint64_t state = fs_mix(seed + 1);
    for (size_t at = 0; at < bytes; at += 8) {
        uint64_t word = format.coding == FS_CODING_F32 ? two_floats(fs_mix(state++)) : fs_mix(state++) & mask;
        if (bytes - at >= 8)
            memcpy(pixels + at, &word, 8);
        else
            memcpy(pixels + at, &word, bytes - at);
    }
}

size_t fs_workload_fill(const struct fs_workload *workload, uint8_t *bytes, uint64_t index)
{
    if (!workload->loaded_count) {
        fill_with_noise(workload, bytes, index);
        return workload->largest;
    }
    const struct fs_loaded_frame *frame = &workload->loaded[index % workload->loaded_count];
    memcpy(bytes, frame->message + frame->header_bytes, frame->size - frame->header_bytes);
    return frame->size - frame->header_bytes;
}
