/* The figures that tell where something lies, in pixels of the frame. */
#include "stats/derive.h"
#include "stats/figure.h"

#pragma GCC diagnostic ignored "-Wunused-parameter" /* only motion looks at the frame before */

struct fs_value fs_box_value(const struct fs_measured *measured, uint64_t left, uint64_t top, uint64_t right,
                             uint64_t bottom)
{
    const struct fs_plan *plan = measured->plan;
    const struct fs_positions *at = &fs_measured_window(measured)->positions;
    uint64_t x = at->x + left * at->step_x, y = at->y + top * at->step_y;
    right = FS_MIN(at->x + right * at->step_x, plan->frame.width);
    bottom = FS_MIN(at->y + bottom * at->step_y, plan->frame.height);
    if (measured->window) {
        const struct fs_rectangle *region = &plan->settings->regions[measured->window - 1].outline.bounds;
        right = FS_MIN(right, (uint64_t)region->x + region->width);
        bottom = FS_MIN(bottom, (uint64_t)region->y + region->height);
    }
    return (struct fs_value){.kind = FS_VALUE_BOX, .box = {(int32_t)x, (int32_t)y, right - x, bottom - y}};
}

/* Two passes, because a narrow beam far from the origin would cancel in one. */
static bool real_spread(const double *weights, uint32_t count, double *mean, double *variance)
{
    double total = 0, moment = 0, second_moment = 0;
    for (uint32_t i = 0; i < count; i++) {
        total += weights[i];
        moment += weights[i] * i;
    }
    if (total <= 0)
        return false;
    *mean = moment / total;
    for (uint32_t i = 0; i < count; i++)
        second_moment += weights[i] * (i - *mean) * (i - *mean);
    *variance = second_moment / total;
    return true;
}

/* The moments are exact, and are moved to the index nearest the mean before they are rounded. So signed
 * weights may cancel, and a single column has a variance of exactly 0. */
static bool whole_spread(const void *weights, const struct fs_cells *cells, double *mean, double *variance)
{
    fs_int128 total = 0, moment = 0, second_moment = 0;
    for (uint32_t i = 0; i < cells->count; i++) {
        int64_t weight = (int64_t)fs_cell_whole(cells->cell, weights, i); /* under 2^48 */
        total += weight;
        moment += (fs_int128)weight * i;
        second_moment += (fs_int128)weight * (int64_t)((uint64_t)i * i);
    }
    if (total <= 0)
        return false;
    *mean = (double)moment / (double)total;
    int64_t nearest = llround(fmin(fmax(*mean, 0), cells->count));
    double first = (double)(moment - nearest * total);
    double second = (double)(second_moment - nearest * (2 * moment - nearest * total));
    *variance = (second * (double)total - first * first) / (double)total / (double)total;
    return true;
}

/* The weighted mean and deviation of the indices of an array of weights; false unless those add up above 0.
 */
static bool spread(const struct fs_measured *now, enum fs_array array, double *mean, double *deviation)
{
    struct fs_cells cells = fs_window_cells(now->plan, fs_measured_window(now), array);
    const void *weights = fs_measured_array(now, array);
    double variance = 0;
    bool found = cells.cell == FS_CELL_F64 ? real_spread(weights, cells.count, mean, &variance)
                                           : whole_spread(weights, &cells, mean, &variance);
    *deviation = sqrt(variance); /* negative weights can make it NaN, which is written as null */
    return found;
}

bool fs_derive_centroid(const struct fs_measured *now, const struct fs_measured *before,
                        struct fs_value *values)
{
    const struct fs_positions *at = &fs_measured_window(now)->positions;
    double x, y, sigma_x, sigma_y;
    if (!spread(now, FS_COLUMN_WEIGHTS, &x, &sigma_x) || !spread(now, FS_ROW_WEIGHTS, &y, &sigma_y))
        return false;
    values[0] = fs_fraction(now, at->x + x * at->step_x);
    values[1] = fs_fraction(now, at->y + y * at->step_y);
    values[2] = fs_fraction(now, sigma_x * at->step_x);
    values[3] = fs_fraction(now, sigma_y * at->step_y);
    return true;
}

bool fs_derive_peak(const struct fs_measured *now, const struct fs_measured *before, struct fs_value *values)
{
    if (!fs_measured_samples(now))
        return false;
    const struct fs_window *window = fs_measured_window(now);
    const struct fs_positions *at = &window->positions;
    uint64_t code = fs_measured_totals(now)->peak;
    uint32_t index = ~(uint32_t)code;
    values[0] = fs_whole(at->x + index % window->plane.width * at->step_x);
    values[1] = fs_whole(at->y + index / window->plane.width * at->step_y);
    values[2] = fs_sample_value(now, code >> 32);
    return true;
}

bool fs_derive_spots(const struct fs_measured *now, const struct fs_measured *before, struct fs_value *values)
{
    values[0] = fs_whole(fs_measured_totals(now)->spot_count);
    return true;
}

const struct fs_field fs_spot_fields[FS_SPOT_FIELDS] = {{.key = "x"},   {.key = "y"},   {.key = "area"},
                                                        {.key = "sum"}, {.key = "max"}, {.key = "box"}};

uint32_t fs_spots_listed(const struct fs_measured *now)
{
    return FS_MIN(fs_measured_totals(now)->spot_count, fs_measured_window(now)->spot_capacity);
}

/* Integer weights count from a whole number, so each lacks the rest of the way to the threshold. Counting
 * positions from `start`, the spot's edge, and weights from 1 keeps every term positive. */
static double spot_mean(const struct fs_measured *now, const struct fs_spot *spot, union fs_total moment,
                        uint64_t moment_high, uint64_t plain_sum, uint32_t start)
{
    const struct fs_window *window = fs_measured_window(now);
    if (fs_sample_is_float(now->plan->sample))
        return moment.real / spot->weight.real;
    double least_weight = fs_key_value(now->plan->sample, window->thresholds[0]) + 1 - window->spot_base;
    uint64_t more_weight = spot->weight.whole - spot->area, plain = plain_sum - (uint64_t)spot->area * start;
    fs_uint128 more_moment =
        moment.whole + ((fs_uint128)moment_high << 32) - plain_sum - (fs_uint128)more_weight * start;
    return start + ((double)more_moment + least_weight * (double)plain) /
                       ((double)more_weight + least_weight * spot->area);
}

void fs_spot_derive(const struct fs_measured *now, uint32_t index, struct fs_value *values)
{
    const struct fs_positions *at = &fs_measured_window(now)->positions;
    const struct fs_spot *spot = (const struct fs_spot *)fs_measured_array(now, FS_SPOTS) + index;
    double x = spot_mean(now, spot, spot->x_moment, spot->x_moment_high, spot->x_sum, spot->left);
    double y = spot_mean(now, spot, spot->y_moment, spot->y_moment_high, spot->y_sum, spot->top);
    values[0] = fs_fraction(now, at->x + x * at->step_x);
    values[1] = fs_fraction(now, at->y + y * at->step_y);
    values[2] = fs_whole(spot->area);
    values[3] = fs_sum_value(now, spot->sum);
    values[4] = fs_sample_value(now, spot->max_key);
    values[5] = fs_box_value(now, spot->left, spot->top, spot->right + 1, spot->bottom + 1);
}

bool fs_derive_beam(const struct fs_measured *now, const struct fs_measured *before, struct fs_value *values)
{
    const struct fs_positions *at = &fs_measured_window(now)->positions;
    const struct fs_beam *beam = fs_measured_array(now, FS_BEAM);
    if (beam->state == FS_BEAM_NONE)
        return false;
    const struct fs_moments *found = &beam->found;
    double xx = found->xx * at->step_x * at->step_x, yy = found->yy * at->step_y * at->step_y;
    double xy = found->xy * at->step_x * at->step_y, rounding = 1e-12 * (xx + yy);
    /* Rounding alone must not turn a round or an upright beam. */
    double skew = fabs(xy) > rounding ? 2 * xy : 0, stretch = fabs(xx - yy) > rounding ? xx - yy : 0;
    double r = hypot(stretch, skew);
    const double figures[] = {at->x + found->x * at->step_x,
                              at->y + found->y * at->step_y,
                              4 * sqrt(xx),
                              4 * sqrt(yy),
                              sqrt(8 * (xx + yy + r)),
                              sqrt(8 * fmax(xx + yy - r, 0)),
                              0 - atan2(skew, stretch) * 90 / M_PI,
                              found->total,
                              beam->background};
    for (size_t i = 0; i < FS_COUNT(figures); i++)
        values[i] = fs_fraction(now, figures[i]);
    values[FS_COUNT(figures)] =
        (struct fs_value){.kind = FS_VALUE_BOOLEAN, .whole = beam->state == FS_BEAM_CONVERGED};
    return true;
}
