/* Hands out the parts of a block of memory. The same calls without a block find the size that it needs. */
#pragma once

#include "stats/util.h"

struct fs_arena {
    uint8_t *memory; /* aligned to 64, or NULL */
    size_t used;
};

static inline void *fs_arena_take(struct fs_arena *arena, size_t count, size_t size)
{
    void *taken = arena->memory ? arena->memory + arena->used : NULL;
    arena->used += fs_round_up(count * size, 64);
    return taken;
}
