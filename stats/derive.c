/* The figures that tell of the samples' values. */
#include "stats/derive.h"

#pragma GCC diagnostic ignored "-Wunused-parameter" /* only motion looks at the frame before */

#define CHECK_TOTALS(name, Type, ...) _Static_assert(sizeof(Type) <= 4, "a key has 32 bits, and a sum 64");
FS_SAMPLES(CHECK_TOTALS)

static bool is_float(const struct fs_measured *measured)
{
    return fs_sample_is_float(measured->plan->sample);
}

static fs_int128 whole_sum(const struct fs_measured *measured, union fs_total sum)
{
    return fs_cell_whole(fs_samples[measured->plan->sample].wide_cell, &sum, 0);
}

struct fs_value fs_sum_value(const struct fs_measured *measured, union fs_total sum)
{
    return is_float(measured) ? fs_fraction(measured, sum.real) : fs_whole(whole_sum(measured, sum));
}

struct fs_value fs_sample_value(const struct fs_measured *measured, uint32_t key)
{
    if (!fs_measured_samples(measured))
        return (struct fs_value){.kind = FS_VALUE_NULL};
    if (is_float(measured))
        return (struct fs_value){.kind = FS_VALUE_SAMPLE, .real = fs_key_float(key)};
    return fs_whole((int64_t)fs_key_value(measured->plan->sample, key));
}

/* The subtraction is exact, so a small variance beside a large mean loses nothing. */
static double whole_variance(uint64_t count, fs_int128 sum, fs_uint128 squares)
{
    fs_uint128 magnitude = sum < 0 ? -sum : sum, square = magnitude * magnitude;
    fs_uint128 spread = squares - square / count;
    if (spread >> 64)
        return (double)spread / (double)count;
    return (double)(spread * count - square % count) / (double)count / (double)count;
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
    values[0] = fs_sum_value(now, fs_measured_totals(now)->sum);
    return true;
}

bool fs_derive_mean(const struct fs_measured *now, const struct fs_measured *before, struct fs_value *values)
{
    union fs_total sum = fs_measured_totals(now)->sum;
    uint64_t count = fs_measured_samples(now);
    if (!count)
        return false;
    values[0] = fs_fraction(now, fs_total_value(now->plan->sample, sum) / (double)count);
    return true;
}

bool fs_derive_stddev(const struct fs_measured *now, const struct fs_measured *before,
                      struct fs_value *values)
{
    const struct fs_totals *totals = fs_measured_totals(now);
    uint64_t count = fs_measured_samples(now);
    if (!count)
        return false;
    fs_uint128 squares = totals->squares.whole + ((fs_uint128)totals->squares_high << 32);
    double variance = is_float(now) ? real_variance(count, totals->centred_sum, totals->squares.real)
                                    : whole_variance(count, whole_sum(now, totals->sum), squares);
    values[0] = fs_fraction(now, sqrt(variance));
    return true;
}

bool fs_derive_min(const struct fs_measured *now, const struct fs_measured *before, struct fs_value *values)
{
    values[0] = fs_sample_value(now, ~fs_measured_totals(now)->inverted_min_key);
    return true;
}

bool fs_derive_max(const struct fs_measured *now, const struct fs_measured *before, struct fs_value *values)
{
    values[0] = fs_sample_value(now, fs_measured_totals(now)->max_key);
    return true;
}

bool fs_derive_percentiles(const struct fs_measured *now, const struct fs_measured *before,
                           struct fs_value *values)
{
    for (uint32_t i = 0; i < now->plan->settings->percentile_count; i++)
        values[i] = fs_sample_value(now, fs_measured_totals(now)->ranked_keys[i]);
    return true;
}

bool fs_derive_sharpness(const struct fs_measured *now, const struct fs_measured *before,
                         struct fs_value *values)
{
    const struct fs_totals *totals = fs_measured_totals(now);
    const struct fs_window *window = fs_measured_window(now);
    uint64_t width = window->plane.width, height = window->plane.height;
    if (width < 3 || height < 3)
        return false;
    uint64_t count = window->may_leave_out ? totals->laplacian_count : (width - 2) * (height - 2);
    if (!count)
        return false;
    fs_uint128 squares = totals->laplacian_squares.whole +
                         ((fs_uint128)totals->laplacian_squares_high << 32) +
                         ((fs_uint128)totals->laplacian_squares_top << 64);
    double variance = is_float(now)
                          ? real_variance(count, totals->laplacian_sum.real, totals->laplacian_squares.real)
                          : whole_variance(count, (int64_t)totals->laplacian_sum.whole, squares);
    values[0] = fs_fraction(now, variance);
    return true;
}

bool fs_derive_net(const struct fs_measured *now, const struct fs_measured *before, struct fs_value *values)
{
    const struct fs_totals *totals = fs_measured_totals(now);
    if (fs_measured_window(now)->outline || !totals->border_count)
        return false;
    uint64_t count = fs_measured_samples(now);
    uint32_t border = totals->border_count;
    double net =
        is_float(now)
            ? totals->sum.real - (double)count / border * totals->border_sum.real
            : (double)(whole_sum(now, totals->sum) * border - whole_sum(now, totals->border_sum) * count) /
                  border;
    values[0] = fs_fraction(now, net);
    return true;
}
