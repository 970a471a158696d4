#include "client/command/status/metrics.h"

#include "client/command/command.h"
#include "client/command/display.h"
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
    {"stream_last_frame_timestamp_seconds", "When the latest frame came.", "last_time", NULL, false},
};

static const struct metric reference_metrics[] = {
    {"reference_frames",        "Frames that the shared reference was made of.", "frames", NULL, false},
    {"reference_width_pixels",  "The shared reference's width.", "width", NULL, false},
    {"reference_height_pixels", "The shared reference's height.", "height", NULL, false},
};
// clang-format on

/* The other metrics of a frame come from the table of statistics. */
static const struct metric invalid_metric = {"stream_invalid_samples", "Latest frame: samples left out.",
                                             "invalid", NULL, false};

enum label { DAEMON, VERSION, BACKEND, DEVICE, REFERENCE, STREAM, CHANNEL, INDEX, LABELS };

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
    const char *const names[LABELS] = {"daemon",    "version", "backend", "device",
                                       "reference", "stream",  "channel", writer->index_label};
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

static void write_streams(struct writer *writer, const struct metric *metric, const cJSON *streams,
                          bool of_frame)
{
    const cJSON *stream, *channel;
    cJSON_ArrayForEach (stream, streams) {
        const cJSON *source = of_frame ? fs_member(stream, "last") : stream;
        writer->labels[STREAM] = stream->string;
        write_metric(writer, metric, source);
        cJSON_ArrayForEach (channel, fs_member(source, "channels")) {
            writer->labels[CHANNEL] = channel->string;
            write_metric(writer, metric, channel);
        }
        writer->labels[CHANNEL] = NULL;
    }
}

static void write_references(struct writer *writer, const struct metric *metric, const cJSON *references)
{
    const cJSON *reference;
    cJSON_ArrayForEach (reference, references) {
        writer->labels[REFERENCE] = reference->string;
        write_metric(writer, metric, reference);
    }
    writer->labels[REFERENCE] = NULL;
}

/* A figure of each stream's latest frame. */
static void write_field(FILE *out, const char *daemon, const cJSON *streams,
                        const struct fs_statistic *statistic, const struct fs_field *field)
{
    char name[128], help[256];
    snprintf(name, sizeof name, "stream_%s", field->metric);
    snprintf(help, sizeof help, "Latest frame: %s.", field->help);
    struct writer writer = {.out = out, .labels = {[DAEMON] = daemon}, .index_label = statistic->index_label};
    write_streams(&writer, &(struct metric){name, help, statistic->name, field->key, false}, streams, true);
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
    for (size_t i = 0; i < FS_COUNT(reference_metrics); i++)
        write_references(&writer, &reference_metrics[i], fs_member(status, "references"));
    for (size_t i = 0; i < FS_COUNT(stream_metrics); i++)
        write_streams(&writer, &stream_metrics[i], streams, false);
    write_streams(&writer, &invalid_metric, streams, true);
    for (const struct fs_statistic *statistic = fs_statistics; statistic < fs_statistics + FS_STATISTICS;
         statistic++)
        for (uint32_t i = 0; i < fs_field_count(statistic); i++)
            if (statistic->fields[i].metric)
                write_field(out, daemon, streams, statistic, &statistic->fields[i]);
}
