#include "protocol/replies/lines.h"

#include "protocol/replies/digits.h"
#include "protocol/replies/settings_print.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FETCHED_TEXT 128

const char fs_out_of_memory_line[] =
    "{\"type\":\"error\",\"code\":\"internal\",\"message\":\"out of memory\",\"fatal\":true}\n";

char *fs_write_ok(char *at)
{
    return stpcpy(at, "{\"type\":\"ok\"}\n");
}

char *fs_write_attached(char *at, int buffer, uint64_t size, bool pinned)
{
    return at + sprintf(at, "{\"type\":\"ok\",\"buffer\":%d,\"size\":%" PRIu64 ",\"pinned\":%s}\n", buffer,
                        size, pinned ? "true" : "false");
}

char *fs_write_detached(char *at, int buffer)
{
    return at + sprintf(at, "{\"type\":\"ok\",\"buffer\":%d}\n", buffer);
}

char *fs_write_gap(char *at, uint64_t missed)
{
    return at + sprintf(at, "{\"type\":\"gap\",\"missed\":%" PRIu64 "}\n", missed);
}

char *fs_write_end(char *at, const char *stream, uint64_t time_us, const char *reason)
{
    at = fs_write_string(stpcpy(at, "{\"type\":\"end\",\"stream\":"), stream);
    at = fs_write_time(stpcpy(at, ",\"time\":"), time_us);
    return stpcpy(fs_write_string(stpcpy(at, ",\"reason\":"), reason), "}\n");
}

char *fs_write_recorded(char *at, uint64_t seq, uint64_t time_us)
{
    at += sprintf(at, "{\"type\":\"ok\",\"seq\":%" PRIu64 ",\"time\":", seq);
    return stpcpy(fs_write_time(at, time_us), "}\n");
}

char *fs_write_alarm(char *at, const char *stream, const char *name, bool active, uint64_t time_us,
                     double value)
{
    at = fs_write_string(stpcpy(at, "{\"type\":\"alarm\",\"stream\":"), stream);
    at = fs_write_string(stpcpy(at, ",\"name\":"), name);
    at = fs_write_time(stpcpy(at, active ? ",\"active\":true,\"time\":" : ",\"active\":false,\"time\":"),
                       time_us);
    at = stpcpy(at, ",\"value\":");
    return stpcpy(isfinite(value) ? fs_write_exact(at, value) : stpcpy(at, "null"), "}\n");
}

static uint64_t value_bytes(const struct fs_reference *reference)
{
    return (uint64_t)reference->width * reference->height * sizeof *reference->values;
}

uint64_t fs_fetched_bound(const struct fs_reference *reference)
{
    return FETCHED_TEXT + fs_ceil_div(value_bytes(reference), 3) * 4;
}

char *fs_write_fetched(char *at, const struct fs_reference *reference, uint32_t frames)
{
    at += sprintf(at,
                  "{\"type\":\"ok\",\"width\":%" PRIu32 ",\"height\":%" PRIu32 ",\"frames\":%" PRIu32
                  ",\"image\":{\"format\":\"gray32f\",\"data\":\"",
                  reference->width, reference->height, frames);
    return stpcpy(fs_write_base64(at, (const uint8_t *)reference->values, value_bytes(reference)), "\"}}\n");
}

char *fs_settings_line(const struct fs_settings *settings)
{
    char *json = fs_settings_print(settings, FS_ALL_SETTINGS), *line = NULL;
    if (json && asprintf(&line, "{\"type\":\"ok\",\"settings\":%s}\n", json) < 0)
        line = NULL;
    free(json);
    return line;
}

char *fs_tuned_line(uint64_t revision, const char *settings)
{
    char *line;
    return asprintf(&line, "{\"type\":\"ok\",\"revision\":%" PRIu64 ",\"settings\":%s}\n", revision,
                    settings) < 0
               ? NULL
               : line;
}
