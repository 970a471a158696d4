#include "tests/unit/cpu/check_spots.h"

#include "stats/figure.h"
#include "tests/unit/cpu/compare.h"
#include "tests/unit/cpu/random.h"

#define POSITION_ACCURACY 1e-4

struct spot {
    size_t first, area, left, top, right, bottom;
    struct fs_sum sum;
    double max;
    double weight, x_moment, y_moment;                 /* by v - threshold */
    fs_uint128 whole_weight, whole_x, whole_y, xs, ys; /* by v less the largest integer that isn't above it */
    bool listed;
};

struct search {
    const struct fs_expected *samples;
    double threshold;
    bool *seen;
    size_t *stack;
    struct spot *spots; /* in row order */
    size_t count;
};

static void add_sample(const struct search *search, struct spot *spot, size_t x, size_t y)
{
    const struct fs_sample_type *type = &fs_samples[search->samples->sample];
    double value = fs_expected_at(search->samples, x, y), weight = value - fmax(search->threshold, -1e39);
    spot->area++;
    spot->left = FS_MIN(spot->left, x);
    spot->top = FS_MIN(spot->top, y);
    spot->right = FS_MAX(spot->right, x);
    spot->bottom = FS_MAX(spot->bottom, y);
    spot->max = fmax(spot->max, value);
    fs_sum_add(&spot->sum, value);
    spot->weight += weight;
    spot->x_moment += weight * x;
    spot->y_moment += weight * y;
    if (type->is_float)
        return;
    uint64_t whole = value - fmax(floor(search->threshold), type->least - 1);
    spot->whole_weight += whole;
    spot->whole_x += whole * x;
    spot->whole_y += whole * y;
    spot->xs += x;
    spot->ys += y;
}

/* True once for each sample above the threshold. */
static bool claim(const struct search *search, size_t index)
{
    double value = search->samples->values[index];
    if (search->seen[index] || !isfinite(value) || value <= search->threshold)
        return false;
    search->seen[index] = true;
    return true;
}

static struct spot flood(const struct search *search, size_t first)
{
    size_t width = search->samples->width, height = search->samples->height, depth = 1;
    struct spot spot = {.first = first, .left = width, .top = height, .max = -INFINITY};
    search->stack[0] = first;
    while (depth--) {
        size_t x = search->stack[depth] % width, y = search->stack[depth] / width;
        add_sample(search, &spot, x, y);
        for (size_t row = y ? y - 1 : 0; row <= y + 1 && row < height; row++)
            for (size_t column = x ? x - 1 : 0; column <= x + 1 && column < width; column++)
                if (claim(search, row * width + column))
                    search->stack[depth++] = row * width + column;
    }
    return spot;
}

static bool same_weights(size_t i, const struct fs_spot *got, const struct spot *spot)
{
    return fs_same_wide("spot weight", i, got->weight.whole, spot->whole_weight) &&
           fs_same_wide("spot x moment", i, fs_joined(got->x_moment.whole, got->x_moment_high),
                        spot->whole_x) &&
           fs_same_wide("spot y moment", i, fs_joined(got->y_moment.whole, got->y_moment_high),
                        spot->whole_y) &&
           fs_same_wide("spot x sum", i, got->x_sum, spot->xs) &&
           fs_same_wide("spot y sum", i, got->y_sum, spot->ys);
}

static bool same_spot(const struct fs_measured *measured, const struct fs_expected *samples, size_t i,
                      const struct spot *spot)
{
    const struct fs_spot *got = (const struct fs_spot *)fs_measured_array(measured, FS_SPOTS) + i;
    bool floats = fs_sample_is_float(samples->sample);
    bool same =
        fs_near("spot area", i, got->area, spot->area, 0) &&
        fs_near("spot left", i, got->left, spot->left, 0) && fs_near("spot top", i, got->top, spot->top, 0) &&
        fs_near("spot right", i, got->right, spot->right, 0) &&
        fs_near("spot bottom", i, got->bottom, spot->bottom, 0) &&
        fs_near("spot max", i, fs_key_value(samples->sample, got->max_key), spot->max, 0) &&
        fs_near("spot sum", i, fs_total_value(samples->sample, got->sum), spot->sum.value,
                floats ? FS_SUM_ACCURACY * spot->sum.magnitude : 0) &&
        (floats ? fs_near("spot weight", i, got->weight.real, spot->weight, FS_SUM_ACCURACY * spot->weight)
                : same_weights(i, got, spot));
    if (!same)
        return false;
    struct fs_value figures[FS_MAX_VALUES] = {0};
    fs_spot_derive(measured, i, figures);
    return fs_near("spot x", i, figures[0].real, samples->x + spot->x_moment / spot->weight * samples->step_x,
                   POSITION_ACCURACY) &&
           fs_near("spot y", i, figures[1].real, samples->y + spot->y_moment / spot->weight * samples->step_y,
                   POSITION_ACCURACY);
}

/* Where rounding may order two sums either way, any order passes. */
static bool in_order(const struct spot *before, const struct spot *after)
{
    double doubt = fs_sum_doubt(&before->sum) + fs_sum_doubt(&after->sum);
    double lead = before->sum.value - after->sum.value;
    if (lead > -doubt || (lead == 0 && before->first < after->first))
        return true;
    fprintf(stderr, "the spot at sample %zu, of sum %.17g, must come before that at %zu, of sum %.17g\n",
            after->first, after->sum.value, before->first, before->sum.value);
    return false;
}

static int compare_firsts(const void *first, const void *spot)
{
    size_t a = *(const uint32_t *)first, b = ((const struct spot *)spot)->first;
    return (a > b) - (a < b);
}

static bool check_list(const struct fs_measured *measured, const struct search *search)
{
    const struct fs_spot *list = fs_measured_array(measured, FS_SPOTS);
    const struct spot *last = NULL;
    for (size_t i = 0; i < FS_MIN(search->count, measured->plan->settings->max_spots); i++) {
        struct spot *spot =
            bsearch(&list[i].first, search->spots, search->count, sizeof *spot, compare_firsts);
        if (!spot || spot->listed) {
            fprintf(stderr, "spot %zu starts at sample %u, where no further spot does\n", i, list[i].first);
            return false;
        }
        spot->listed = true;
        if (!same_spot(measured, search->samples, i, spot) || (last && !in_order(last, spot)))
            return false;
        last = spot;
    }
    for (size_t i = 0; last && i < search->count; i++)
        if (!search->spots[i].listed && !in_order(last, &search->spots[i]))
            return false;
    return true;
}

bool fs_check_spots(const struct fs_measured *measured, const struct fs_expected *samples, double threshold)
{
    size_t size = samples->width * samples->height;
    if (!samples->width)
        return fs_near("spot count", 0, fs_measured_totals(measured)->spot_count, 0, 0);
    struct search search = {
        .samples = samples,
        .threshold = threshold,
        .seen = fs_test_memory(size, sizeof(bool)),
        .stack = fs_test_memory(size, sizeof(size_t)),
        .spots = fs_test_memory((samples->width / 2 + 1) * (samples->height / 2 + 1), sizeof(struct spot))};
    for (size_t i = 0; i < size; i++) {
        if (claim(&search, i)) {
            search.spots[search.count] = flood(&search, i);
            search.count += search.spots[search.count].area >= measured->plan->settings->min_area;
        }
    }
    bool same = fs_near("spot count", 0, fs_measured_totals(measured)->spot_count, search.count, 0) &&
                check_list(measured, &search);
    free(search.seen);
    free(search.stack);
    free(search.spots);
    return same;
}
