/* The answer to `status`, written from a snapshot. */
#pragma once

#include "stats/util.h"

/* What became of a frame. */
enum fs_verdict { FS_VERDICT_FRAME, FS_VERDICT_ERROR, FS_VERDICT_DROPPED, FS_VERDICTS };

struct fs_stream_status {
    const char *name;
    const char *last; /* the brief of its last measured frame, or NULL */
    bool connected;
    uint64_t verdicts[FS_VERDICTS];
    uint64_t last_time_us;
};

struct fs_status {
    const char *backend, *device; /* the device may be NULL */
    uint64_t uptime_us, connections, pending, memory_bytes, batches;
    uint64_t verdicts[FS_VERDICTS];
    uint32_t latency_p50_us, latency_p99_us; /* of no meaning before the first frame */
    size_t stream_count;
    struct fs_stream_status *streams;
};

/* Release it with free(); NULL if memory ran out. */
char *fs_status_line(const struct fs_status *status);
