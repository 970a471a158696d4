/* The connections of framestat bench: what they share, and what they count. */
#pragma once

#include "client/command/bench/latency.h"
#include "client/command/bench/workload.h"
#include "client/command/references/uploads.h"

#include <pthread.h>

struct fs_bench {
    const char *socket;
    const cJSON *settings;
    struct fs_uploads uploads;
    struct fs_whole first_number;
    struct fs_workload workload;
    framestat_layout *layout;
    bool shared;
    uint64_t connections, depth;
    uint64_t distinct; /* frames of each connection */
    uint64_t frames;   /* to count, or 0 to go by `duration` */
    double rate, warmup, duration;

    /* The connections and the main thread meet when all are ready, when the times below are set, when all are
     * done, and when the daemon has been looked at. */
    pthread_barrier_t meeting;
    double start, count_from, count_until;
};

/* What one connection counted, or all of them. */
struct fs_tally {
    uint64_t frames, dropped, reply_bytes;
    double last_reply;
    bool unpinned;
    enum fs_check check;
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
