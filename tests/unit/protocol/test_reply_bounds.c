/* Writes every statistic in the table at its widest, and holds the text to the bounds that size its buffer.
 */
#include "protocol/replies/figure_json.h"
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
    uint32_t width, height, block, bins, regions;
} geometries[] = {
    {1, 1, 1, 1, FS_MAX_REGIONS},  {3, 1, 1, 9, 1},     {1, 3, FS_MAX_SIDE, 9, 0},
    {14, 6, 1, 3, FS_MAX_REGIONS}, {7, 7, 2, 65536, 0}, {FS_MAX_SIDE, FS_MAX_SIDE, FS_MAX_SIDE, 2, 0},
    {9000, 4200, 4200, 2, 1},
};

static struct fs_settings settings;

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
    settings.region_count = geometry->regions;
    for (uint32_t i = 0; i < settings.region_count; i++) {
        longest_name(settings.regions[i].name, i);
        settings.regions[i].outline.bounds = (struct fs_rectangle){i % 2, 0, INT32_MAX, INT32_MAX};
    }
}

/* Just under the largest sum, so that a mean has all its decimals. */
static void fill_array(void *to, const struct fs_cells *cells, uint64_t largest)
{
    uint64_t whole = cells->summed ? cells->samples * largest - cells->samples / 3 : cells->samples;
    for (size_t i = 0; i < (size_t)cells->count * cells->rows; i++) {
        if (cells->cell == FS_CELL_F64)
            ((double *)to)[i] = cells->need == FS_NEED_WEIGHTS ? -WIDEST_REAL * (double)(i + 1) : WIDEST_REAL;
        else if (cells->cell == FS_CELL_U64)
            ((uint64_t *)to)[i] = whole;
        else
            ((uint32_t *)to)[i] = whole;
    }
}

static void fill_window(uint8_t *frame_totals, const struct fs_plan *plan, const struct fs_window *window)
{
    bool floats = fs_sample_is_float(plan->sample);
    uint64_t samples = (uint64_t)window->plane.width * window->plane.height;
    uint64_t largest = ((uint64_t)1 << 8 * fs_sample_bytes(plan->sample)) - 1;
    uint32_t key = floats ? fs_float_key(WIDEST_FLOAT) : largest;
    struct fs_totals *totals = (struct fs_totals *)(frame_totals + window->totals);
    if (floats) {
        totals->invalid = totals->laplacian_count = samples / 2;
        totals->sum.real = WIDEST_REAL;
        totals->squares.real = totals->laplacian_squares.real = 1.234567891e76;
    } else {
        totals->sum.whole = samples * largest / 3;
        totals->squares.whole = totals->sum.whole * largest;
        totals->laplacian_squares_high = 16 * (totals->squares.whole >> 32);
    }
    totals->inverted_min_key = ~key;
    totals->max_key = key;
    for (size_t i = 0; i < FS_MAX_THRESHOLDS; i++)
        totals->above[i] = samples;
    for (size_t i = 0; i < FS_MAX_PERCENTILES; i++)
        totals->ranked_keys[i] = key;
    for (enum fs_array array = 0; array <= FS_BINS; array++) {
        struct fs_cells cells = fs_window_cells(plan, window, array);
        if (window->arrays[array])
            fill_array(frame_totals + window->arrays[array], &cells, largest);
    }
}

static void assert_bounded_json(const char *text, size_t bytes, uint64_t bound)
{
    assert_in_range(bytes, 2, bound);
    cJSON *parsed = cJSON_ParseWithLength(text, bytes);
    assert_true(cJSON_IsObject(parsed));
    cJSON_Delete(parsed);
}

static void check_reply(const struct fs_plan *plan)
{
    bool attached = (uint64_t)plan->frame.width * plan->frame.height > MOST_INLINE_PIXELS;
    uint8_t *totals = calloc(2, plan->totals_bytes), *image = calloc(1, attached ? 1 : plan->image_bytes + 1);
    for (uint32_t channel = 0; channel < plan->channel_count; channel++)
        for (uint32_t i = 0; i < plan->window_count; i++)
            fill_window(totals, plan, &plan->channels[channel].windows[i]);

    char name[FS_MAX_NAME + 1];
    const struct fs_report report = {.label = {longest_name(name, 0), "\"id\"", UINT64_MAX, UINT64_MAX, true},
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
            struct fs_error error;
            struct fs_plan *plan = fs_plan_create(&frame, &settings, NULL, &error);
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
        {FS_VALUE_FIXED, .real = -99999999999999.9},
        {FS_VALUE_FIXED, .real = -DBL_MAX},
        {FS_VALUE_REAL, .real = WIDEST_REAL},
        {FS_VALUE_SAMPLE, .real = -DBL_MIN},
        {FS_VALUE_BOX, .box = {FS_MAX_SIDE, FS_MAX_SIDE, FS_MAX_SIDE, FS_MAX_SIDE}},
    };
    static char text[SPARE];
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++) {
        const struct fs_statistic *statistic = &fs_statistics[id];
        for (size_t kind = 0; kind < FS_COUNT(widest) && statistic->derive; kind++) {
            struct fs_figure figure = {.shape = statistic->shape,
                                       .count = fs_value_count(statistic, plan, plan->channels[0].windows),
                                       .fields = statistic->fields};
            for (size_t i = 0; i < FS_MAX_VALUES; i++)
                figure.values[i] = widest[kind];
            assert_in_range(fs_write_figure(text, &figure) - text, 1,
                            fs_figure_bound(statistic, plan, plan->channels[0].windows));
        }
    }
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
    } cases[] = {{2.5, "2.5"},          {-2.5, "-2.5"},  {-0.00004, "0"},
                 {-0.00006, "-0.0001"}, {1e20, "1e+20"}, {NAN, "null"}};
    for (size_t i = 0; i < FS_COUNT(cases); i++) {
        char text[2 * FS_WRITE_SLACK];
        const struct fs_figure figure = {.values = {{FS_VALUE_FIXED, .real = cases[i].value}}};
        *fs_write_figure(text, &figure) = '\0';
        assert_string_equal(text, cases[i].text);
    }
}

static void rows_have_what_their_shape_needs(void **state)
{
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++) {
        const struct fs_statistic *row = &fs_statistics[id];
        assert_true(row->name && row->summary && row->needs);
        assert_int_equal(row->derive != NULL, row->shape <= FS_SHAPE_RECORD);
        assert_int_equal(row->length != NULL, row->shape == FS_SHAPE_LIST);
        assert_int_equal(row->fields[0].key != NULL, row->shape == FS_SHAPE_RECORD);
        assert_true(row->shape != FS_SHAPE_MEANS || row->array == FS_ROWS || row->array == FS_COLUMNS);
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
        cmocka_unit_test(each_figure_keeps_to_its_own_bound),
        cmocka_unit_test(any_fraction_of_an_integer_plane_can_be_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
