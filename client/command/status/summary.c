#include "client/command/status/summary.h"

#include "client/command/command.h"
#include "stats/statistics.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

void fs_summarize_daemon(const cJSON *status, char lines[FS_SUMMARY_LINES][FS_SUMMARY_BYTES])
{
    const cJSON *latency = fs_member(status, "latency_us");
    const char *device = fs_string(status, "device");
    char title[FS_SUMMARY_BYTES];
    snprintf(title, sizeof title, "framestatd %s, back end %s%s%s, up %s", fs_string(status, "version"),
             fs_string(status, "backend"), *device ? " on " : "", device,
             fs_label_seconds(fs_number(status, "uptime")).text);
    fs_printable(lines[0], FS_SUMMARY_BYTES, title, FS_SUMMARY_BYTES);
    snprintf(lines[1], FS_SUMMARY_BYTES, "frames %s  errors %s  dropped %s  latency p50 %s, p99 %s",
             fs_label_number(fs_number(status, "frames")).text,
             fs_label_number(fs_number(status, "errors")).text,
             fs_label_number(fs_number(status, "dropped")).text,
             fs_label_seconds(fs_number(latency, "p50") / 1e6).text,
             fs_label_seconds(fs_number(latency, "p99") / 1e6).text);
    snprintf(lines[2], FS_SUMMARY_BYTES, "connections %s  pending %s  memory %s",
             fs_label_number(fs_number(status, "connections")).text,
             fs_label_number(fs_number(status, "pending")).text,
             fs_label_bytes(fs_number(status, "memory_bytes")).text);
}

static void append(char line[FS_SUMMARY_BYTES], const char *name, const char *value)
{
    size_t used = strlen(line);
    snprintf(line + used, FS_SUMMARY_BYTES - used, "%s%s%s", used && *name ? "  " : "", name, value);
}

void fs_summarize_references(const cJSON *status, char line[FS_SUMMARY_BYTES])
{
    line[0] = '\0';
    const cJSON *reference;
    cJSON_ArrayForEach (reference, fs_member(status, "references")) {
        append(line, "", *line ? ", " : "references ");
        append(line, "", reference->string);
    }
}

void fs_summarize_names(const cJSON *names, char line[FS_SUMMARY_BYTES])
{
    line[0] = '\0';
    const cJSON *name;
    cJSON_ArrayForEach (name, names) {
        append(line, "", name == names->child ? "" : ", ");
        append(line, "", name->valuestring);
    }
}

static void append_figure(char line[FS_SUMMARY_BYTES], const char *name, double value)
{
    if (isnan(value))
        return;
    append(line, name, " ");
    append(line, "", fs_label_number(value).text);
}

static void append_statistic(char line[FS_SUMMARY_BYTES], const struct fs_statistic *statistic,
                             const cJSON *plane)
{
    const cJSON *figure = fs_member(plane, statistic->name), *entry;
    for (uint32_t i = 0; i < fs_field_count(statistic); i++) {
        const struct fs_field *field = &statistic->fields[i];
        if (!field->label)
            continue;
        if (field->key) {
            append_figure(line, field->label, fs_number(figure, field->key));
            continue;
        }
        append_figure(line, field->label, fs_number(plane, statistic->name));
        cJSON_ArrayForEach (entry, figure)
            append_figure(line, field->label, cJSON_GetNumberValue(entry));
    }
}

/* Records come last. */
static void append_figures(char line[FS_SUMMARY_BYTES], const cJSON *plane)
{
    for (size_t i = 0; i < FS_STATISTICS; i++)
        if (fs_statistics[i].shape != FS_SHAPE_RECORD)
            append_statistic(line, &fs_statistics[i], plane);
    append_figure(line, "invalid", fs_number(plane, "invalid"));
    for (size_t i = 0; i < FS_STATISTICS; i++)
        if (fs_statistics[i].shape == FS_SHAPE_RECORD)
            append_statistic(line, &fs_statistics[i], plane);
}

void fs_summarize_figures(const cJSON *frame, char line[FS_SUMMARY_BYTES])
{
    line[0] = '\0';
    append_figures(line, frame);
    const cJSON *channel;
    cJSON_ArrayForEach (channel, fs_member(frame, "channels")) {
        append(line, channel->string, ":");
        append_figures(line, channel);
    }
}

void fs_summarize_region(const cJSON *region, char line[FS_SUMMARY_BYTES])
{
    fs_summarize_figures(region, line);
    if (cJSON_IsNull(region))
        append(line, "", "outside the frame");
}

double fs_last_time(const cJSON *stream)
{
    /* Until a frame comes, `last_time` is when the stream was named. */
    double frames = fs_number(stream, "frames") + fs_number(stream, "errors") + fs_number(stream, "dropped");
    return frames > 0 ? fs_number(stream, "last_time") : NAN;
}

double fs_age(double time)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9 - time;
}
