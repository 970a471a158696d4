/* Motion compares a window's block totals with those of the last measured frame. */
#include "stats/derive.h"

#include <math.h>

struct comparison {
    uint64_t compared, moved;
    double change;
    bool identical;
    uint32_t left, top, right, bottom; /* of the blocks that moved, inclusive */
};

static void compare_row(const struct fs_measured *now, const struct fs_measured *before, uint32_t y,
                        struct comparison *result)
{
    const struct fs_plan *plan = now->plan;
    const struct fs_window *window = fs_measured_window(now);
    const void *sums = fs_measured_array(now, FS_BLOCKS), *old_sums = fs_measured_array(before, FS_BLOCKS);
    const uint32_t *invalid = fs_measured_array(now, FS_BLOCK_INVALID);
    const uint32_t *old_invalid = fs_measured_array(before, FS_BLOCK_INVALID);
    uint32_t rows = FS_MIN(plan->block_height, window->plane.height - y * plan->block_height);

    for (uint32_t x = 0; x < window->blocks_x; x++) {
        size_t i = (size_t)y * window->blocks_x + x;
        uint32_t area = rows * FS_MIN(plan->block_width, window->plane.width - x * plan->block_width);
        uint32_t count = area - (invalid ? invalid[i] : 0),
                 old_count = area - (old_invalid ? old_invalid[i] : 0);
        double sum = fs_cell_value(plan->block_cell, sums, i),
               old_sum = fs_cell_value(plan->block_cell, old_sums, i);
        result->identical &= sum == old_sum;
        if (!count || !old_count)
            continue;
        /* One rounding where possible, so a difference of exactly the threshold is not above it. */
        double difference =
            fabs(count == old_count ? (sum - old_sum) / count : sum / count - old_sum / old_count);
        result->compared++;
        result->change += difference;
        if (difference > plan->motion_threshold) {
            result->moved++;
            result->left = FS_MIN(result->left, x);
            result->right = FS_MAX(result->right, x);
            result->top = FS_MIN(result->top, y);
            result->bottom = y;
        }
    }
}

/* The frame's pixels that the moved blocks stand for, within the frame and the region. */
static struct fs_rectangle moved_box(const struct fs_measured *now, const struct comparison *result)
{
    const struct fs_plan *plan = now->plan;
    const struct fs_channel *channel = &plan->channels[now->channel];
    const struct fs_window *window = fs_measured_window(now);
    uint64_t across = (uint64_t)plan->block_width * channel->step_x;
    uint64_t down = (uint64_t)plan->block_height * channel->step_y;
    uint64_t x = window->origin_x + result->left * across, y = window->origin_y + result->top * down;
    uint64_t right = FS_MIN(window->origin_x + (result->right + 1) * across, plan->frame.width);
    uint64_t bottom = FS_MIN(window->origin_y + (result->bottom + 1) * down, plan->frame.height);
    if (now->window) {
        const struct fs_rectangle *region = &plan->settings->regions[now->window - 1].rectangle;
        right = FS_MIN(right, (uint64_t)region->x + region->width);
        bottom = FS_MIN(bottom, (uint64_t)region->y + region->height);
    }
    return (struct fs_rectangle){x, y, right - x, bottom - y};
}

bool fs_derive_motion(const struct fs_measured *now, const struct fs_measured *before,
                      struct fs_value *values)
{
    if (!before || fs_plane_empty(&fs_measured_window(now)->plane))
        return false;
    struct comparison result = {.identical = true, .left = UINT32_MAX, .top = UINT32_MAX};
    for (uint32_t y = 0; y < fs_measured_window(now)->blocks_y; y++)
        compare_row(now, before, y, &result);

    const struct fs_value null = {.kind = FS_VALUE_NULL};
    values[0] = result.compared ? fs_fraction(now, result.change / (double)result.compared) : null;
    values[1] = fs_whole(result.moved);
    values[2] = result.moved ? (struct fs_value){.kind = FS_VALUE_BOX, .box = moved_box(now, &result)} : null;
    values[3] = (struct fs_value){.kind = FS_VALUE_BOOLEAN, .whole = result.identical};
    return true;
}
