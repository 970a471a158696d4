#include "tests/unit/cpu/check_totals.h"

#include "tests/unit/cpu/check_beam.h"
#include "tests/unit/cpu/check_spots.h"
#include "tests/unit/cpu/compare.h"
#include "tests/unit/cpu/random.h"

#define VARIANCE_ACCURACY 2e-3
#define NO_CELL SIZE_MAX

struct window {
    const struct fs_measured *measured;
    const struct fs_plan *plan;
    const struct fs_settings *settings;
    const struct fs_totals *totals;
    const struct fs_expected *samples;
    size_t width, height;
    bool floats, may_leave_out;
    uint32_t needs;
    struct fs_thresholds thresholds;
    double *finite; /* the samples that count */
    size_t count;
};

static double sample_at(const struct window *window, size_t x, size_t y)
{
    return fs_expected_at(window->samples, x, y);
}

static size_t label_of(double value)
{
    return value >= 0 && value <= 65535 && value == floor(value) ? (size_t)value : NO_CELL;
}

static size_t count_labels(const struct fs_reference *labels)
{
    size_t count = 0;
    for (size_t i = 0; i < (size_t)labels->width * labels->height; i++)
        if (label_of(labels->values[i]) != NO_CELL)
            count = FS_MAX(count, label_of(labels->values[i]) + 1);
    return count;
}

static size_t cell_of(const struct window *window, enum fs_array array, size_t x, size_t y)
{
    const struct fs_settings *settings = window->settings;
    switch (array) {
    case FS_BLOCKS:
    case FS_BLOCK_INVALID:
        return y / settings->block_height * fs_ceil_div(window->width, settings->block_width) +
               x / settings->block_width;
    case FS_ROWS:
    case FS_ROW_WEIGHTS:
    case FS_ROW_INVALID:
        return y;
    case FS_BINS:
        return fs_bin(&window->plan->binning, sample_at(window, x, y));
    case FS_LABEL_COUNTS:
    case FS_LABEL_SUMS:
        return label_of(fs_expected_operand(window->samples, window->plan->labels, x, y));
    default:
        return x;
    }
}

static size_t count_cells(const struct window *window, enum fs_array array)
{
    if (array == FS_BINS)
        return window->settings->bins;
    if (array == FS_LABEL_COUNTS || array == FS_LABEL_SUMS)
        return window->plan->label_count;
    return window->width && window->height ? cell_of(window, array, window->width - 1, window->height - 1) + 1
                                           : 0;
}

static double share_of(const struct window *window, enum fs_array array, double sample)
{
    if (array == FS_BLOCK_INVALID || array == FS_ROW_INVALID || array == FS_COLUMN_INVALID)
        return !isfinite(sample);
    if (!isfinite(sample))
        return 0;
    if (array == FS_ROW_WEIGHTS || array == FS_COLUMN_WEIGHTS)
        return sample > window->thresholds.values[0] ? sample : 0;
    return array == FS_BINS || array == FS_LABEL_COUNTS ? 1 : sample;
}

/* A case has too few samples for a sum of integers to pass 2^53. */
static bool check_array(const struct window *window, enum fs_array array)
{
    static const char *const names[FS_ARRAYS] = {
        "blocks",        "rows",        "columns",        "row weights",  "column weights", "bins",
        "block invalid", "row invalid", "column invalid", "label counts", "label sums"};
    const void *cells = fs_measured_array(window->measured, array);
    if (!cells)
        return true;
    size_t count = count_cells(window, array);
    struct fs_sum *expected = fs_test_memory(count, sizeof *expected);
    for (size_t y = 0; y < window->height; y++) {
        for (size_t x = 0; x < window->width; x++) {
            double share = share_of(window, array, sample_at(window, x, y));
            size_t index = share != 0 ? cell_of(window, array, x, y) : NO_CELL;
            if (index != NO_CELL)
                fs_sum_add(&expected[index], share);
        }
    }
    enum fs_cell cell = fs_window_cells(window->plan, fs_measured_window(window->measured), array).cell;
    bool same = true;
    for (size_t i = 0; same && i < count; i++)
        same = fs_near(names[array], i, fs_cell_value(cell, cells, i), expected[i].value,
                       cell == FS_CELL_F64 ? FS_SUM_ACCURACY * expected[i].magnitude : 0);
    free(expected);
    return same;
}

static bool check_above(const struct window *window)
{
    for (uint32_t i = 0; i < window->thresholds.count; i++) {
        uint64_t above = 0;
        for (size_t j = 0; j < window->count; j++)
            above += window->finite[j] > window->thresholds.values[i];
        if (!fs_near("above", i, window->totals->above[i], above, 0))
            return false;
    }
    return true;
}

static bool same_sum(const struct window *window, const char *what, union fs_total got,
                     const struct fs_sum *sum)
{
    return fs_near(what, 0, fs_total_value(window->samples->sample, got), sum->value,
                   window->floats ? FS_SUM_ACCURACY * sum->magnitude : 0);
}

static bool check_sum(const struct window *window)
{
    struct fs_sum sum = {0};
    for (size_t i = 0; i < window->count; i++)
        fs_sum_add(&sum, window->finite[i]);
    return same_sum(window, "sum", window->totals->sum, &sum);
}

static bool check_border(const struct window *window)
{
    size_t border = window->settings->border, count = 0;
    struct fs_sum sum = {0};
    for (size_t y = 0; y < window->height; y++) {
        for (size_t x = 0; x < window->width; x++) {
            bool near_edge =
                FS_MIN(x, window->width - 1 - x) < border || FS_MIN(y, window->height - 1 - y) < border;
            if (near_edge && isfinite(sample_at(window, x, y))) {
                fs_sum_add(&sum, sample_at(window, x, y));
                count++;
            }
        }
    }
    return fs_near("border count", 0, window->totals->border_count, count, 0) &&
           same_sum(window, "border sum", window->totals->border_sum, &sum);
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

static fs_uint128 sum_of_squares(const double *values, size_t count)
{
    fs_uint128 squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (fs_int128)(int64_t)values[i] * (int64_t)values[i];
    return squares;
}

/* Engines choose their own pivots, so only the variance of floats can be compared. */
static bool check_squares(const struct window *window)
{
    const struct fs_totals *totals = window->totals;
    if (!window->floats)
        return fs_same_wide("squares", 0, fs_joined(totals->squares.whole, totals->squares_high),
                            sum_of_squares(window->finite, window->count));
    double variance = variance_of(window->finite, window->count);
    return fs_near("variance", 0, variance_from(totals->centred_sum, totals->squares.real, window->count),
                   variance, VARIANCE_ACCURACY * variance);
}

static bool same_laplacians(const struct window *window, const double *values, size_t count)
{
    const struct fs_totals *totals = window->totals;
    if (window->may_leave_out && !fs_near("Laplacian count", 0, totals->laplacian_count, count, 0))
        return false;
    if (window->floats) {
        double variance = variance_of(values, count), squares = totals->laplacian_squares.real;
        return fs_near("Laplacian variance", 0, variance_from(totals->laplacian_sum.real, squares, count),
                       variance, VARIANCE_ACCURACY * variance + 1e-9 * squares / FS_MAX(count, 1));
    }
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (int64_t)values[i];
    return fs_near("Laplacian sum", 0, (int64_t)totals->laplacian_sum.whole, sum, 0) &&
           fs_same_wide("Laplacian squares", 0,
                        fs_joined(totals->laplacian_squares.whole, totals->laplacian_squares_high) +
                            ((fs_uint128)totals->laplacian_squares_top << 64),
                        sum_of_squares(values, count));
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

static bool is_key_of(const struct window *window, const char *what, size_t index, uint32_t key, double value)
{
    return fs_near(what, index, fs_key_value(window->samples->sample, key), value, 0);
}

static bool check_extremes(const struct window *window)
{
    double min = INFINITY, max = -INFINITY;
    for (size_t i = 0; i < window->count; i++) {
        min = FS_MIN(min, window->finite[i]);
        max = FS_MAX(max, window->finite[i]);
    }
    return !window->count || (is_key_of(window, "min", 0, ~window->totals->inverted_min_key, min) &&
                              is_key_of(window, "max", 0, window->totals->max_key, max));
}

static bool check_peak(const struct window *window)
{
    double peak = -INFINITY;
    size_t first = 0;
    for (size_t i = 0; i < window->width * window->height; i++) {
        if (isfinite(window->samples->values[i]) && window->samples->values[i] > peak) {
            peak = window->samples->values[i];
            first = i;
        }
    }
    return !window->count || (is_key_of(window, "peak", 0, window->totals->peak >> 32, peak) &&
                              fs_near("peak's index", 0, (uint32_t)~window->totals->peak, first, 0));
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool check_ranks(const struct window *window)
{
    qsort(window->finite, window->count, sizeof window->finite[0], compare_doubles);
    for (uint32_t i = 0; window->count && i < window->settings->percentile_count; i++)
        if (!is_key_of(window, "ranked", i, window->totals->ranked_keys[i],
                       window->finite[fs_rank(window->settings->percentiles[i], window->count) - 1]))
            return false;
    return true;
}

static bool check_label_count(const struct window *window)
{
    return window->measured->window ||
           fs_near("labels", 0, window->plan->label_count, count_labels(window->plan->labels), 0);
}

static bool check_spots(const struct window *window)
{
    return fs_check_spots(window->measured, window->samples, window->thresholds.values[0]);
}

static bool check_beam(const struct window *window)
{
    return fs_check_beam(window->measured, window->samples);
}

static bool check_left_out(const struct window *window)
{
    size_t size = window->width * window->height, outside = 0;
    for (size_t i = 0; i < size; i++)
        outside += window->samples->excluded[i];
    return !window->may_leave_out ||
           (fs_near("outside", 0, window->totals->outside, outside, 0) &&
            fs_near("invalid", 0, window->totals->invalid, size - outside - window->count, 0));
}

/* From the settings, so that the plan's needs and keys are checked too. */
static void resolve_settings(struct window *window)
{
    const struct fs_settings *settings = window->settings;
    uint32_t index = window->measured->window;
    static const struct fs_region none;
    const struct fs_region *region = index ? &settings->regions[index - 1] : &none;
    uint32_t stats = region->has_stats ? region->stats : settings->stats;
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++)
        window->needs |= stats & 1U << id ? fs_statistics[id].needs : 0;
    if (region->outline.kind != FS_RECTANGLE)
        window->needs &= ~FS_NEED_BORDER;
    window->thresholds = region->thresholds.count ? region->thresholds : settings->thresholds;
    if (!window->thresholds.count)
        window->thresholds =
            (struct fs_thresholds){.count = 1, .values = {window->plan->frame.full_scale / 2}};
}

static bool check_shape(const struct window *window)
{
    const struct fs_window *planned = fs_measured_window(window->measured);
    return fs_near("width", 0, planned->plane.width, window->width, 0) &&
           fs_near("height", 0, planned->plane.height, window->height, 0) &&
           fs_near("sample type", 0, planned->plane.sample, window->samples->sample, 0) &&
           fs_near("may leave out", 0, planned->may_leave_out, window->may_leave_out, 0);
}

bool fs_check_totals(const struct fs_measured *measured, const struct fs_expected *samples)
{
    static const struct {
        uint32_t needs;
        bool (*check)(const struct window *window);
    } checks[] = {
        {FS_NEED_ABOVE, check_above},        {FS_NEED_SUM, check_sum},
        {FS_NEED_SQUARES, check_squares},    {FS_NEED_LAPLACIAN, check_laplacian},
        {FS_NEED_EXTREMES, check_extremes},  {FS_NEED_RANKS, check_ranks},
        {FS_NEED_PEAK, check_peak},          {FS_NEED_BORDER, check_border},
        {FS_NEED_LABELS, check_label_count}, {FS_NEED_SPOTS, check_spots},
        {FS_NEED_BEAM, check_beam},
    };
    struct window window = {.measured = measured,
                            .plan = measured->plan,
                            .settings = measured->plan->settings,
                            .totals = fs_measured_totals(measured),
                            .samples = samples,
                            .width = samples->width,
                            .height = samples->height,
                            .floats = fs_sample_is_float(samples->sample),
                            .may_leave_out = fs_sample_is_float(samples->sample) || samples->excludes};
    resolve_settings(&window);
    window.finite = fs_test_memory(window.width * window.height, sizeof(double));
    for (size_t i = 0; i < window.width * window.height; i++)
        if (isfinite(samples->values[i]))
            window.finite[window.count++] = samples->values[i];

    bool same = check_shape(&window) && check_left_out(&window);
    for (size_t i = 0; same && i < FS_COUNT(checks); i++)
        same = !(window.needs & checks[i].needs) || checks[i].check(&window);
    for (enum fs_array array = 0; same && array < FS_SPOTS; array++)
        same = check_array(&window, array);
    free(window.finite);
    return same;
}
