#include "cpu/analysis/spot_list.h"

#define SIGN ((uint64_t)1 << 63)

void fs_spot_list_lay_out(struct fs_spot_list *list, enum fs_sample sample, uint32_t capacity,
                          struct fs_arena *arena)
{
    *list = (struct fs_spot_list){.sample = sample, .capacity = capacity};
    list->heap = fs_arena_take(arena, capacity, sizeof *list->heap);
    list->spots = fs_arena_take(arena, capacity, sizeof *list->spots);
}

static uint64_t ordered_sum(enum fs_sample sample, union fs_total sum)
{
    if (!fs_sample_is_float(sample))
        return fs_samples[sample].is_signed ? sum.whole ^ SIGN : sum.whole;
    return sum.whole & SIGN ? -sum.whole : sum.whole | SIGN; /* -0 and +0 meet */
}

static bool listed_after(const struct fs_spot_rank *a, const struct fs_spot_rank *b)
{
    return (a->sum < b->sum) | ((a->sum == b->sum) & (a->first > b->first));
}

static void push(struct fs_spot_list *list, struct fs_spot_rank rank)
{
    uint32_t at = list->count++;
    for (; at && listed_after(&rank, &list->heap[(at - 1) / 2]); at = (at - 1) / 2)
        list->heap[at] = list->heap[(at - 1) / 2];
    list->heap[at] = rank;
}

static void replace_first(struct fs_spot_list *list, struct fs_spot_rank rank)
{
    uint32_t at = 0;
    for (uint32_t child = 1; child < list->count; at = child, child = 2 * at + 1) {
        child += child + 1 < list->count && listed_after(&list->heap[child + 1], &list->heap[child]);
        if (!listed_after(&list->heap[child], &rank))
            break;
        list->heap[at] = list->heap[child];
    }
    list->heap[at] = rank;
}

void fs_spot_list_offer(struct fs_spot_list *list, const struct fs_spot *spot)
{
    struct fs_spot_rank rank = {ordered_sum(list->sample, spot->sum), spot->first, list->count};
    if (list->count < list->capacity) {
        push(list, rank);
    } else if (list->count && listed_after(&list->heap[0], &rank)) {
        rank.index = list->heap[0].index;
        replace_first(list, rank);
    } else {
        return;
    }
    list->spots[rank.index] = *spot;
}

void fs_spot_list_drain(struct fs_spot_list *list, struct fs_spot *sorted)
{
    while (list->count) {
        sorted[--list->count] = list->spots[list->heap[0].index];
        replace_first(list, list->heap[list->count]);
    }
}
