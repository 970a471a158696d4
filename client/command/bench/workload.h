/* The frames that the benchmark sends: noise, or those of some files in turn. */
#pragma once

#include "client/command/reader/reader.h"

#define FS_MOST_DISTINCT 65536

struct fs_workload {
    enum fs_frames_kind kind;
    struct fs_frame frame; /* of raw frames and chunks */
    bool floats;
    struct fs_loaded_frame *loaded;
    size_t loaded_count; /* 0 for noise */
    uint64_t loaded_bytes;
    size_t largest; /* frame, in bytes */
};

void fs_workload_noise(struct fs_workload *workload, const struct fs_raw *raw);

/* Reads files into a zeroed workload, until it has `most_bytes`. A bad one ends the process. */
void fs_workload_load(struct fs_workload *workload, const struct fs_texts *files, const struct fs_raw *raw,
                      uint64_t most_bytes);

void fs_workload_destroy(struct fs_workload *workload);

/* Writes a frame, and returns its size. Any `index` will do: loaded frames come round again. */
size_t fs_workload_fill(const struct fs_workload *workload, uint8_t *bytes, uint64_t index);

/* Whether the samples lie in memory as a plane holds them. */
static inline bool fs_workload_is_plain(const struct fs_workload *workload)
{
    enum fs_coding coding = workload->frame.format.coding;
    return coding == fs_plain_coding(fs_coding_sample(coding));
}

static inline uint64_t fs_mix(uint64_t value)
{
    value = (value ^ value >> 32) * 0x9E3779B97F4A7C15U;
    value = (value ^ value >> 29) * 0xBF58476D1CE4E5B9U;
    return value ^ value >> 32;
}
