/* framestat status. */
#include "client/command/metrics.h"
#include "client/command/options.h"
#include "client/command/summary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_BYTES = 257 };

struct request {
    bool json, prometheus;
    const char *output, *daemon;
};

static void write_stream(FILE *out, const cJSON *stream, int name_width)
{
    char name[NAME_BYTES], figures[FS_SUMMARY_BYTES];
    int padding = name_width - (int)fs_printable(name, sizeof name, stream->string, NAME_BYTES);
    fs_summarize_figures(fs_member(stream, "last"), figures);
    fprintf(out, "%s%*s  %-9s %10.0f %7.0f %7.0f %10s  %s\n", name, FS_MAX(padding, 0), "",
            cJSON_IsTrue(fs_member(stream, "connected")) ? "connected" : "ended", fs_number(stream, "frames"),
            fs_number(stream, "errors"), fs_number(stream, "dropped"),
            fs_label_seconds(fs_age(fs_number(stream, "last_time"))).text, figures);
}

static void write_table(FILE *out, const cJSON *status)
{
    char lines[FS_SUMMARY_LINES][FS_SUMMARY_BYTES], name[NAME_BYTES];
    fs_summarize_daemon(status, lines);
    fprintf(out, "%s\n%s\n%s\n", lines[0], lines[1], lines[2]);

    const cJSON *streams = fs_member(status, "streams"), *stream;
    if (!cJSON_GetArraySize(streams))
        return;
    size_t width = strlen("STREAM");
    cJSON_ArrayForEach (stream, streams) {
        size_t columns = fs_printable(name, sizeof name, stream->string, 40);
        width = FS_MAX(width, columns);
    }
    fprintf(out, "\n%-*s  %-9s %10s %7s %7s %10s  %s\n", (int)width, "STREAM", "STATE", "FRAMES", "ERRORS",
            "DROPPED", "AGE", "LAST FRAME");
    cJSON_ArrayForEach (stream, streams)
        write_stream(out, stream, (int)width);
}

static void write_status(FILE *out, const struct request *request, const char *answer)
{
    cJSON *status = answer ? fs_need(cJSON_Parse(answer)) : NULL;
    if (request->prometheus)
        fs_write_metrics(out, status, request->daemon);
    else if (request->json)
        fprintf(out, "%s\n", answer);
    else
        write_table(out, status);
    cJSON_Delete(status);
}

/* A reader sees the old file or the new one, never a part. */
static void replace_file(const struct request *request, const char *answer)
{
    char *temporary;
    if (asprintf(&temporary, "%s.XXXXXX", request->output) < 0)
        fs_need(NULL);
    mode_t mask = umask(0);
    int fd = mkstemp(temporary);
    FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
    if (out)
        write_status(out, request, answer);
    if (!out || fchmod(fd, 0666 & ~mask) < 0 || ferror(out) || fclose(out) != 0 ||
        rename(temporary, request->output) < 0) {
        int error = errno;
        if (fd >= 0)
            unlink(temporary);
        fs_die(FS_EXIT_FAILED, "cannot write %s: %s", request->output, strerror(error));
    }
    free(temporary);
}

static void publish(const struct request *request, const char *answer)
{
    struct stat old;
    if (request->output && lstat(request->output, &old) == 0 && !S_ISREG(old.st_mode))
        fs_die(FS_EXIT_USAGE, "--output replaces a file, and %s is not a plain one", request->output);
    if (request->output)
        replace_file(request, answer);
    else
        write_status(stdout, request, answer);
}

int fs_status_main(int argc, char **argv)
{
    struct request request = {0};
    const struct fs_option options[] = {
        {"json", NULL, "the daemon's own line of JSON", fs_read_flag, &request.json},
        {"prometheus", NULL, "metrics; framestat_up is 0 if the daemon is away", fs_read_flag,
         &request.prometheus},
        {"daemon", "NAME", "label the metrics, where a host has several daemons", fs_read_text,
         &request.daemon},
        {"output", "FILE", "replace FILE in one step instead of printing", fs_read_text, &request.output},
        {0},
    };
    const struct fs_usage usage = {.synopsis = "status [OPTION...]",
                                   .summary = "Shows the daemon's back end, totals and latest streams.",
                                   .examples = "  framestat status\n"
                                               "  framestat status --json | jq .streams.door.last\n"
                                               "  framestat status --prometheus --output framestat.prom\n",
                                   .options = options};
    const char *socket = fs_parse_options(argc, argv, &usage).socket;
    if (request.json && request.prometheus)
        fs_die(FS_EXIT_USAGE, "choose one of --json and --prometheus");

    framestat_client *client;
    int error = framestat_connect(&client, socket);
    if (!error) {
        framestat_set_timeout(client, FS_ANSWER_TIMEOUT_MS);
        error = framestat_status(client);
    }
    if (!error || request.prometheus)
        publish(&request, error ? NULL : framestat_answer(client));
    if (!client)
        fs_cannot_connect(socket, error);
    fs_check(client, error);
    framestat_close(client);
    return FS_EXIT_OK;
}
