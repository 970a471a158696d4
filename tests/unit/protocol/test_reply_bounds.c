/* Writes every statistic in the table at its widest, and holds the text to the bounds that size its buffer.
 */
#include "health/health.h"
#include "protocol/replies/figure_json.h"
#include "protocol/replies/judgement.h"
#include "protocol/replies/lines.h"
#include "protocol/replies/reply.h"
#include "protocol/replies/text.h"
#include "tests/unit/protocol/checks.h"

#include <cJSON.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define ALL_STATISTICS ((1U << FS_STATISTICS) - 1)
#define SPARE FS_MIB /* after each buffer, so that a bound that is too small fails an assertion */
#define WIDEST_REAL (-1.234567891e-100)
#define WIDEST_FLOAT (-FLT_MIN)

/* An image of more pixels than this goes to an attached buffer. */
#define MOST_INLINE_PIXELS 100000

static const struct geometry {
    uint32_t width, height, block, bins, regions, labels;
} geometries[] = {
    {1, 1, 1, 1, FS_MAX_REGIONS, 1}, {3, 1, 1, 9, 1, 0},
    {1, 3, FS_MAX_SIDE, 9, 0, 9},    {14, 6, 1, 3, 2, 2},
    {7, 7, 2, 65536, 0, 999},        {FS_MAX_SIDE, FS_MAX_SIDE, FS_MAX_SIDE, 2, 0, 5},
    {9000, 4200, 4200, 2, 1, 5},
};

static struct fs_settings settings;

/* A plan reads only a reference's size and summary. */
static const struct fs_reference *find_reference(void *reference, const char *name)
{
    return reference;
}

/* Control characters take six bytes each in JSON. */
static char *longest_name(char name[FS_MAX_NAME + 1], uint32_t index)
{
    memset(name, 1, FS_MAX_NAME);
    name[0] = (char)(16 + index % 16);
    name[1] = (char)(16 + index / 16);
    name[FS_MAX_NAME] = '\0';
    return name;
}

static void choose_settings(const struct geometry *geometry, uint32_t stats, bool each_channel)
{
    fs_settings_init(&settings);
    settings.stats = stats;
    settings.each_channel = each_channel;
    settings.block_width = settings.block_height = geometry->block;
    settings.bins = geometry->bins;
    settings.thresholds.is_list = true;
    settings.thresholds.count = FS_MAX_THRESHOLDS;
    settings.percentile_count = FS_MAX_PERCENTILES;
    settings.max_spots = geometry->width == FS_MAX_SIDE && !each_channel ? FS_MAX_SPOTS : 9;
    strcpy(settings.labels, "any");
    strcpy(settings.mask, each_channel ? "any" : "");
    settings.region_count = FS_MIN(geometry->regions, stats == ALL_STATISTICS ? FS_MAX_REGIONS : 16);
    for (uint32_t i = 0; i < settings.region_count; i++) {
        longest_name(settings.regions[i].name, i);
        settings.regions[i].outline.bounds = (struct fs_rectangle){i % 2, 0, INT32_MAX, INT32_MAX};
    }
}

/* The integer sample with the most characters. */
static int64_t widest_whole(const struct fs_plan *plan)
{
    const struct fs_sample_type *type = &fs_samples[plan->sample];
    return type->is_float ? 0 : (int64_t)(type->is_signed ? type->least : type->largest);
}

/* Just short of the widest, so that a mean has all its decimals. In two's complement. */
static uint64_t widest_sum(const struct fs_plan *plan, uint64_t samples)
{
    int64_t widest = widest_whole(plan);
    return samples * widest + (widest < 0 ? samples / 3 : -(samples / 3));
}

static uint32_t widest_key(const struct fs_plan *plan)
{
    const struct fs_sample_type *type = &fs_samples[plan->sample];
    return type->is_float ? fs_float_key(WIDEST_FLOAT) : widest_whole(plan) - (int64_t)type->least;
}

static void fill_array(void *to, const struct fs_plan *plan, const struct fs_cells *cells)
{
    uint64_t whole = cells->summed ? widest_sum(plan, cells->samples) : cells->samples;
    if (cells->need == FS_NEED_WEIGHTS && widest_whole(plan) < 0) /* or there would be no centroid */
        whole = -whole - 1;
    for (size_t i = 0; i < (size_t)cells->count * cells->rows; i++) {
        /* A small label mean has more decimals than a large one; mosaics get those. */
        bool small = cells->need == FS_NEED_LABELS && cells->summed && plan->frame.bayer;
        if (cells->cell == FS_CELL_F64)
            ((double *)to)[i] = cells->need == FS_NEED_WEIGHTS ? -WIDEST_REAL * (double)(i + 1) : WIDEST_REAL;
        else if (fs_cell_bytes(cells->cell) == sizeof(uint64_t))
            ((uint64_t *)to)[i] =
                small ? (widest_whole(plan) < 0 ? -1 : 1) * (cells->samples / 70001 + 1) : whole;
        else
            ((uint32_t *)to)[i] = whole;
    }
}

/* Each fills the window. */
static void fill_spots(struct fs_spot *spots, const struct fs_plan *plan, const struct fs_window *window)
{
    uint32_t width = window->plane.width, height = window->plane.height, area = width * height;
    struct fs_spot spot = {.sum.whole = widest_sum(plan, area),
                           .weight.whole = area,
                           .area = area,
                           .max_key = widest_key(plan),
                           .right = width - 1,
                           .bottom = height - 1,
                           .x_moment.whole = 1,
                           .y_moment.whole = 1,
                           .x_sum = 1,
                           .y_sum = 1};
    if (fs_sample_is_float(plan->sample)) {
        spot.sum.real = spot.x_moment.real = spot.y_moment.real = WIDEST_REAL;
        spot.weight.real = 1;
    }
    for (uint32_t i = 0; i < window->spot_capacity; i++)
        spots[i] = spot;
}

static void fill_totals(struct fs_totals *totals, const struct fs_plan *plan, const struct fs_window *window)
{
    uint64_t samples = (uint64_t)window->plane.width * window->plane.height;
    uint32_t key = widest_key(plan);
    if (window->may_leave_out)
        totals->invalid = totals->laplacian_count = samples / 2;
    if (fs_sample_is_float(plan->sample)) {
        totals->sum.real = WIDEST_REAL;
        totals->squares.real = totals->laplacian_squares.real = 1.234567891e76;
    } else {
        uint64_t magnitude = llabs(widest_whole(plan)), counted = samples - totals->invalid;
        fs_uint128 squares = (fs_uint128)counted * magnitude * magnitude;
        totals->sum.whole = widest_sum(plan, counted);
        totals->squares.whole = totals->laplacian_squares.whole = (uint32_t)squares;
        totals->squares_high = squares >> 32;
        totals->laplacian_squares_top = 16 * (squares >> 64);
    }
    totals->inverted_min_key = ~key;
    totals->max_key = key;
    totals->peak = fs_peak_code(key, window->plane.width - 1, window->plane.height - 1, window->plane.width);
    totals->border_count = samples;
    totals->spot_count = UINT32_MAX;
    for (size_t i = 0; i < FS_MAX_THRESHOLDS; i++)
        totals->above[i] = samples;
    for (size_t i = 0; i < FS_MAX_PERCENTILES; i++)
        totals->ranked_keys[i] = key;
}

static void fill_window(uint8_t *totals, const struct fs_plan *plan, const struct fs_window *window)
{
    static const struct fs_beam beam = {
        .state = FS_BEAM_UNSETTLED,
        .background = WIDEST_REAL,
        .found = {1.234567891e47, WIDEST_REAL, WIDEST_REAL, 3e-200, 1e-200, 1e-207}};
    fill_totals((struct fs_totals *)(totals + window->totals), plan, window);
    for (enum fs_array array = 0; array < FS_ARRAYS; array++) {
        struct fs_cells cells = fs_window_cells(plan, window, array);
        void *to = totals + window->arrays[array];
        if (!window->arrays[array] || array == FS_BLOCK_INVALID || array == FS_ROW_INVALID ||
            array == FS_COLUMN_INVALID)
            continue;
        if (array == FS_SPOTS)
            fill_spots(to, plan, window);
        else if (array == FS_BEAM)
            memcpy(to, &beam, sizeof beam);
        else
            fill_array(to, plan, &cells);
    }
}

static void assert_bounded_json(const char *text, size_t bytes, uint64_t bound)
{
    assert_in_range(bytes, 2, bound);
    cJSON *parsed = cJSON_ParseWithLength(text, bytes);
    assert_true(cJSON_IsObject(parsed));
    cJSON_Delete(parsed);
}

/* The line with arrays is within its own bound, and watchers get the same line as without. */
static void check_arrays(const struct fs_reply *plain, struct fs_report report,
                         const struct fs_reply_bounds *bounds, uint64_t line)
{
    line += fs_line_bound_with_arrays(bounds) - bounds->line;
    report.arrays =
        (struct fs_arrays){.buffer = malloc(bounds->arrays.bytes + 1), .text = bounds->arrays.text};
    struct fs_reply reply = {.line = malloc(line + SPARE), .brief = plain->brief};
    fs_reply_write(&reply, &report);
    assert_bounded_json(reply.line, reply.bytes, line);

    char *expected = malloc(plain->bytes), *watched = malloc(fs_reply_watched_bytes(&reply) + SPARE);
    size_t bytes = fs_reply_copy_watched(plain, expected);
    assert_int_equal(fs_reply_copy_watched(&reply, watched), bytes);
    assert_true(bytes <= fs_reply_watched_bytes(&reply) && memcmp(watched, expected, bytes) == 0);
    free(watched);
    free(expected);
    free(reply.line);
    free(report.arrays.buffer);
}

static void check_reply(const struct fs_plan *plan)
{
    bool attached = (uint64_t)plan->frame.width * plan->frame.height > MOST_INLINE_PIXELS;
    uint8_t *totals = calloc(2, plan->totals_bytes), *image = calloc(1, attached ? 1 : plan->image_bytes + 1);
    for (uint32_t channel = 0; channel < plan->channel_count; channel++)
        for (uint32_t i = 0; i < plan->window_count; i++)
            fill_window(totals, plan, &plan->channels[channel].windows[i]);

    char name[FS_MAX_NAME + 1];
    const struct fs_label label = {
        .stream = longest_name(name, 0),
        .id = "\"id\"",
        .seq = UINT64_MAX,
        .index = UINT64_MAX,
        .stamp = {.has_number = true, .has_captured = true, .number = UINT64_MAX, .captured_us = -INT64_MAX},
        .missed = UINT64_MAX,
        .revision = UINT64_MAX,
        .checked = true,
        .indexed = true};
    const struct fs_report report = {.label = label,
                                     .time_us = UINT64_MAX,
                                     .skipped_bytes = UINT64_MAX,
                                     .warning = name,
                                     .plan = plan,
                                     .totals = totals,
                                     .plan_before = plan,
                                     .totals_before = totals + plan->totals_bytes,
                                     .image = image,
                                     .out = {.buffer = attached ? 0 : -1, .offset = INT64_MAX}};
    struct fs_reply_bounds bounds = fs_reply_bounds(plan);
    uint64_t line = bounds.line + fs_label_bound(&report.label) + fs_string_bound(report.warning) +
                    (attached ? 0 : bounds.image);
    struct fs_reply reply = {.line = malloc(line + SPARE), .brief = malloc(bounds.brief + SPARE)};
    fs_reply_write(&reply, &report);
    assert_bounded_json(reply.line, reply.bytes, line);
    assert_bounded_json(reply.brief, reply.brief_bytes, bounds.brief);
    if (bounds.arrays.count)
        check_arrays(&reply, report, &bounds, line);
    free(reply.line);
    free(reply.brief);
    free(totals);
    free(image);
}

/* The first named format whose planes have this sample type. */
static struct fs_frame frame_of(enum fs_sample sample, const struct geometry *geometry)
{
    struct fs_frame frame = {0};
    for (size_t i = 0; fs_format_name(i); i++)
        if (fs_frame_init(&frame, fs_format_name(i), geometry->width, geometry->height) &&
            fs_coding_sample(frame.format.coding) == sample)
            return frame;
    fail_msg("no format has sample type %d", sample);
    return frame;
}

static void for_each_plan(uint32_t stats, void (*check)(const struct fs_plan *plan))
{
    for (enum fs_sample sample = 0; sample < FS_SAMPLE_TYPES; sample++) {
        for (size_t i = 0; i < 2 * FS_COUNT(geometries); i++) {
            struct fs_frame frame = frame_of(sample, &geometries[i / 2]);
            frame.bayer = i % 2 ? FS_BAYER_RGGB : FS_BAYER_NONE;
            choose_settings(&geometries[i / 2], stats, frame.bayer);
            struct fs_reference any = {frame.width, frame.height, .label_count = geometries[i / 2].labels};
            struct fs_error error;
            struct fs_plan *plan = fs_plan_create(
                &frame, &settings, &(struct fs_reference_finder){find_reference, &any}, &error);
            assert_non_null(plan);
            check(plan);
            free(plan);
        }
    }
}

static void replies_keep_to_their_bounds(void **state)
{
    for_each_plan(0, check_reply);
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++)
        for_each_plan(1U << id, check_reply);
    for_each_plan(ALL_STATISTICS, check_reply);
}

/* Every check fails, and every alarm is active. */
static void verdicts_and_alarms_keep_to_their_bounds(void **state)
{
    static struct fs_settings judged;
    static char line[2 * SPARE];
    char name[FS_MAX_NAME + 1];
    double figures[FS_MAX_CHECKS], health[FS_HEALTH_FIGURES];
    for (uint32_t i = 0; i < FS_HEALTH_FIGURES; i++)
        health[i] = WIDEST_REAL;
    for (uint32_t variant = 1; variant < 16; variant++) {
        struct fs_judgement judgement = {
            .settings = &judged, .figures = figures, .health = variant & 1 ? health : NULL};
        memset(judgement.check_alarms, true, sizeof judgement.check_alarms);
        memset(judgement.health_alarms, true, sizeof judgement.health_alarms);
        fs_settings_init(&judged);
        judged.health.on = variant & 1;
        judged.check_count = variant & 2 ? 1 : variant & 4 ? FS_MAX_CHECKS : !judged.health.on;
        for (uint32_t i = 0; i < judged.check_count; i++) {
            judged.loose_checks[i] = (struct fs_check){.is_alarm = variant & 8};
            longest_name(judged.loose_checks[i].name, i);
            figures[i] = NAN;
        }
        fs_settings_close(&judged);
        size_t before = stpcpy(line, "{\"seq\":0}\n") - line;
        struct fs_reply reply = {.line = line, .bytes = before};
        fs_judgement_append(&reply, &judgement);
        assert_bounded_json(line, reply.bytes, before + fs_judgement_bound(&judged));
    }
    longest_name(name, 0);
    assert_bounded_json(line, fs_write_alarm(line, name, name, false, UINT64_MAX, -DBL_MIN) - line,
                        FS_ALARM_LINE_BYTES);
}

/* A reply's bound has room to spare for its keys, which would hide one figure's small excess. */
static void check_listed_figures(const struct fs_plan *plan)
{
    const struct fs_window *window = &plan->channels[0].windows[0];
    uint8_t *totals = calloc(1, plan->totals_bytes);
    fill_window(totals, plan, window);
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++) {
        if (fs_statistics[id].shape == FS_SHAPE_IMAGE)
            continue;
        struct fs_figure figure;
        fs_figure_derive(&figure, id, &(struct fs_measured){.plan = plan, .totals = totals}, NULL);
        uint64_t bound = fs_figure_bound(&fs_statistics[id], plan, window);
        char *text = malloc(bound + SPARE);
        assert_in_range(fs_write_figure(text, &figure) - text, 1, bound);
        free(text);
    }
    free(totals);
}

static void check_widest_values(const struct fs_plan *plan)
{
    static const struct fs_value widest[] = {
        {FS_VALUE_WHOLE, .whole = UINT64_MAX},
        {FS_VALUE_NEGATIVE, .whole = UINT64_MAX},
        {FS_VALUE_FIXED, .real = -0.000123456},
        {FS_VALUE_FIXED, .real = WIDEST_REAL},
        {FS_VALUE_FIXED, .real = -99999999999999.9},
        {FS_VALUE_FIXED, .real = -DBL_MAX},
        {FS_VALUE_REAL, .real = WIDEST_REAL},
        {FS_VALUE_SAMPLE, .real = -DBL_MIN},
        {FS_VALUE_BOX, .box = {FS_MAX_SIDE, FS_MAX_SIDE, FS_MAX_SIDE, FS_MAX_SIDE}},
    };
    static char text[SPARE];
    uint8_t *no_spots = calloc(1, plan->totals_bytes);
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++) {
        const struct fs_statistic *statistic = &fs_statistics[id];
        for (size_t kind = 0; kind < FS_COUNT(widest) && statistic->derive; kind++) {
            struct fs_figure figure = {.shape = statistic->shape,
                                       .count = fs_value_count(statistic, plan, plan->channels[0].windows),
                                       .fields = statistic->fields,
                                       .measured = {.plan = plan, .totals = no_spots}};
            for (size_t i = 0; i < FS_MAX_VALUES; i++)
                figure.values[i] = widest[kind];
            assert_in_range(fs_write_figure(text, &figure) - text, 1,
                            fs_figure_bound(statistic, plan, plan->channels[0].windows));
        }
    }
    free(no_spots);
}

static void each_figure_keeps_to_its_own_bound(void **state)
{
    for_each_plan(ALL_STATISTICS, check_listed_figures);
    for_each_plan(ALL_STATISTICS, check_widest_values);
}

static void any_fraction_of_an_integer_plane_can_be_written(void **state)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {
        {2.5, "2.5"},          {-2.5, "-2.5"},          {-0.0, "0"},          {1.00004, "1"},
        {-1.00006, "-1.0001"}, {0.1234564, "0.123456"}, {-0.00004, "-4e-05"}, {1 / 3e9, "3.33333e-10"},
        {0.9999996, "1"},      {1e20, "1e+20"},         {NAN, "null"}};
    for (size_t i = 0; i < FS_COUNT(cases); i++) {
        char text[2 * FS_WRITE_SLACK];
        const struct fs_figure figure = {.values = {{FS_VALUE_FIXED, .real = cases[i].value}}};
        *fs_write_figure(text, &figure) = '\0';
        assert_string_equal(text, cases[i].text);
    }
}

static void assert_means(struct fs_listing listing, const char *expected)
{
    char text[4 * FS_WRITE_SLACK];
    const struct fs_figure figure = {.shape = FS_SHAPE_MEANS, .count = 3, .rows = 1, .listing = listing};
    *fs_write_figure(text, &figure) = '\0';
    assert_string_equal(text, expected);
}

static void of_listed_means_only_those_of_labels_keep_more_digits(void **state)
{
    const int64_t sums[] = {-1, -2, -40000};
    assert_means((struct fs_listing){FS_CELL_S64, sums, true, .samples = 30000}, "[0,-0.0001,-1.3333]");
    assert_means((struct fs_listing){FS_CELL_S64, sums, true, .counts = (uint32_t[]){30000, 0, 30000}},
                 "[-0.00003333333333,null,-1.3333]");
}

static void rows_have_what_their_shape_needs(void **state)
{
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++) {
        const struct fs_statistic *row = &fs_statistics[id];
        assert_true(row->name && row->summary && row->needs);
        assert_int_equal(row->derive != NULL, row->shape <= FS_SHAPE_SPOTS);
        assert_int_equal(row->length != NULL, row->shape == FS_SHAPE_LIST);
        assert_int_equal(row->fields[0].key != NULL,
                         row->shape == FS_SHAPE_RECORD || row->shape == FS_SHAPE_SPOTS);
        assert_true(row->shape != FS_SHAPE_MEANS || row->array == FS_ROWS || row->array == FS_COLUMNS ||
                    row->array == FS_LABEL_SUMS);
        for (const struct fs_field *field = row->fields; field < row->fields + fs_field_count(row); field++) {
            assert_true(row->brief || !(field->label || field->metric));
            assert_true(!field->metric || (field->help && (row->index_label || !row->length)));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_have_what_their_shape_needs),
        cmocka_unit_test(replies_keep_to_their_bounds),
        cmocka_unit_test(verdicts_and_alarms_keep_to_their_bounds),
        cmocka_unit_test(each_figure_keeps_to_its_own_bound),
        cmocka_unit_test(any_fraction_of_an_integer_plane_can_be_written),
        cmocka_unit_test(of_listed_means_only_those_of_labels_keep_more_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
