#include "tests/unit/cpu/random_settings.h"

#include "stats/statistics.h"
#include "tests/unit/cpu/random.h"

#include <stdio.h>

static double choose_sample(uint64_t *state, const struct fs_expected *plane)
{
    size_t count = plane->width * plane->height;
    double value = count ? plane->values[fs_random(state) % count] : 0;
    return isfinite(value) ? value : 0;
}

static double choose_level(uint64_t *state, const struct fs_scene *scene, const struct fs_expected *plane)
{
    const struct fs_sample_type *type = &fs_samples[plane->sample];
    const double edges[] = {-1,
                            -0.5,
                            0,
                            scene->frame.full_scale,
                            type->least - 1,
                            type->least,
                            type->largest - 1,
                            type->largest,
                            type->largest + 1,
                            -1e300,
                            1e300};
    if (fs_one_in(state, 6))
        return FS_ONE_OF(state, edges);
    if (fs_one_in(state, 2))
        return choose_sample(state, plane);
    return scene->low + fs_random_fraction(state) * scene->span;
}

/* Mostly the one made for the role, but any may serve, and so one may serve twice. */
static void name_reference(uint64_t *state, enum fs_role role, char *name)
{
    role = fs_one_in(state, 12) ? fs_random_in(state, 0, FS_ROLES - 1) : role;
    snprintf(name, FS_MAX_REFERENCE_NAME + 1, "%s", fs_role_names[role]);
}

static void choose_valid(uint64_t *state, const struct fs_scene *scene, const struct fs_expected *plane,
                         struct fs_settings *settings)
{
    double a = choose_level(state, scene, plane), b = choose_level(state, scene, plane);
    if (fs_one_in(state, 2)) { /* only the odd samples */
        a = scene->low;
        b = scene->low + scene->span;
    }
    settings->has_valid = true;
    settings->valid_low = fs_one_in(state, 3) ? -INFINITY : fmin(a, b);
    settings->valid_high = fs_one_in(state, 3) ? INFINITY : fmax(a, b);
}

static void choose_correction(uint64_t *state, const struct fs_scene *scene, struct fs_filter *filter)
{
    static const double gains[] = {1, 1, 0.1, 250, -3, 1e30};
    if (!fs_one_in(state, 3))
        name_reference(state, FS_ROLE_DARK, filter->dark);
    else if (!fs_one_in(state, 3))
        filter->dark_level = scene->low + fs_random_fraction(state) * scene->span / 2;
    if (!fs_one_in(state, 3))
        name_reference(state, FS_ROLE_FLAT, filter->flat);
    filter->has_gain = fs_one_in(state, 3);
    filter->gain = filter->has_gain ? FS_ONE_OF(state, gains) : 0;
}

void fs_random_filters(uint64_t *state, const struct fs_scene *scene, const struct fs_expected *plane,
                       bool keep_size, struct fs_settings *settings)
{
    static const uint32_t factors[] = {2, 2, 2, 2, 3, 3, 4, 5, 7, 8, 9, 64};
    if (fs_one_in(state, 4))
        choose_valid(state, scene, plane, settings);
    if (fs_one_in(state, 4))
        name_reference(state, FS_ROLE_MASK, settings->mask);
    if (fs_one_in(state, 2))
        settings->filter_count = fs_random_in(state, 1, fs_one_in(state, 4) ? FS_MAX_FILTERS : 2);
    bool mosaic = scene->frame.bayer && !settings->each_channel;
    for (uint32_t i = 0; i < settings->filter_count; i++) {
        struct fs_filter *filter = &settings->filters[i];
        do
            filter->kind = fs_random_in(state, 0, FS_FILTER_KINDS - 1);
        while (filter->kind == FS_SUBSAMPLE ? keep_size || mosaic : filter->kind == FS_MEDIAN3 && mosaic);
        if (filter->kind == FS_SUBSAMPLE)
            filter->factor = FS_ONE_OF(state, factors);
        if (filter->kind == FS_SUBTRACT_ROW_MEAN)
            filter->gain = fs_one_in(state, 2) ? 1 : fs_random_fraction(state) * 4 - 2;
        if (filter->kind == FS_CORRECT)
            choose_correction(state, scene, filter);
    }
}

static uint32_t choose_block(uint64_t *state)
{
    static const uint32_t sides[] = {1, 2, 6, 8, 16, 16, 16, 25, 32, 64, 200, 257, 258, 300, FS_MAX_SIDE};
    return fs_one_in(state, 3) ? fs_random_in(state, 1, 40) : FS_ONE_OF(state, sides);
}

static void choose_distribution(uint64_t *state, const struct fs_scene *scene, struct fs_settings *settings)
{
    static const uint32_t bins[] = {1, 2, 10, 16, 64, 100, 256, 256, 256, 1000, 4096};
    settings->bins = fs_one_in(state, 40) ? 65536 : FS_ONE_OF(state, bins);
    settings->has_range = fs_one_in(state, 2);
    double span = scene->span ? scene->span : 1;
    settings->range_low = scene->low + (fs_random_fraction(state) - 0.3) * span;
    settings->range_high = settings->range_low + (fs_random_fraction(state) + 0.01) * span;
    if (fs_one_in(state, 2)) { /* whole ends put samples exactly on the edges of bins */
        settings->range_low = floor(settings->range_low);
        settings->range_high = ceil(settings->range_high);
    }
    if (fs_one_in(state, 2))
        settings->percentile_count = fs_random_in(state, 1, FS_MAX_PERCENTILES);
    for (uint32_t i = 0; i < settings->percentile_count; i++)
        settings->percentiles[i] =
            fs_one_in(state, 4) ? 50000 * fs_random_in(state, 0, 2) : fs_random_in(state, 0, 100000);
}

static void choose_polygon(uint64_t *state, int32_t width, int32_t height, struct fs_outline *outline)
{
    int32_t left = INT32_MAX, top = INT32_MAX, right = INT32_MIN, bottom = INT32_MIN;
    bool reaches_far = fs_one_in(state, 10);
    outline->corner_count = fs_random_in(state, 3, fs_one_in(state, 8) ? FS_MAX_CORNERS : 6);
    for (uint32_t i = 0; i < outline->corner_count; i++) {
        int32_t x = fs_random_signed(state, -width / 4 - 1, width + width / 4 + 1);
        int32_t y = fs_random_signed(state, -height / 4 - 1, height + height / 4 + 1);
        if (reaches_far && fs_one_in(state, 2)) {
            x = fs_random_signed(state, -1, 1) * FS_MAX_CORNER;
            y = fs_random_signed(state, -1, 1) * FS_MAX_CORNER;
        } else if (i && fs_one_in(state, 6)) {
            y = outline->corners[i - 1].y;
        }
        outline->corners[i].x = x;
        outline->corners[i].y = y;
        left = FS_MIN(left, x);
        top = FS_MIN(top, y);
        right = FS_MAX(right, x);
        bottom = FS_MAX(bottom, y);
    }
    outline->bounds = (struct fs_rectangle){left, top, right - left, bottom - top};
}

static void choose_extent(uint64_t *state, int32_t side, int32_t *start, uint32_t *length)
{
    *start = fs_random_signed(state, -side / 3 - 1, side);
    *length = fs_random_in(state, 1, side + side / 3);
    if (fs_one_in(state, 20)) { /* it starts or ends far away */
        *length = INT32_MAX - fs_random_in(state, 0, 1);
        *start = fs_one_in(state, 2) ? *start : abs(*start) - (int32_t)(*length / fs_random_in(state, 1, 2));
    }
}

void fs_random_outline(uint64_t *state, uint32_t width, uint32_t height, struct fs_outline *outline)
{
    static const enum fs_outline_kind kinds[] = {FS_RECTANGLE, FS_RECTANGLE, FS_ELLIPSE, FS_POLYGON};
    *outline = (struct fs_outline){.kind = FS_ONE_OF(state, kinds)};
    if (outline->kind == FS_POLYGON) {
        choose_polygon(state, width, height, outline);
        return;
    }
    choose_extent(state, width, &outline->bounds.x, &outline->bounds.width);
    choose_extent(state, height, &outline->bounds.y, &outline->bounds.height);
}

/* All but those that FRAMESTAT_WITHOUT names. */
static uint32_t allowed_stats(bool mosaic)
{
    char without[1024], word[64];
    snprintf(without, sizeof without, ",%s,", getenv("FRAMESTAT_WITHOUT") ?: "");
    uint32_t allowed = 0;
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++) {
        snprintf(word, sizeof word, ",%s,", fs_statistics[id].name);
        if (!strstr(without, word) && !(mosaic && fs_statistics[id].mixes_colours))
            allowed |= 1U << id;
    }
    return allowed;
}

/* Engines have paths of their own for the defaults and for few statistics. */
static uint32_t choose_stats(uint64_t *state)
{
    uint32_t defaults = 1U << FS_STAT_COUNT | 1U << FS_STAT_BLOCK_SUMS | 1U << FS_STAT_ROW_MEANS;
    uint32_t one = 1U << fs_random_in(state, 0, FS_STATISTICS - 1);
    uint32_t half = fs_random(state), quarter = half & fs_random(state);
    const uint32_t stats[] = {defaults, ~0U, ~0U, half, quarter, one, one};
    return FS_ONE_OF(state, stats);
}

static void choose_thresholds(uint64_t *state, const struct fs_scene *scene, const struct fs_expected *plane,
                              struct fs_thresholds *thresholds)
{
    thresholds->count =
        fs_one_in(state, 4) ? fs_random_in(state, 1, FS_MAX_THRESHOLDS) : !fs_one_in(state, 4);
    thresholds->is_list = thresholds->count > 1;
    for (uint32_t i = 0; i < thresholds->count; i++)
        thresholds->values[i] = choose_level(state, scene, plane);
}

static void choose_regions(uint64_t *state, const struct fs_scene *scene, const struct fs_expected *plane,
                           uint32_t allowed, struct fs_settings *settings)
{
    bool small = plane->width * plane->height < 2000 && settings->bins < 1000;
    settings->region_count = small && fs_one_in(state, 20) ? FS_MAX_REGIONS : fs_random_in(state, 1, 4);
    for (uint32_t i = 0; i < settings->region_count; i++) {
        struct fs_region *region = &settings->regions[i];
        *region = (struct fs_region){.has_stats = fs_one_in(state, 3)};
        snprintf(region->name, sizeof region->name, "%u", i);
        fs_random_outline(state, scene->frame.width, scene->frame.height, &region->outline);
        if (region->has_stats)
            region->stats = choose_stats(state) & allowed & ~(1U << FS_STAT_IMAGE);
        if (fs_one_in(state, 3))
            choose_thresholds(state, scene, plane, &region->thresholds);
    }
    if (fs_one_in(state, 8))
        settings->stats = 0;
}

void fs_random_statistics(uint64_t *state, const struct fs_scene *scene, const struct fs_expected *plane,
                          struct fs_settings *settings)
{
    static const uint32_t borders[] = {1, 1, 2, 3, 17, 40, FS_MAX_SIDE};
    static const uint32_t areas[] = {1, 1, 1, 2, 3, 10, 200};
    static const uint32_t spots[] = {0, 1, 3, 16, 16, 100, 1000, FS_MAX_SPOTS};
    static const double clips[] = {3, 3, 3, 0, 0.5, 10};
    uint32_t allowed = allowed_stats(scene->frame.bayer && !settings->each_channel);
    settings->stats = choose_stats(state) & allowed;
    settings->block_width = choose_block(state);
    settings->block_height = fs_one_in(state, 3) ? choose_block(state) : settings->block_width;
    choose_thresholds(state, scene, plane, &settings->thresholds);
    choose_distribution(state, scene, settings);
    settings->border = FS_ONE_OF(state, borders);
    name_reference(state, FS_ROLE_LABELS, settings->labels);
    settings->min_area = FS_ONE_OF(state, areas);
    settings->max_spots = FS_ONE_OF(state, spots);
    settings->strict_beam = fs_one_in(state, 4);
    settings->clip = settings->strict_beam ? FS_BEAM_CLIP : FS_ONE_OF(state, clips);
    if (fs_one_in(state, 3))
        choose_regions(state, scene, plane, allowed, settings);
}
