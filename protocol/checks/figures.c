#include "protocol/checks/figures.h"

#include "protocol/replies/figure_json.h"
#include "protocol/replies/judgement.h"
#include "protocol/requests/path.h"
#include "stats/history.h"

#include <math.h>
#include <stdlib.h>

#define NO_WINDOW UINT32_MAX

struct step {
    uint32_t check;
    uint32_t channel, window;
    struct fs_figure_place place;
};

/* Steps that share a statistic of a window are neighbours. */
struct fs_check_plan {
    uint32_t count;
    struct step steps[];
};

static void find_window(const struct fs_plan *plan, struct step *step)
{
    const struct fs_settings *settings = plan->settings;
    const struct fs_figure_place *place = &step->place;
    step->window = NO_WINDOW;
    if (settings->each_channel != (place->channel != NULL))
        return;
    while (place->channel && strcmp(plan->channels[step->channel].name, place->channel) != 0)
        if (++step->channel == plan->channel_count)
            return;
    if (!place->region)
        step->window = 0;
    for (uint32_t i = 0; place->region && i < settings->region_count; i++)
        if (strcmp(settings->regions[i].name, place->region) == 0 &&
            !fs_plane_empty(&plan->channels[step->channel].windows[i + 1].plane))
            step->window = i + 1;
}

static uint64_t statistic_of(const struct step *step)
{
    return (uint64_t)step->window << 32 | step->channel << 16 | step->place.key;
}

static int compare_steps(const void *a, const void *b)
{
    return (statistic_of(a) > statistic_of(b)) - (statistic_of(a) < statistic_of(b));
}

size_t fs_check_plan_bytes(uint32_t check_count)
{
    return sizeof(struct fs_check_plan) + check_count * sizeof(struct step);
}

struct fs_check_plan *fs_check_plan_create(const struct fs_plan *plan)
{
    struct fs_check_plan *checks = calloc(1, fs_check_plan_bytes(plan->settings->check_count));
    if (!checks)
        return NULL;
    checks->count = plan->settings->check_count;
    for (uint32_t i = 0; i < checks->count; i++) {
        struct step *step = &checks->steps[i];
        struct fs_error never; /* the path was followed when it was set */
        step->check = i;
        fs_path_follow(&fs_settings_checks(plan->settings)[i].figure, &step->place, &never);
        find_window(plan, step);
    }
    qsort(checks->steps, checks->count, sizeof *checks->steps, compare_steps);
    return checks;
}

static double derived_number(struct fs_value value, const struct fs_figure_place *place)
{
    if (value.kind != FS_VALUE_BOX)
        return fs_value_as_printed(value, NULL);
    return (double[]){value.box.x, value.box.y, value.box.width, value.box.height}[place->corner];
}

static double pick(const struct fs_figure *figure, const struct fs_figure_place *place)
{
    const struct fs_statistic *statistic = &fs_statistics[place->key];
    if (place->is_spot) {
        struct fs_value values[FS_SPOT_FIELDS];
        if (figure->shape != FS_SHAPE_SPOTS || place->row >= fs_spots_listed(&figure->measured))
            return NAN;
        fs_spot_derive(&figure->measured, place->row, values);
        return derived_number(values[place->index], place);
    }
    if (place->row >= figure->rows || place->index >= figure->count ||
        (statistic->shape == FS_SHAPE_LIST && place->indexed != (figure->shape == FS_SHAPE_LIST)))
        return NAN;
    if (statistic->derive)
        return derived_number(figure->values[place->index], place);
    size_t cell = (size_t)place->row * figure->count + place->index;
    return fs_value_as_printed(fs_listing_value(&figure->listing, cell), &figure->listing);
}

static double window_number(const struct fs_measured *now, enum fs_line_key key)
{
    const struct fs_plane *plane = &fs_measured_window(now)->plane;
    if (key == FS_LINE_INVALID)
        return now->plan->reports_invalid ? (double)fs_measured_totals(now)->invalid : 0;
    return key == FS_LINE_WIDTH ? plane->width : plane->height;
}

static double filtered_side(const struct fs_plan *plan, uint32_t index)
{
    const struct fs_plane *plane = &plan->channels[0].windows[0].plane;
    if (plan->settings->each_channel ||
        (plane->width == plan->frame.width && plane->height == plan->frame.height))
        return NAN;
    return index ? plane->height : plane->width;
}

static double present_if(bool present, double number)
{
    return present ? number : NAN;
}

static double own_number(const struct fs_report *report, const struct fs_figure_place *place)
{
    const struct fs_label *label = &report->label;
    const struct fs_plan *plan = report->plan;
    switch (place->key) {
    case FS_LINE_SEQ:
        return (double)label->seq;
    case FS_LINE_ID:
        return present_if(*label->id && *label->id != '"', strtod(label->id, NULL));
    case FS_LINE_INDEX:
        return present_if(label->indexed, (double)label->index);
    case FS_LINE_NUMBER:
        return present_if(label->stamp.has_number, (double)label->stamp.number);
    case FS_LINE_MISSED:
        return (double)label->missed;
    case FS_LINE_CAPTURED:
        return present_if(label->stamp.has_captured, (double)label->stamp.captured_us / 1e6);
    case FS_LINE_REVISION:
        return present_if(label->revision, (double)label->revision);
    case FS_LINE_TIME:
        return (double)report->time_us / 1e6;
    case FS_LINE_WIDTH:
        return plan->frame.width;
    case FS_LINE_HEIGHT:
        return plan->frame.height;
    case FS_LINE_SKIPPED_BYTES:
        return present_if(report->skipped_bytes, (double)report->skipped_bytes);
    case FS_LINE_FILTERED:
        return filtered_side(plan, place->index);
    case FS_LINE_INVALID:
        return plan->settings->each_channel
                   ? 0
                   : window_number(&(struct fs_measured){plan, report->totals, 0, 0}, FS_LINE_INVALID);
    default:
        return NAN;
    }
}

void fs_checks_read(const struct fs_check_plan *checks, const struct fs_report *report, double *figures)
{
    struct fs_figure figure;
    const struct step *derived = NULL; /* for which `figure` was made */
    for (const struct step *step = checks->steps; step < checks->steps + checks->count; step++) {
        const struct fs_figure_place *place = &step->place;
        const struct fs_measured now = {report->plan, report->totals, step->channel, step->window};
        enum fs_statistic_id id = (enum fs_statistic_id)place->key;
        bool is_statistic = place->key <= FS_LINE_LAST_STATISTIC;
        if (!is_statistic && !place->channel && !place->region) {
            figures[step->check] = own_number(report, place);
        } else if (step->window == NO_WINDOW ||
                   (is_statistic && !fs_window_asks_for(fs_measured_window(&now), id))) {
            figures[step->check] = NAN;
        } else if (!is_statistic) {
            figures[step->check] = window_number(&now, place->key);
        } else {
            if (!derived || statistic_of(step) != statistic_of(derived)) {
                derived = step;
                struct fs_measured before = {.plan = report->plan_before, .totals = report->totals_before};
                fs_figure_derive(&figure, id, &now,
                                 before.plan && fs_history_find(&now, &before) ? &before : NULL);
            }
            figures[step->check] = pick(&figure, place);
        }
    }
}

void fs_checks_read_health(const struct fs_check_plan *checks, const double *health, double *figures)
{
    for (const struct step *step = checks->steps; step < checks->steps + checks->count; step++)
        if (step->place.key == FS_LINE_HEALTH)
            figures[step->check] = fs_value_as_printed(fs_health_value(health[step->place.index]), NULL);
}
