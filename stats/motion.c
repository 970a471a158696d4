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

static void note_move(struct comparison *result, uint32_t left, uint32_t right, uint32_t y)
{
    result->left = FS_MIN(result->left, left);
    result->right = FS_MAX(result->right, right);
    result->top = FS_MIN(result->top, y);
    result->bottom = y;
}

/* The largest change of a block's sum whose mean is not above the threshold, which isn't negative. */
static uint32_t largest_still_change(double threshold, uint32_t area)
{
    uint32_t change = (uint32_t)fmin(threshold * area + 1, UINT32_MAX);
    while ((double)change / area > threshold)
        change--;
    return change;
}

/* `sign` is the top bit for signed sums, and otherwise 0. */
static uint32_t distance(uint32_t a, uint32_t b, uint32_t sign)
{
    return (a ^ sign) > (b ^ sign) ? a - b : b - a;
}

/* The usual case, in a form that compilers vectorise: 32-bit sums of `area` samples each. */
static void compare_whole_blocks(const struct fs_plan *plan, const uint32_t *sums, const uint32_t *old_sums,
                                 uint32_t count, uint32_t area, uint32_t y, struct comparison *result)
{
    uint32_t sign = (uint32_t)(plan->block_cell == FS_CELL_S32) << 31;
    uint32_t still = largest_still_change(plan->motion_threshold, area), moved = 0;
    uint64_t total = 0;
    for (uint32_t x = 0; x < count; x++) {
        uint32_t change = distance(sums[x], old_sums[x], sign);
        total += change;
        moved += change > still;
    }
    result->compared += count;
    result->moved += moved;
    result->change += (double)total / area;
    result->identical &= !total;
    if (!moved)
        return;
    uint32_t left = 0, right = count - 1;
    while (left < result->left && distance(sums[left], old_sums[left], sign) <= still)
        left++;
    while (right > result->right && distance(sums[right], old_sums[right], sign) <= still)
        right--;
    note_move(result, left, right, y);
}

static bool leaves_out(const uint32_t *invalid, size_t first, uint32_t count)
{
    uint32_t any = 0;
    for (size_t i = first; invalid && i < first + count; i++)
        any |= invalid[i];
    return any;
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

    size_t first = (size_t)y * window->blocks_x;
    uint32_t x = 0, whole = window->plane.width / plan->block_width;
    if (whole && fs_cell_bytes(plan->block_cell) == sizeof(uint32_t) && !leaves_out(invalid, first, whole) &&
        !leaves_out(old_invalid, first, whole)) {
        compare_whole_blocks(plan, (const uint32_t *)sums + first, (const uint32_t *)old_sums + first, whole,
                             rows * plan->block_width, y, result);
        x = whole;
    }
    for (; x < window->blocks_x; x++) {
        size_t i = first + x;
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
            note_move(result, x, x, y);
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
