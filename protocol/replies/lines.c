#include "protocol/replies/lines.h"

#include "protocol/requests/settings_json.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

char *fs_settings_line(const struct fs_settings *settings)
{
    char *json = fs_settings_print(settings), *line = NULL;
    if (json && asprintf(&line, "{\"type\":\"ok\",\"settings\":%s}\n", json) < 0)
        line = NULL;
    free(json);
    return line;
}
