#include "protocol/replies/status.h"

#include "protocol/replies/digits.h"
#include "protocol/replies/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define PROTOCOL_VERSION 1
#define DAEMON_TEXT 640 /* the keys and numbers of the line, and of each stream in it */
#define STREAM_TEXT 400
#define REFERENCE_TEXT (FS_MAX_REFERENCE_NAME + 64)

static char *write_verdicts(char *at, const uint64_t *verdicts)
{
    at = fs_write_whole(stpcpy(at, ",\"frames\":"), verdicts[FS_VERDICT_FRAME]);
    at = fs_write_whole(stpcpy(at, ",\"errors\":"), verdicts[FS_VERDICT_ERROR]);
    return fs_write_whole(stpcpy(at, ",\"dropped\":"), verdicts[FS_VERDICT_DROPPED]);
}

static char *write_alarms(char *at, const char *key, const struct fs_stream_status *stream, bool only_active)
{
    at = stpcpy(fs_write_item(at, key), ":[");
    for (size_t i = 0; i < stream->alarm_count; i++)
        if (stream->alarms[i].active || !only_active)
            at = fs_write_item(at, stream->alarms[i].name);
    return stpcpy(at, "]");
}

static char *write_stream(char *at, const struct fs_stream_status *stream)
{
    at = stpcpy(fs_write_string(at, stream->name), ":{\"connected\":");
    at = fs_write_whole(stpcpy(at, stream->senders ? "true,\"senders\":" : "false,\"senders\":"),
                        stream->senders);
    at = fs_write_whole(stpcpy(write_verdicts(at, stream->verdicts), ",\"missed\":"), stream->missed);
    at = fs_write_whole(stpcpy(at, ",\"failed\":"), stream->failed);
    if (stream->alarm_count)
        at = write_alarms(write_alarms(at, "alarms", stream, true), "alarm_names", stream, false);
    if (stream->revision)
        at = fs_write_whole(stpcpy(at, ",\"revision\":"), stream->revision);
    if (stream->settings)
        at = stpcpy(stpcpy(at, ",\"settings\":"), stream->settings);
    at = fs_write_time(stpcpy(at, ",\"last_time\":"), stream->last_time_us);
    return stpcpy(stpcpy(stpcpy(at, ",\"last\":"), stream->last ? stream->last : "null"), "}");
}

static size_t stream_bound(const struct fs_stream_status *stream)
{
    size_t bytes = STREAM_TEXT + fs_string_bound(stream->name) + (stream->last ? strlen(stream->last) : 0) +
                   (stream->settings ? strlen(stream->settings) : 0);
    for (size_t i = 0; i < stream->alarm_count; i++)
        bytes += 2 * (fs_string_bound(stream->alarms[i].name) + 1);
    return bytes;
}

static char *write_reference(char *at, const struct fs_reference_status *reference)
{
    return at + sprintf(at, "\"%s\":{\"width\":%" PRIu32 ",\"height\":%" PRIu32 ",\"frames\":%" PRIu32 "}",
                        reference->name, reference->width, reference->height, reference->frames);
}

static char *write_daemon(char *at, const struct fs_status *status)
{
    at += sprintf(at,
                  "{\"type\":\"status\",\"version\":\"" FS_VERSION
                  "\",\"protocol\":%d,\"backend\":\"%s\",\"device\":",
                  PROTOCOL_VERSION, status->backend);
    at = status->device ? fs_write_string(at, status->device) : stpcpy(at, "null");
    at += sprintf(at,
                  ",\"uptime\":%.3f,\"connections\":%" PRIu64 ",\"pending\":%" PRIu64
                  ",\"memory_bytes\":%" PRIu64 ",\"batches\":%" PRIu64 ",\"decoded\":{\"gpu\":%" PRIu64
                  ",\"cpu\":%" PRIu64 "}",
                  (double)status->uptime_us / 1e6, status->connections, status->pending, status->memory_bytes,
                  status->batches, status->decoded_on_gpu, status->decoded_on_cpu);
    return write_verdicts(at, status->verdicts);
}

static size_t line_bound(const struct fs_status *status)
{
    size_t bytes = DAEMON_TEXT + (status->device ? fs_string_bound(status->device) : 0);
    for (size_t i = 0; i < status->stream_count; i++)
        bytes += stream_bound(&status->streams[i]);
    return bytes + status->reference_count * REFERENCE_TEXT;
}

char *fs_status_line(const struct fs_status *status)
{
    char *line = malloc(line_bound(status) + FS_WRITE_SLACK);
    if (!line)
        return NULL;
    char *at = stpcpy(write_daemon(line, status), ",\"streams\":{");
    for (size_t i = 0; i < status->stream_count; i++)
        at = write_stream(stpcpy(at, i ? "," : ""), &status->streams[i]);
    at = stpcpy(at, "},\"references\":{");
    for (size_t i = 0; i < status->reference_count; i++)
        at = write_reference(stpcpy(at, i ? "," : ""), &status->references[i]);
    if (status->verdicts[FS_VERDICT_FRAME])
        sprintf(at, "},\"latency_us\":{\"p50\":%" PRIu32 ",\"p99\":%" PRIu32 "}}\n", status->latency_p50_us,
                status->latency_p99_us);
    else
        stpcpy(at, "},\"latency_us\":{\"p50\":null,\"p99\":null}}\n");
    return line;
}
