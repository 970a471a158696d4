#include "client/command/top/streams.h"

#include "client/command/status/request.h"
#include "client/command/status/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_names(const void *left, const void *right)
{
    return strverscmp(((const struct fs_top_stream *)left)->name,
                      ((const struct fs_top_stream *)right)->name);
}

/* The largest figure comes first, and an unknown one last. */
static int compare_figures(double a, double b)
{
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a < b) - (a > b);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct fs_top_stream *a = left, *b = right;
    const struct fs_top_streams *streams = context;
    int order = streams->order == FS_TOP_STREAM ? compare_names(a, b)
                : streams->order >= FS_TOP_RATE
                    ? compare_figures(a->figures[streams->order], b->figures[streams->order])
                    : 0;
    order = order ? order : fs_compare_ranks(&a->rank, &b->rank);
    return streams->reversed ? -order : order;
}

static bool matches(const struct fs_top_stream *stream, const char *search)
{
    const cJSON *alarm;
    cJSON_ArrayForEach (alarm, fs_member(stream->rank.entry, "alarms"))
        if (strcasestr(alarm->valuestring, search))
            return true;
    return strcasestr(stream->name, search);
}

static void list_rows(struct fs_top_streams *streams)
{
    free(streams->rows);
    streams->rows = fs_need(calloc(streams->count + 1, sizeof *streams->rows));
    streams->row_count = streams->chosen = 0;
    for (size_t i = 0; i < streams->count; i++)
        if (matches(&streams->all[i], streams->search))
            streams->rows[streams->row_count++] = streams->all[i];
    qsort_r(streams->rows, streams->row_count, sizeof *streams->rows, compare_rows, streams);
    for (size_t i = 0; streams->followed && i < streams->row_count; i++)
        if (strcmp(streams->rows[i].name, streams->followed) == 0)
            streams->chosen = i;
}

void fs_top_streams_arrange(struct fs_top_streams *streams)
{
    free(streams->followed);
    streams->followed = NULL;
    list_rows(streams);
}

void fs_top_streams_move(struct fs_top_streams *streams, long rows)
{
    if (!streams->row_count)
        return;
    streams->chosen = FS_MIN((size_t)FS_MAX((long)streams->chosen + rows, 0), streams->row_count - 1);
    free(streams->followed);
    streams->followed = fs_need(strdup(streams->rows[streams->chosen].name));
}

const struct fs_top_stream *fs_top_chosen(const struct fs_top_streams *streams)
{
    return streams->row_count ? &streams->rows[streams->chosen] : NULL;
}

/* `last` is the refresh before, `seconds` ago. */
static struct fs_top_stream read_stream(const cJSON *entry, const struct fs_top_streams *last, double seconds)
{
    struct fs_top_stream stream = {.rank = fs_rank(entry),
                                   .name = entry->string,
                                   .absence = fs_absence(entry),
                                   .figures = {[FS_TOP_FRAMES] = fs_number(entry, "frames"),
                                               [FS_TOP_ERRORS] = fs_number(entry, "errors"),
                                               [FS_TOP_DROPPED] = fs_number(entry, "dropped"),
                                               [FS_TOP_MISSED] = fs_number(entry, "missed"),
                                               [FS_TOP_FAILED] = fs_number(entry, "failed"),
                                               [FS_TOP_AGE] = fs_age(fs_last_time(entry))}};
    const struct fs_top_stream *old =
        last->count ? bsearch(&stream, last->all, last->count, sizeof stream, compare_names) : NULL;
    double frames = old ? stream.figures[FS_TOP_FRAMES] - old->figures[FS_TOP_FRAMES] : NAN;
    stream.figures[FS_TOP_RATE] = frames < 0 ? NAN : round(frames / seconds * 10) / 10;
    return stream;
}

static void adopt(struct fs_top_streams *streams, cJSON *status)
{
    const struct fs_top_streams last = *streams;
    const cJSON *entries = fs_member(status, "streams"), *entry;
    streams->status = status;
    streams->refreshed = fs_now();
    streams->all = fs_need(calloc(cJSON_GetArraySize(entries) + 1, sizeof *streams->all));
    streams->count = 0;
    cJSON_ArrayForEach (entry, entries)
        streams->all[streams->count++] = read_stream(entry, &last, streams->refreshed - last.refreshed);
    qsort(streams->all, streams->count, sizeof *streams->all, compare_names);
    list_rows(streams);
    free(last.all);
    cJSON_Delete(last.status);
}

void fs_top_streams_refresh(struct fs_top_streams *streams)
{
    if (streams->error) {
        framestat_close(streams->client);
        streams->error = framestat_connect(&streams->client, streams->socket);
    }
    if (streams->error)
        return;
    framestat_set_timeout(streams->client, FS_TOP_PATIENCE_MS);
    streams->error = fs_ask_status(streams->client, streams->pattern);
    if (!streams->error)
        adopt(streams, fs_need(cJSON_Parse(framestat_answer(streams->client))));
}

void fs_top_streams_destroy(struct fs_top_streams *streams)
{
    free(streams->all);
    free(streams->rows);
    free(streams->followed);
    cJSON_Delete(streams->status);
    framestat_close(streams->client);
}
