/* The connections of framestat bench: what they share, and what they count. */
#pragma once

#include "client/command/bench/checker.h"
#include "client/command/bench/latency.h"
#include "client/command/references/uploads.h"

#include <pthread.h>

enum fs_transport { FS_TRANSPORT_SHM, FS_TRANSPORT_COPY, FS_TRANSPORT_MJPEG, FS_TRANSPORTS };

extern const char *const fs_transport_names[FS_TRANSPORTS];

struct fs_bench {
    const char *socket;
    const cJSON *settings;
    struct fs_uploads uploads;
    struct fs_whole first_number;
    struct fs_workload workload;
    framestat_layout *layout; /* or NULL, and the frames are written as they are */
    enum fs_transport transport;
    uint64_t arrays_bytes; /* for each frame's long results, or 0 for text */
    uint64_t connections, depth;
    uint64_t distinct; /* frames of each connection */
    uint64_t frames;   /* to count, or 0 to go by `duration` */
    double rate, warmup, duration;
    bool random_intervals;

    /* The connections and the main thread meet when all are ready, when the times below are set, when all are
     * done, and when the daemon has been looked at. */
    pthread_barrier_t meeting;
    double start, count_from, count_until;
};

/* What one connection counted, or all of them. */
struct fs_tally {
    uint64_t frames, dropped, frame_bytes, reply_bytes;
    uint64_t working_set_bytes;
    double last_reply;
    bool unpinned;
    enum fs_verification check;
    struct fs_latency latency;
};

struct fs_load {
    struct fs_bench *bench;
    uint64_t number;
    pthread_t thread;
    framestat_client *client;
    struct fs_tally tally;
};

/* A connection's thread. It takes a `struct fs_load`. */
void *fs_load_run(void *argument);
