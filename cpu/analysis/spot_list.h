/* Keeps the spots with the greatest sums, of any number that it is offered. */
#pragma once

#include "cpu/analysis/arena.h"
#include "stats/totals.h"

struct fs_spot_rank {
    uint64_t sum; /* mapped so that it orders as an unsigned integer */
    uint32_t first, index;
};

struct fs_spot_list {
    enum fs_sample sample;
    uint32_t count, capacity;
    struct fs_spot_rank *heap; /* the first is the spot that would be listed last */
    struct fs_spot *spots;
};

void fs_spot_list_lay_out(struct fs_spot_list *list, enum fs_sample sample, uint32_t capacity,
                          struct fs_arena *arena);

void fs_spot_list_offer(struct fs_spot_list *list, const struct fs_spot *spot);

/* Writes them in the order of the reply, and leaves the list empty. */
void fs_spot_list_drain(struct fs_spot_list *list, struct fs_spot *sorted);
