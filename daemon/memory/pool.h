/* Memory for frames in flight: slots in size classes, cut from chunks. The pool's own thread pins new chunks
 * and unmaps idle ones, so that callers wait for neither. Any thread may take and free slots. */
#pragma once

#include "stats/engine.h"

struct fs_pool;
struct fs_chunk;

/* Each event loop has its own partition of pinned slots, so it reads a frame into memory that is likely to be
 * in its core's cache. */
#define FS_MAX_LOOPS 8
enum fs_partition {
    FS_PARTITION_PLAIN,
    FS_PARTITION_PINNED,
    FS_PARTITIONS = FS_PARTITION_PINNED + FS_MAX_LOOPS
};

/* All zeros is no slot. */
struct fs_slot {
    uint8_t *data;
    struct fs_chunk *chunk;
};

struct fs_pool *fs_pool_create(struct fs_engine *engine);
void fs_pool_destroy(struct fs_pool *pool);

/* Idle chunks are unmapped at once while the pool holds more than this. */
void fs_pool_limit(struct fs_pool *pool, uint64_t bytes);

/* The size of the slot that holds `bytes`; 0 for 0. */
uint64_t fs_slot_size(uint64_t bytes);

/* False if the system has no memory. Asking for 0 bytes gives no slot. */
bool fs_pool_take(struct fs_pool *pool, enum fs_partition partition, uint64_t bytes, struct fs_slot *slot);

/* Clears `slot`, which must therefore not lie in the memory that it names. */
void fs_slot_free(struct fs_slot *slot);

/* Has a slot of a pinned partition pinned soon, if it is not yet. Call it once the slot is filled, so that a
 * sender who only announces a frame costs neither the time nor the pages. */
void fs_slot_pin(const struct fs_slot *slot);

/* The start of the range that is pinned with the slot, or NULL while none is. */
const void *fs_slot_mapping(const struct fs_slot *slot);
