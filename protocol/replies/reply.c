#include "protocol/replies/reply.h"

#include "protocol/replies/figure_json.h"
#include "protocol/replies/text.h"
#include "stats/history.h"

#include <stdlib.h>

#define LABEL_TEXT 140 /* an error line's keys, code, seq and index */
#define STAMP_TEXT 96  /* number, missed and captured */
#define TUNED_TEXT 48  /* revision, and an error line's `pass` */
#define PAST_SCALE                                                                                           \
    "some words are above the format's full scale, and were measured as they are. If the samples are "       \
    "aligned to "                                                                                            \
    "the top of their words, name a 16-bit format, such as gray16; if they are deeper or in the other byte " \
    "order, name that format; if such words are meant, raise full_scale"

#define FRAME_TEXT 140 /* a reply's own keys, time, sizes and skipped_bytes */
#define WINDOW_TEXT 80 /* a window's size, `invalid` and brackets */

struct writer {
    const struct fs_report *report;
    struct fs_reply *reply;
    char *at;
    char *brief;
    struct fs_arrays arrays;
};

/* Members are written with a comma before each, but for an object's first. */
static char *write_key(char *at, const char *key)
{
    if (at[-1] != '{')
        *at++ = ',';
    return stpcpy(fs_write_string(at, key), ":");
}

static char *write_number(char *at, const char *key, uint64_t value)
{
    return fs_write_whole(write_key(at, key), value);
}

static char *open_object(char *at, const char *key)
{
    return stpcpy(write_key(at, key), "{");
}

static char *write_size(char *at, uint32_t width, uint32_t height)
{
    return write_number(write_number(at, "width", width), "height", height);
}

static char *write_stamp(char *at, const struct fs_stamp *stamp, uint64_t missed)
{
    if (stamp->has_number)
        at = write_number(at, "number", stamp->number);
    if (missed)
        at = write_number(at, "missed", missed);
    if (stamp->has_captured)
        at = fs_write_time(stpcpy(write_key(at, "captured"), stamp->captured_us < 0 ? "-" : ""),
                           llabs(stamp->captured_us));
    return at;
}

static char *write_label(char *at, const struct fs_label *label)
{
    at = fs_write_string(write_key(at, "stream"), label->stream);
    at = write_number(at, "seq", label->seq);
    if (*label->id)
        at = stpcpy(write_key(at, "id"), label->id);
    if (label->indexed)
        at = write_number(at, "index", label->index);
    at = write_stamp(at, &label->stamp, label->missed);
    return label->revision ? write_number(at, "revision", label->revision) : at;
}

/* Copies the member that starts at `member`, with its comma, to the brief. */
static void keep_brief(struct writer *writer, const char *member)
{
    member += writer->brief[-1] == '{';
    writer->brief = mempcpy(writer->brief, member, writer->at - member);
}

static void write_statistics(struct writer *writer, uint32_t channel, uint32_t window)
{
    const struct fs_report *report = writer->report;
    struct fs_measured now = {report->plan, report->totals, channel, window};
    struct fs_measured before = {.plan = report->plan_before, .totals = report->totals_before};
    bool comparable = before.plan && fs_history_find(&now, &before);

    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++) {
        const struct fs_statistic *statistic = &fs_statistics[id];
        if (!fs_window_asks_for(fs_measured_window(&now), id) || statistic->shape == FS_SHAPE_IMAGE)
            continue;
        struct fs_figure figure;
        fs_figure_derive(&figure, id, &now, comparable ? &before : NULL);
        const char *member = writer->at;
        char *at = write_key(writer->at, statistic->name);
        writer->at = writer->arrays.buffer && fs_statistic_is_array(statistic)
                         ? fs_write_array(at, &figure, &writer->arrays)
                         : fs_write_figure(at, &figure);
        if (statistic->brief && figure.shape == FS_SHAPE_SPOTS) {
            figure.shape = FS_SHAPE_RECORD; /* without the list */
            writer->brief = fs_write_figure(write_key(writer->brief, statistic->name), &figure);
        } else if (statistic->brief) {
            keep_brief(writer, member);
        }
    }
    if (report->plan->reports_invalid) {
        const char *member = writer->at;
        writer->at = write_number(writer->at, "invalid", fs_measured_totals(&now)->invalid);
        keep_brief(writer, member);
    }
}

static void write_image(struct writer *writer, const struct fs_channel *channel)
{
    const struct fs_report *report = writer->report;
    struct fs_reply *reply = writer->reply;
    uint64_t bytes = fs_plane_tight_bytes(&channel->windows[0].plane);

    char *at = fs_write_string(write_key(open_object(writer->at, "image"), "format"),
                               fs_samples[report->plan->sample].image_format);
    if (report->out.buffer >= 0) {
        at = write_number(write_number(at, "offset", report->out.offset + channel->image), "size", bytes);
    } else {
        at = fs_write_base64(stpcpy(write_key(at, "data"), "\""), report->image + channel->image, bytes);
        *at++ = '"';
    }
    *at++ = '}';
    reply->images[reply->image_count].start = writer->at - reply->line;
    reply->images[reply->image_count++].end = at - reply->line;
    writer->at = at;
}

static void write_regions(struct writer *writer, uint32_t channel)
{
    const struct fs_plan *plan = writer->report->plan;
    writer->at = open_object(writer->at, "regions");
    writer->brief = open_object(writer->brief, "regions");
    for (uint32_t window = 1; window < plan->window_count; window++) {
        const struct fs_plane *plane = &plan->channels[channel].windows[window].plane;
        const char *member = writer->at;
        writer->at = stpcpy(write_key(writer->at, plan->settings->regions[window - 1].name),
                            fs_plane_empty(plane) ? "null" : "{");
        writer->brief = mempcpy(writer->brief, member, writer->at - member);
        if (fs_plane_empty(plane))
            continue;
        writer->at = write_size(writer->at, plane->width, plane->height);
        write_statistics(writer, channel, window);
        *writer->at++ = *writer->brief++ = '}';
    }
    *writer->at++ = *writer->brief++ = '}';
}

static void write_plane(struct writer *writer, uint32_t channel)
{
    const struct fs_plan *plan = writer->report->plan;
    write_statistics(writer, channel, 0);
    if (plan->needs & FS_NEED_IMAGE)
        write_image(writer, &plan->channels[channel]);
    if (plan->window_count > 1)
        write_regions(writer, channel);
}

static void write_luma(struct writer *writer)
{
    const struct fs_plan *plan = writer->report->plan;
    const struct fs_plane *plane = &plan->channels[0].windows[0].plane;
    if (plane->width != plan->frame.width || plane->height != plan->frame.height) {
        char *at = fs_write_whole(stpcpy(write_key(writer->at, "filtered"), "["), plane->width);
        writer->at = stpcpy(fs_write_whole(stpcpy(at, ","), plane->height), "]");
    }
    write_plane(writer, 0);
}

static void write_channels(struct writer *writer)
{
    const struct fs_plan *plan = writer->report->plan;
    writer->at = open_object(writer->at, "channels");
    writer->brief = open_object(writer->brief, "channels");
    for (uint32_t i = 0; i < plan->channel_count; i++) {
        const struct fs_channel *channel = &plan->channels[i];
        const struct fs_plane *plane = &channel->windows[0].plane;
        writer->at = write_size(open_object(writer->at, channel->name), plane->width, plane->height);
        writer->brief = open_object(writer->brief, channel->name);
        write_plane(writer, i);
        *writer->at++ = *writer->brief++ = '}';
    }
    *writer->at++ = *writer->brief++ = '}';
}

static char *write_warnings(char *at, const struct fs_report *report)
{
    bool past_scale = fs_plan_found_excess(report->plan, report->totals);
    if (!report->warning && !past_scale)
        return at;
    at = fs_write_string(write_key(at, "warning"), report->warning ? report->warning : "");
    if (!past_scale)
        return at;
    /* This goes before the closing quote. */
    return stpcpy(stpcpy(at - 1, report->warning ? "; " : ""), PAST_SCALE "\"");
}

void fs_reply_write(struct fs_reply *reply, const struct fs_report *report)
{
    char *at = write_label(stpcpy(reply->line, "{\"type\":\"frame\""), &report->label);
    at = fs_write_time(write_key(at, "time"), report->time_us);
    at = write_size(at, report->plan->frame.width, report->plan->frame.height);
    at = write_warnings(at, report);
    if (report->skipped_bytes)
        at = write_number(at, "skipped_bytes", report->skipped_bytes);

    struct writer writer = {.report = report,
                            .reply = reply,
                            .at = at,
                            .brief = stpcpy(reply->brief, "{"),
                            .arrays = report->arrays};
    reply->with_arrays = report->arrays.buffer ? report : NULL;
    reply->image_count = 0;
    if (report->plan->settings->each_channel)
        write_channels(&writer);
    else
        write_luma(&writer);
    reply->bytes = stpcpy(writer.at, "}\n") - reply->line;
    reply->brief_bytes = stpcpy(writer.brief, "}") - reply->brief;
}

void fs_reply_write_error(struct fs_reply *reply, const struct fs_label *label, const struct fs_error *error)
{
    char *at = stpcpy(reply->line, "{\"type\":\"error\"");
    at = fs_write_string(write_key(at, "code"), fs_code_name(error->code));
    at = fs_write_string(write_key(at, "message"), error->message);
    at = stpcpy(write_key(at, "fatal"), error->fatal ? "true" : "false");
    if (label)
        at = stpcpy(write_label(at, label), label->checked ? ",\"pass\":false" : "");
    reply->bytes = stpcpy(at, "}\n") - reply->line;
    reply->brief_bytes = reply->image_count = 0;
    reply->with_arrays = NULL;
}

size_t fs_label_bound(const struct fs_label *label)
{
    if (!label)
        return LABEL_TEXT;
    bool stamped = label->stamp.has_number || label->stamp.has_captured;
    return LABEL_TEXT + fs_string_bound(label->stream) + strlen(label->id) + (stamped ? STAMP_TEXT : 0) +
           (label->revision || label->checked ? TUNED_TEXT : 0);
}

static void add_window_bounds(const struct fs_plan *plan, const struct fs_channel *channel, uint32_t window,
                              struct fs_reply_bounds *bounds)
{
    uint64_t text = WINDOW_TEXT + (window ? fs_string_bound(plan->settings->regions[window - 1].name) : 0);
    bounds->line += text;
    bounds->brief += text;
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++) {
        const struct fs_statistic *statistic = &fs_statistics[id];
        if (!fs_window_asks_for(&channel->windows[window], id))
            continue;
        uint64_t member = fs_string_bound(statistic->name) + 2 +
                          fs_figure_bound(statistic, plan, &channel->windows[window]);
        bounds->line += member;
        member -= statistic->shape == FS_SHAPE_SPOTS ? fs_spot_list_bound(&channel->windows[window]) : 0;
        bounds->brief += statistic->brief ? member : 0;
    }
}

struct fs_reply_bounds fs_reply_bounds(const struct fs_plan *plan)
{
    struct fs_reply_bounds bounds = {.line = FRAME_TEXT, .arrays = fs_array_sizes(plan)};
    bounds.line += plan->excess_bits ? sizeof ",\"warning\":\"; " PAST_SCALE : 0;
    for (uint32_t i = 0; i < plan->channel_count; i++) {
        const struct fs_channel *channel = &plan->channels[i];
        for (uint32_t window = 0; window < plan->window_count; window++)
            add_window_bounds(plan, channel, window, &bounds);
        if (plan->needs & FS_NEED_IMAGE)
            bounds.image += fs_ceil_div(fs_plane_tight_bytes(&channel->windows[0].plane), 3) * 4;
    }
    return bounds;
}

size_t fs_reply_watched_bytes(const struct fs_reply *reply)
{
    size_t bytes = reply->bytes + (reply->with_arrays ? reply->with_arrays->arrays.text : 0);
    for (uint32_t i = 0; i < reply->image_count; i++)
        bytes -= reply->images[i].end - reply->images[i].start;
    return bytes;
}

size_t fs_reply_copy_watched(const struct fs_reply *reply, char *to)
{
    const struct fs_report *report = reply->with_arrays;
    struct fs_array_walk walk = {0};
    if (report)
        walk.window = (struct fs_measured){.plan = report->plan, .totals = report->totals};
    char *at = to;
    for (uint32_t i = 0; i <= reply->image_count; i++) {
        size_t from = i ? reply->images[i - 1].end : 0;
        size_t bytes = (i < reply->image_count ? reply->images[i].start : reply->bytes) - from;
        at = report ? fs_spell_out_arrays(at, reply->line + from, bytes, &walk)
                    : mempcpy(at, reply->line + from, bytes);
    }
    return at - to;
}
