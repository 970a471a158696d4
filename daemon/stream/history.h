/* A stream's last measured frame, for the statistics that compare with it. All histories together stay within
 * `history_bytes`: past that, the largest is given up. A history belongs to its loop; others only mark it. */
#pragma once

#include "daemon/base/wakeup.h"
#include "daemon/memory/pool.h"
#include "daemon/stream/shared_plan.h"
#include "protocol/limits.h"

struct fs_histories {
    pthread_mutex_t lock;
    struct fs_pool *pool;
    uint64_t bytes, limit, memory_bytes;
    LIST_HEAD(, fs_history) all; /* those that count toward `bytes` */
};

struct fs_history {
    struct fs_histories *histories;
    struct fs_wakeup *wakeup;
    struct fs_shared_plan *plan; /* NULL while it holds no frame */
    struct fs_slot totals;
    uint64_t bytes;
    atomic_bool evicted; /* set, with a post: it no longer counts, and its loop must clear it */
    LIST_ENTRY(fs_history) link;
};

/* Histories keep slots of the pool, so they raise its limit past `memory_bytes` by what they hold. */
void fs_histories_init(struct fs_histories *histories, struct fs_pool *pool);
void fs_histories_configure(struct fs_histories *histories, const struct fs_limits *limits);

/* Replaces the frame, taking over `totals`, a slot of `bytes`. False if there is no room: it is then empty.
 */
bool fs_history_keep(struct fs_history *history, struct fs_shared_plan *plan, struct fs_slot *totals,
                     uint64_t bytes);

void fs_history_clear(struct fs_history *history);
