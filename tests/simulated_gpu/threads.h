/* Runs a kernel's threads, one block at a time and in a seeded order, and joins them at barriers and warp
 * collectives. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <vector_types.h>

#define FS_SIM_MOST_THREADS 1024 /* in a block */

#ifdef __cplusplus
extern "C" {
#endif

struct fs_sim_grid {
    dim3 blocks, threads;
    void (*kernel)(const void *context);
    const void *context;
};

/* Blocks of grids that other threads run meanwhile come between this one's. */
void fs_sim_run_grid(const struct fs_sim_grid *grid);

/* The rest is for a running kernel. */

extern struct fs_sim_indices {
    uint3 thread, block, threads, blocks;
} fs_sim_indices;

struct fs_sim_place {
    const char *file;
    int line;
};

enum fs_sim_collective {
    FS_SIM_SYNC,
    FS_SIM_SHUFFLE, /* the value of lane `source` */
    FS_SIM_BALLOT,
    FS_SIM_MATCH,
    FS_SIM_ADD,
    FS_SIM_MIN, /* these two compare signed values */
    FS_SIM_MAX,
    FS_SIM_AND,
    FS_SIM_OR,
    FS_SIM_XOR,
};

uint32_t fs_sim_lane(void);
uint64_t fs_sim_collective(enum fs_sim_collective kind, uint32_t mask, uint64_t value, uint32_t source,
                           struct fs_sim_place place);

/* Returns how many threads voted. */
uint32_t fs_sim_barrier(bool vote, struct fs_sim_place place);

/* Sometimes lets other threads of the block run. */
void fs_sim_interleave(void);

bool fs_sim_is_shared(const void *address);

/* It is a fault unless these bytes are aligned to their size and lie in one device allocation. */
void fs_sim_check_global(const void *address, size_t bytes);

#ifdef __cplusplus
}
#endif
