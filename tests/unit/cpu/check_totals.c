#include "tests/unit/cpu/check_totals.h"

#include "stats/derive.h"
#include "tests/unit/cpu/random_case.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SUM_ACCURACY 1e-6
#define VARIANCE_ACCURACY 2e-3

struct window {
    const struct fs_measured *measured;
    const struct fs_plan *plan;
    const struct fs_totals *totals;
    const double *samples;
    size_t stride, width, height;
    bool floats;
    double *finite; /* the samples that count */
    size_t count;
};

struct sum {
    double value, magnitude;
};

static bool near(const char *what, size_t index, double got, double expected, double tolerance)
{
    if (fabs(got - expected) <= tolerance)
        return true;
    fprintf(stderr, "%s[%zu] is %.17g, not %.17g\n", what, index, got, expected);
    return false;
}

static bool same_wide(const char *what, unsigned __int128 got, unsigned __int128 expected)
{
    for (size_t word = 0; word < 4; word++)
        if (!near(what, word, (uint32_t)(got >> 32 * word), (uint32_t)(expected >> 32 * word), 0))
            return false;
    return true;
}

static void add(struct sum *sum, double value)
{
    sum->value += value;
    sum->magnitude += fabs(value);
}

static double sample_at(const struct window *window, size_t x, size_t y)
{
    return window->samples[y * window->stride + x];
}

/* From the settings, so that the plan's keys are checked too. */
static double threshold_of(const struct window *window, uint32_t index)
{
    const struct fs_plan *plan = window->plan;
    return plan->settings->thresholds.count ? plan->settings->thresholds.values[index]
                                            : plan->frame.full_scale / 2;
}

static size_t cell_of(const struct window *window, enum fs_array array, size_t x, size_t y)
{
    const struct fs_plan *plan = window->plan;
    switch (array) {
    case FS_BLOCKS:
    case FS_BLOCK_INVALID:
        return y / plan->block_height * fs_ceil_div(window->width, plan->block_width) + x / plan->block_width;
    case FS_ROWS:
    case FS_ROW_WEIGHTS:
    case FS_ROW_INVALID:
        return y;
    case FS_BINS:
        return fs_bin(&plan->binning, sample_at(window, x, y));
    default:
        return x;
    }
}

static double share_of(const struct window *window, enum fs_array array, double sample)
{
    if (array >= FS_BLOCK_INVALID)
        return !isfinite(sample);
    if (!isfinite(sample))
        return 0;
    if (array == FS_ROW_WEIGHTS || array == FS_COLUMN_WEIGHTS)
        return sample > threshold_of(window, 0) ? sample : 0;
    return array == FS_BINS ? 1 : sample;
}

static bool check_array(const struct window *window, enum fs_array array)
{
    static const char *const names[FS_ARRAYS] = {"blocks",        "rows",           "columns",
                                                 "row weights",   "column weights", "bins",
                                                 "block invalid", "row invalid",    "column invalid"};
    const void *cells = fs_measured_array(window->measured, array);
    if (!cells || (!window->width && array != FS_BINS) || (!window->height && array != FS_BINS))
        return true;
    size_t count = array == FS_BINS ? window->plan->binning.bins
                                    : cell_of(window, array, window->width - 1, window->height - 1) + 1;
    struct sum *expected = fs_test_memory(count, sizeof *expected);
    for (size_t y = 0; y < window->height; y++) {
        for (size_t x = 0; x < window->width; x++) {
            double share = share_of(window, array, sample_at(window, x, y));
            if (share != 0)
                add(&expected[cell_of(window, array, x, y)], share);
        }
    }
    enum fs_cell cell = window->floats && array < FS_BINS ? FS_CELL_F64 : FS_CELL_U32;
    cell = array == FS_BLOCKS ? window->plan->block_cell : cell;
    bool same = true;
    for (size_t i = 0; same && i < count; i++)
        same = near(names[array], i, fs_cell_value(cell, cells, i), expected[i].value,
                    cell == FS_CELL_F64 ? SUM_ACCURACY * expected[i].magnitude : 0);
    free(expected);
    return same;
}

static bool check_above(const struct window *window)
{
    for (uint32_t i = 0; i < FS_MAX(window->plan->settings->thresholds.count, 1); i++) {
        uint64_t above = 0;
        for (size_t j = 0; j < window->count; j++)
            above += window->finite[j] > threshold_of(window, i);
        if (!near("above", i, window->totals->above[i], above, 0))
            return false;
    }
    return true;
}

static bool check_sum(const struct window *window)
{
    struct sum sum = {0};
    for (size_t i = 0; i < window->count; i++)
        add(&sum, window->finite[i]);
    if (window->floats)
        return near("sum", 0, window->totals->sum.real, sum.value, SUM_ACCURACY * sum.magnitude);
    return near("sum", 0, window->totals->sum.whole, sum.value, 0);
}

static double variance_of(const double *values, size_t count)
{
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        mean += (values[i] - values[0]) / count;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - values[0] - mean) * (values[i] - values[0] - mean);
    return count ? squares / count : 0;
}

static double variance_from(double sum, double squares, size_t count)
{
    return count ? squares / count - (sum / count) * (sum / count) : 0;
}

/* Engines choose their own pivots, so only the variance can be compared. */
static bool check_squares(const struct window *window)
{
    const struct fs_totals *totals = window->totals;
    if (window->floats) {
        double variance = variance_of(window->finite, window->count);
        return near("variance", 0, variance_from(totals->centred_sum, totals->squares.real, window->count),
                    variance, VARIANCE_ACCURACY * variance);
    }
    uint64_t squares = 0;
    for (size_t i = 0; i < window->count; i++)
        squares += (uint64_t)(window->finite[i] * window->finite[i]);
    return same_wide("squares", totals->squares.whole, squares);
}

static bool same_laplacians(const struct window *window, const double *values, size_t count)
{
    const struct fs_totals *totals = window->totals;
    if (window->floats) {
        double variance = variance_of(values, count), squares = totals->laplacian_squares.real;
        return near("Laplacian count", 0, totals->laplacian_count, count, 0) &&
               near("Laplacian variance", 0, variance_from(totals->laplacian_sum.real, squares, count),
                    variance, VARIANCE_ACCURACY * variance + 1e-9 * squares / FS_MAX(count, 1));
    }
    int64_t sum = 0;
    unsigned __int128 squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (int64_t)values[i];
        squares += (uint64_t)(values[i] * values[i]);
    }
    return near("Laplacian sum", 0, (int64_t)totals->laplacian_sum.whole, sum, 0) &&
           same_wide("Laplacian squares",
                     totals->laplacian_squares.whole +
                         ((unsigned __int128)totals->laplacian_squares_high << 32),
                     squares);
}

static bool check_laplacian(const struct window *window)
{
    double *values = fs_test_memory(window->width * window->height, sizeof *values);
    size_t count = 0;
    for (size_t y = 1; y + 1 < window->height; y++) {
        for (size_t x = 1; x + 1 < window->width; x++) {
            values[count] = sample_at(window, x, y - 1) + sample_at(window, x, y + 1) +
                            sample_at(window, x - 1, y) + sample_at(window, x + 1, y) -
                            4 * sample_at(window, x, y);
            count += isfinite(values[count]) != 0;
        }
    }
    bool same = same_laplacians(window, values, count);
    free(values);
    return same;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool has_rank(const struct window *window, const char *what, uint32_t key, uint64_t rank)
{
    return near(what, rank, window->floats ? fs_key_float(key) : (double)key, window->finite[rank - 1], 0);
}

static bool check_order(const struct window *window)
{
    const struct fs_settings *settings = window->plan->settings;
    const struct fs_totals *totals = window->totals;
    if (!window->count)
        return true;
    qsort(window->finite, window->count, sizeof window->finite[0], compare_doubles);
    bool same = !(window->plan->needs & FS_NEED_EXTREMES) ||
                (has_rank(window, "min", ~totals->inverted_min_key, 1) &&
                 has_rank(window, "max", totals->max_key, window->count));
    for (uint32_t i = 0; same && window->plan->needs & FS_NEED_RANKS && i < settings->percentile_count; i++)
        same = has_rank(window, "ranked", totals->ranked_keys[i],
                        fs_rank(settings->percentiles[i], window->count));
    return same;
}

bool fs_check_totals(const struct fs_measured *measured, const double *samples, size_t stride)
{
    static const struct {
        uint32_t needs;
        bool (*check)(const struct window *window);
    } checks[] = {
        {FS_NEED_ABOVE, check_above},
        {FS_NEED_SUM, check_sum},
        {FS_NEED_SQUARES, check_squares},
        {FS_NEED_LAPLACIAN, check_laplacian},
        {FS_NEED_EXTREMES | FS_NEED_RANKS, check_order},
    };
    const struct fs_plane *plane = &fs_measured_window(measured)->plane;
    struct window window = {.measured = measured,
                            .plan = measured->plan,
                            .totals = fs_measured_totals(measured),
                            .samples = samples,
                            .stride = stride,
                            .width = plane->width,
                            .height = plane->height,
                            .floats = fs_sample_is_float(plane->sample)};
    window.finite = fs_test_memory(window.width * window.height, sizeof(double));
    for (size_t y = 0; y < window.height; y++)
        for (size_t x = 0; x < window.width; x++)
            if (isfinite(sample_at(&window, x, y)))
                window.finite[window.count++] = sample_at(&window, x, y);

    bool same = !window.floats ||
                near("invalid", 0, window.totals->invalid, window.width * window.height - window.count, 0);
    for (size_t i = 0; same && i < FS_COUNT(checks); i++)
        same = !(window.plan->needs & checks[i].needs) || checks[i].check(&window);
    for (enum fs_array array = 0; same && array < FS_ARRAYS; array++)
        same = check_array(&window, array);
    free(window.finite);
    return same;
}
