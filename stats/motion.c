/* Motion compares a window's block totals with those of the last measured frame. */
#include "stats/derive.h"

struct comparison {
    uint64_t compared, moved;
    double change;
    bool identical;
    uint32_t left, top, right, bottom; /* of the blocks that moved, inclusive */
};

/* Of two means with different numbers of samples. Integers are subtracted first: a mean may be near 2^32. */
static double mean_difference(enum fs_cell cell, const void *sums, uint32_t count, const void *old_sums,
                              uint32_t old_count, size_t i)
{
    if (cell == FS_CELL_F64)
        return fs_cell_value(cell, sums, i) / count - fs_cell_value(cell, old_sums, i) / old_count;
    return (double)(fs_cell_whole(cell, sums, i) * old_count - fs_cell_whole(cell, old_sums, i) * count) /
           ((double)count * old_count);
}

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
        double change =
            fs_cell_value(plan->block_cell, sums, i) - fs_cell_value(plan->block_cell, old_sums, i);
        if (plan->block_cell == FS_CELL_U64 || plan->block_cell == FS_CELL_S64) /* too long for a double */
            change = (double)(fs_cell_whole(plan->block_cell, sums, i) -
                              fs_cell_whole(plan->block_cell, old_sums, i));
        result->identical &= change == 0;
        if (!count || !old_count)
            continue;
        /* One rounding where possible, so a difference of exactly the threshold is not above it. */
        double difference =
            fabs(count == old_count ? change / count
                                    : mean_difference(plan->block_cell, sums, count, old_sums, old_count, i));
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
    uint64_t across = now->plan->block_width, down = now->plan->block_height;
    values[2] = result.moved ? fs_box_value(now, result.left * across, result.top * down,
                                            (result.right + 1) * across, (result.bottom + 1) * down)
                             : null;
    values[3] = (struct fs_value){.kind = FS_VALUE_BOOLEAN, .whole = result.identical};
    return true;
}
