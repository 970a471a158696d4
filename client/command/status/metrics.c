#include "client/command/status/metrics.h"

#include "client/command/command.h"
#include "client/command/display.h"
#include "client/command/status/summary.h"
#include "stats/statistics.h"

#include <math.h>
#include <string.h>

struct metric {
    const char *name, *help;
    const char *key, *inner; /* where the value is: key, or key.inner */
    bool microseconds;
};

// clang-format off
static const struct metric daemon_metrics[] = {
    {"uptime_seconds",      "Time since the daemon started.", "uptime", NULL, false},
    {"connections",         "Open connections.", "connections", NULL, false},
    {"pending_frames",      "Frames being measured.", "pending", NULL, false},
    {"memory_bytes",        "Memory held for frames in flight.", "memory_bytes", NULL, false},
    {"latency_p50_seconds", "Median latency of recent frames.", "latency_us", "p50", true},
    {"latency_p99_seconds", "99th percentile of recent frames' latency.", "latency_us", "p99", true},
    {"frames_total",        "Frames measured.", "frames", NULL, false},
    {"errors_total",        "Frames that failed.", "errors", NULL, false},
    {"dropped_total",       "Frames dropped for want of room.", "dropped", NULL, false},
    {"batches_total",       "Batches that the engine ran.", "batches", NULL, false},
};

static const struct metric stream_metrics[] = {
    {"stream_connected",     "Whether the stream has a sender.", "connected", NULL, false},
    {"stream_frames_total",  "Frames of the stream measured.", "frames", NULL, false},
    {"stream_errors_total",  "Frames of the stream that failed.", "errors", NULL, false},
    {"stream_dropped_total", "Frames of the stream dropped.", "dropped", NULL, false},
    {"stream_missed_total",  "Frames that the camera numbered but never sent.", "missed", NULL, false},
    {"stream_failed_total",  "Frames that failed a check or could not be checked.", "failed", NULL, false},
    {"stream_senders",       "Connections that feed the stream.", "senders", NULL, false},
    {"stream_revision",      "The revision of the stream's tuned settings.", "revision", NULL, false},
};

static const struct metric reference_metrics[] = {
    {"reference_frames",        "Frames that the shared reference was made of.", "frames", NULL, false},
    {"reference_width_pixels",  "The shared reference's width.", "width", NULL, false},
    {"reference_height_pixels", "The shared reference's height.", "height", NULL, false},
};
// clang-format on

enum label {
    DAEMON,
    VERSION,
    BACKEND,
    DEVICE,
    DECODER,
    REFERENCE,
    STREAM,
    ALARM,
    CHANNEL,
    REGION,
    INDEX,
    LABELS
};

struct writer {
    FILE *out;
    const char *labels[LABELS];
    const char *index_label; /* the name of labels[INDEX] */
    const char *declared;    /* the last metric whose HELP and TYPE were written */
};

static bool looks_escaped(const char *text)
{
    return text[0] == '\\' && text[1] == 'u' && strspn(text + 2, "0123456789abcdef") >= 4;
}

/* Of the control characters, Prometheus can escape only the line feed. The others are spelled out as \uXXXX
 * within the value, and so is a backslash that could be taken for such a spelling, so names stay distinct. */
static void write_label_value(FILE *out, const char *text)
{
    for (size_t length; *text; text += length) {
        wchar_t character;
        length = fs_next_character(text, &character);
        if (!length) {
            length = 1;
            fprintf(out, "\\\\udc%02x", (uint8_t)*text);
        } else if (character == '\n') {
            fputs("\\n", out);
        } else if (character < ' ' || (character >= 0x7f && character < 0xa0) || looks_escaped(text)) {
            fprintf(out, "\\\\u%04x", (unsigned)character);
        } else {
            fprintf(out, "%s%.*s", character == '\\' || character == '"' ? "\\" : "", (int)length, text);
        }
    }
}

static void write_labels(const struct writer *writer)
{
    const char *const names[LABELS] = {"daemon",  "version",   "backend",          "device",
                                       "decoder", "reference", "stream",           "alarm",
                                       "channel", "region",    writer->index_label};
    bool any = false;
    for (size_t i = 0; i < LABELS; i++) {
        if (!writer->labels[i])
            continue;
        fprintf(writer->out, "%c%s=\"", any ? ',' : '{', names[i]);
        write_label_value(writer->out, writer->labels[i]);
        fputc('"', writer->out);
        any = true;
    }
    fputs(any ? "} " : " ", writer->out);
}

static void write_sample(struct writer *writer, const char *name, const char *help, double value)
{
    if (writer->declared != name)
        fprintf(writer->out, "# HELP framestat_%s %s\n# TYPE framestat_%s %s\n", name, help, name,
                strstr(name, "_total") ? "counter" : "gauge");
    writer->declared = name;
    fprintf(writer->out, "framestat_%s", name);
    write_labels(writer);
    fprintf(writer->out, "%.16g\n", value);
}

/* A figure that is missing or null has no sample. */
static void write_metric(struct writer *writer, const struct metric *metric, const cJSON *object)
{
    const cJSON *member = fs_member(object, metric->key);
    double value = metric->inner ? fs_number(member, metric->inner) : fs_number(object, metric->key);
    if (!isnan(value))
        write_sample(writer, metric->name, metric->help, metric->microseconds ? value / 1e6 : value);

    int index = 0;
    const cJSON *list = writer->index_label && cJSON_IsArray(member) ? member : NULL, *entry;
    cJSON_ArrayForEach (entry, list) {
        char text[16];
        snprintf(text, sizeof text, "%d", index++);
        writer->labels[INDEX] = text;
        if (cJSON_IsNumber(entry))
            write_sample(writer, metric->name, metric->help, entry->valuedouble);
        writer->labels[INDEX] = NULL;
    }
}

/* For each member of an object, whose key is the label. */
static void write_members(struct writer *writer, const struct metric *metric, const cJSON *object,
                          enum label label)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, object) {
        writer->labels[label] = member->string;
        write_metric(writer, metric, member);
    }
    writer->labels[label] = NULL;
}

static void write_decoded(struct writer writer, const cJSON *decoded)
{
    const cJSON *count;
    cJSON_ArrayForEach (count, decoded) {
        writer.labels[DECODER] = count->string;
        write_sample(&writer, "decoded_total", "Compressed frames decoded.", count->valuedouble);
    }
}

static void write_last_times(struct writer writer, const cJSON *streams)
{
    const cJSON *stream;
    cJSON_ArrayForEach (stream, streams) {
        writer.labels[STREAM] = stream->string;
        double time = fs_last_time(stream);
        if (!isnan(time))
            write_sample(&writer, "stream_last_frame_timestamp_seconds", "When the latest frame came.", time);
    }
}

static void write_alarms(struct writer writer, const cJSON *streams)
{
    const cJSON *stream, *name;
    cJSON_ArrayForEach (stream, streams) {
        writer.labels[STREAM] = stream->string;
        cJSON_ArrayForEach (name, fs_member(stream, "alarm_names")) {
            writer.labels[ALARM] = name->valuestring;
            write_sample(&writer, "stream_alarm", "Whether the alarm is active.",
                         fs_lists(fs_member(stream, "alarms"), name->valuestring));
        }
    }
}

static void write_plane(struct writer *writer, const struct metric *metric, const cJSON *plane, bool regions)
{
    if (regions)
        write_members(writer, metric, fs_member(plane, "regions"), REGION);
    else
        write_metric(writer, metric, plane);
}

/* A figure of each stream's latest frame. Regions' have names of their own, so that a query of whole frames
 * never takes them in. */
static void write_figure(struct writer writer, const cJSON *streams, const char *key,
                         const struct fs_field *field, bool regions)
{
    char name[128], help[256];
    snprintf(name, sizeof name, "%s_%s", regions ? "region" : "stream", field->metric);
    snprintf(help, sizeof help, "Latest frame%s: %s.", regions ? "'s region" : "", field->help);
    const struct metric metric = {name, help, key, field->key, false};
    const cJSON *stream, *channel;
    cJSON_ArrayForEach (stream, streams) {
        const cJSON *last = fs_member(stream, "last");
        writer.labels[STREAM] = stream->string;
        write_plane(&writer, &metric, last, regions);
        cJSON_ArrayForEach (channel, fs_member(last, "channels")) {
            writer.labels[CHANNEL] = channel->string;
            write_plane(&writer, &metric, channel, regions);
        }
        writer.labels[CHANNEL] = NULL;
    }
}

static void write_figures(struct writer writer, const cJSON *streams, bool regions)
{
    static const struct fs_field invalid = {.metric = "invalid_samples", .help = "samples left out"};
    write_figure(writer, streams, "invalid", &invalid, regions);
    for (const struct fs_statistic *statistic = fs_statistics; statistic < fs_statistics + FS_STATISTICS;
         statistic++) {
        writer.index_label = statistic->index_label;
        for (uint32_t i = 0; i < fs_field_count(statistic); i++)
            if (statistic->fields[i].metric)
                write_figure(writer, streams, statistic->name, &statistic->fields[i], regions);
    }
}

void fs_write_metrics(FILE *out, const cJSON *status, const char *daemon)
{
    struct writer writer = {.out = out, .labels = {[DAEMON] = daemon}};
    write_sample(&writer, "up", "Whether the daemon answered.", status != NULL);
    if (!status)
        return;
    struct writer about = {.out = out,
                           .labels = {[DAEMON] = daemon,
                                      [VERSION] = fs_string(status, "version"),
                                      [BACKEND] = fs_string(status, "backend"),
                                      [DEVICE] = cJSON_GetStringValue(fs_member(status, "device"))}};
    write_sample(&about, "info", "The daemon's version and back end.", 1);

    const cJSON *streams = fs_member(status, "streams");
    for (size_t i = 0; i < FS_COUNT(daemon_metrics); i++)
        write_metric(&writer, &daemon_metrics[i], status);
    write_decoded(writer, fs_member(status, "decoded"));
    for (size_t i = 0; i < FS_COUNT(reference_metrics); i++)
        write_members(&writer, &reference_metrics[i], fs_member(status, "references"), REFERENCE);
    for (size_t i = 0; i < FS_COUNT(stream_metrics); i++)
        write_members(&writer, &stream_metrics[i], streams, STREAM);
    write_last_times(writer, streams);
    write_alarms(writer, streams);
    write_figures(writer, streams, false);
    write_figures(writer, streams, true);
}
