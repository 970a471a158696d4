/* The answer to `status`, written from a snapshot. */
#pragma once

#include "stats/reference.h"

/* What became of a frame. */
enum fs_verdict { FS_VERDICT_FRAME, FS_VERDICT_ERROR, FS_VERDICT_DROPPED, FS_VERDICTS };

struct fs_alarm_status {
    const char *name;
    bool active;
};

struct fs_stream_status {
    const char *name;
    const char *last; /* the brief of its last measured frame, or NULL */
    char *settings;   /* as JSON, or NULL if they weren't asked for */
    uint64_t verdicts[FS_VERDICTS];
    uint64_t senders, missed, failed, last_time_us;
    uint64_t revision; /* 0 while nothing is tuned */
    size_t alarm_count;
    struct fs_alarm_status *alarms; /* those that are set up */
};

struct fs_reference_status {
    char name[FS_MAX_REFERENCE_NAME + 1];
    uint32_t width, height, frames;
};

struct fs_status {
    const char *backend, *device; /* the device may be NULL */
    uint64_t uptime_us, connections, pending, memory_bytes, batches;
    uint64_t decoded_on_gpu, decoded_on_cpu;
    uint64_t verdicts[FS_VERDICTS];
    uint32_t latency_p50_us, latency_p99_us; /* of no meaning before the first frame */
    size_t stream_count;
    struct fs_stream_status *streams;
    size_t reference_count;
    struct fs_reference_status *references;
};

/* Release it with free(); NULL if memory ran out. */
char *fs_status_line(const struct fs_status *status);
