/* Memory for frames in flight: slots in size classes, cut from chunks that are kept while they are in use. A
 * thread of its own pins new chunks and gives idle ones back, so that callers never wait for either. */
#pragma once

#include "stats/engine.h"

struct fs_pool;
struct fs_chunk;

/* Pinned slots lie on a partition for each loop, so that a frame is read into memory that is in that core's
 * cache. */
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

/* Idle chunks are given back at once while the pool holds more than this. */
void fs_pool_limit(struct fs_pool *pool, uint64_t bytes);

/* The size of the slot that holds `bytes`; 0 for 0. */
uint64_t fs_slot_size(uint64_t bytes);

/* False if the system has no memory. Asking for 0 bytes gives no slot. */
bool fs_pool_take(struct fs_pool *pool, enum fs_partition partition, uint64_t bytes, struct fs_slot *slot);

/* Leaves no slot in `slot`, which must not itself lie in the slot. */
void fs_pool_give(struct fs_pool *pool, struct fs_slot *slot);

/* The start of the range that is pinned with the slot. */
const void *fs_slot_mapping(const struct fs_slot *slot);
