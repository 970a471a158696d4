#include "stats/derive.h"

#include <math.h>

#pragma GCC diagnostic ignored "-Wunused-parameter" /* only motion looks at the frame before */

typedef unsigned __int128 uint128;

#define CHECK_TOTALS(name, Type, kind, ...)                                                                  \
    _Static_assert((kind) == FS_FLOAT || (kind) == FS_UNSIGNED, "whole totals and values have no sign");     \
    _Static_assert(sizeof(Type) <= ((kind) == FS_FLOAT ? 4 : 2),                                             \
                   "a key has 32 bits, and a sum of squares 64");
FS_SAMPLES(CHECK_TOTALS)

static bool is_float(const struct fs_measured *measured)
{
    return fs_sample_is_float(measured->plan->sample);
}

static uint64_t valid_samples(const struct fs_measured *measured)
{
    const struct fs_plane *plane = &fs_measured_window(measured)->plane;
    return (uint64_t)plane->width * plane->height -
           (measured->plan->may_leave_out ? fs_measured_totals(measured)->invalid : 0);
}

static struct fs_value sample_of_key(const struct fs_measured *measured, uint32_t key)
{
    if (!valid_samples(measured))
        return (struct fs_value){.kind = FS_VALUE_NULL};
    if (is_float(measured))
        return (struct fs_value){.kind = FS_VALUE_SAMPLE, .real = fs_key_float(key)};
    return fs_whole(key);
}

/* The numerator is exact, so a small variance beside a large mean loses nothing. */
static double whole_variance(uint64_t count, uint128 sum_magnitude, uint128 squares)
{
    return (double)(squares * count - sum_magnitude * sum_magnitude) / (double)count / (double)count;
}

static double real_variance(uint64_t count, double sum, double squares)
{
    double mean = sum / (double)count;
    return fmax(0, squares / (double)count - mean * mean);
}

bool fs_derive_count(const struct fs_measured *now, const struct fs_measured *before, struct fs_value *values)
{
    for (uint32_t i = 0; i < fs_measured_window(now)->threshold_count; i++)
        values[i] = fs_whole(fs_measured_totals(now)->above[i]);
    return true;
}

bool fs_derive_sum(const struct fs_measured *now, const struct fs_measured *before, struct fs_value *values)
{
    union fs_total sum = fs_measured_totals(now)->sum;
    values[0] = is_float(now) ? fs_fraction(now, sum.real) : fs_whole(sum.whole);
    return true;
}

bool fs_derive_mean(const struct fs_measured *now, const struct fs_measured *before, struct fs_value *values)
{
    union fs_total sum = fs_measured_totals(now)->sum;
    uint64_t count = valid_samples(now);
    if (!count)
        return false;
    values[0] = fs_fraction(now, (is_float(now) ? sum.real : (double)sum.whole) / (double)count);
    return true;
}

bool fs_derive_stddev(const struct fs_measured *now, const struct fs_measured *before,
                      struct fs_value *values)
{
    const struct fs_totals *totals = fs_measured_totals(now);
    uint64_t count = valid_samples(now);
    if (!count)
        return false;
    double variance = is_float(now) ? real_variance(count, totals->centred_sum, totals->squares.real)
                                    : whole_variance(count, totals->sum.whole, totals->squares.whole);
    values[0] = fs_fraction(now, sqrt(variance));
    return true;
}

bool fs_derive_min(const struct fs_measured *now, const struct fs_measured *before, struct fs_value *values)
{
    values[0] = sample_of_key(now, ~fs_measured_totals(now)->inverted_min_key);
    return true;
}

bool fs_derive_max(const struct fs_measured *now, const struct fs_measured *before, struct fs_value *values)
{
    values[0] = sample_of_key(now, fs_measured_totals(now)->max_key);
    return true;
}

bool fs_derive_percentiles(const struct fs_measured *now, const struct fs_measured *before,
                           struct fs_value *values)
{
    for (uint32_t i = 0; i < now->plan->settings->percentile_count; i++)
        values[i] = sample_of_key(now, fs_measured_totals(now)->ranked_keys[i]);
    return true;
}

/* The weighted mean and deviation of the indices of `weights`; false unless those add up above 0. Two passes,
 * because a narrow beam far from the origin would cancel in one. */
static bool spread(const struct fs_measured *now, enum fs_array array, double *mean, double *deviation)
{
    struct fs_cells cells = fs_window_cells(now->plan, fs_measured_window(now), array);
    const void *weights = fs_measured_array(now, array);
    double total = 0, moment = 0, second_moment = 0;
    for (uint32_t i = 0; i < cells.count; i++) {
        total += fs_cell_value(cells.cell, weights, i);
        moment += fs_cell_value(cells.cell, weights, i) * i;
    }
    if (total <= 0)
        return false;
    *mean = moment / total;
    for (uint32_t i = 0; i < cells.count; i++)
        second_moment += fs_cell_value(cells.cell, weights, i) * (i - *mean) * (i - *mean);
    *deviation = sqrt(second_moment / total); /* negative weights can make it NaN, which is written as null */
    return true;
}

bool fs_derive_centroid(const struct fs_measured *now, const struct fs_measured *before,
                        struct fs_value *values)
{
    const struct fs_channel *channel = &now->plan->channels[now->channel];
    const struct fs_window *window = fs_measured_window(now);
    double x, y, sigma_x, sigma_y;
    if (!spread(now, FS_COLUMN_WEIGHTS, &x, &sigma_x) || !spread(now, FS_ROW_WEIGHTS, &y, &sigma_y))
        return false;
    values[0] = fs_fraction(now, window->origin_x + x * channel->step_x);
    values[1] = fs_fraction(now, window->origin_y + y * channel->step_y);
    values[2] = fs_fraction(now, sigma_x * channel->step_x);
    values[3] = fs_fraction(now, sigma_y * channel->step_y);
    return true;
}

bool fs_derive_sharpness(const struct fs_measured *now, const struct fs_measured *before,
                         struct fs_value *values)
{
    const struct fs_totals *totals = fs_measured_totals(now);
    const struct fs_plane *plane = &fs_measured_window(now)->plane;
    if (plane->width < 3 || plane->height < 3)
        return false;
    if (!is_float(now)) {
        uint64_t count = (uint64_t)(plane->width - 2) * (plane->height - 2);
        uint64_t sum = totals->laplacian_sum.whole;
        uint128 squares = totals->laplacian_squares.whole + ((uint128)totals->laplacian_squares_high << 32);
        values[0] = fs_fraction(now, whole_variance(count, (int64_t)sum < 0 ? -sum : sum, squares));
    } else if (totals->laplacian_count) {
        values[0] = fs_fraction(now, real_variance(totals->laplacian_count, totals->laplacian_sum.real,
                                                   totals->laplacian_squares.real));
    }
    return true;
}
