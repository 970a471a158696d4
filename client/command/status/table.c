#include "client/command/status/table.h"

#include "client/command/command.h"
#include "client/command/status/summary.h"
#include "client/command/status/trouble.h"

#include <stdlib.h>

enum { MOST_PADDED = 40 };

/* Widens a column for a text. A very long one just pushes its own row to the right. */
static int widen(int width, const char *text)
{
    char shown[FS_SUMMARY_BYTES];
    int columns = (int)fs_printable(shown, sizeof shown, text, MOST_PADDED);
    return FS_MAX(width, columns);
}

static int name_width(const cJSON *object, const char *heading)
{
    int width = widen(0, heading);
    for (const cJSON *member = object->child; member; member = member->next)
        width = widen(width, member->string);
    return width;
}

static void write_cell(FILE *out, const char *text, int width)
{
    char shown[FS_SUMMARY_BYTES];
    int padding = width - (int)fs_printable(shown, sizeof shown, text, sizeof shown);
    fprintf(out, "%s%*s  ", shown, FS_MAX(padding, 0), "");
}

/* `alarms_width` is 0 to leave that column out. */
static void write_stream(FILE *out, const cJSON *stream, int width, int alarms_width)
{
    char text[FS_SUMMARY_BYTES];
    const char *absence = fs_absence(stream);
    write_cell(out, stream->string, width);
    fs_summarize_names(fs_member(stream, "alarms"), text);
    if (alarms_width)
        write_cell(out, *text ? text : "-", alarms_width);
    fs_summarize_figures(fs_member(stream, "last"), text);
    fprintf(out, "%-9s %10.0f %7.0f %7.0f %7s %7s %10s  %s\n", absence ? absence : "connected",
            fs_number(stream, "frames"), fs_number(stream, "errors"), fs_number(stream, "dropped"),
            fs_label_number(fs_number(stream, "missed")).text,
            fs_label_number(fs_number(stream, "failed")).text,
            fs_label_seconds(fs_age(fs_last_time(stream))).text, text);
}

/* `channel` is NULL for luma. */
static void write_regions(FILE *out, const cJSON *plane, const char *channel)
{
    const cJSON *regions = fs_member(plane, "regions"), *region;
    int width = regions ? name_width(regions, "") : 0;
    cJSON_ArrayForEach (region, regions) {
        char figures[FS_SUMMARY_BYTES];
        fs_summarize_region(region, figures);
        fputs("  region ", out);
        write_cell(out, region->string, width);
        fprintf(out, "%s%s%s\n", channel ? channel : "", channel ? ":  " : "", figures);
    }
}

static void write_streams(FILE *out, const cJSON *streams, bool with_regions)
{
    size_t count = 0;
    struct fs_ranked *order = fs_need(calloc(cJSON_GetArraySize(streams), sizeof *order));
    int width = name_width(streams, "STREAM"), alarms_width = 0;
    for (const cJSON *stream = streams->child; stream; stream = stream->next) {
        char alarms[FS_SUMMARY_BYTES];
        fs_summarize_names(fs_member(stream, "alarms"), alarms);
        if (*alarms)
            alarms_width = widen(widen(alarms_width, "ALARMS"), alarms);
        order[count++] = fs_rank(stream);
    }
    qsort(order, count, sizeof *order, fs_compare_ranks);

    fputc('\n', out);
    write_cell(out, "STREAM", width);
    if (alarms_width)
        write_cell(out, "ALARMS", alarms_width);
    fprintf(out, "%-9s %10s %7s %7s %7s %7s %10s  %s\n", "STATE", "FRAMES", "ERRORS", "DROPPED", "MISSED",
            "FAILED", "AGE", "LAST FRAME");
    for (size_t i = 0; i < count; i++) {
        write_stream(out, order[i].entry, width, alarms_width);
        const cJSON *last = with_regions ? fs_member(order[i].entry, "last") : NULL, *channel;
        write_regions(out, last, NULL);
        cJSON_ArrayForEach (channel, fs_member(last, "channels"))
            write_regions(out, channel, channel->string);
    }
    free(order);
}

static void write_references(FILE *out, const cJSON *references)
{
    int width = name_width(references, "REFERENCE");
    fprintf(out, "\n%-*s  %6s %6s %10s\n", width, "REFERENCE", "WIDTH", "HEIGHT", "FRAMES");
    for (const cJSON *reference = references->child; reference; reference = reference->next) {
        write_cell(out, reference->string, width);
        fprintf(out, "%6.0f %6.0f %10.0f\n", fs_number(reference, "width"), fs_number(reference, "height"),
                fs_number(reference, "frames"));
    }
}

void fs_write_table(FILE *out, const cJSON *status, bool filtered)
{
    char lines[FS_SUMMARY_LINES][FS_SUMMARY_BYTES];
    fs_summarize_daemon(status, lines);
    fprintf(out, "%s\n%s\n%s\n", lines[0], lines[1], lines[2]);
    const cJSON *streams = fs_member(status, "streams"), *references = fs_member(status, "references");
    if (cJSON_GetArraySize(streams))
        write_streams(out, streams, filtered);
    else if (filtered)
        fputs("\nNo stream matches.\n", out);
    if (cJSON_GetArraySize(references))
        write_references(out, references);
}
