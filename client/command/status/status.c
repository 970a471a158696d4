/* framestat status. */
#include "client/command/options/options.h"
#include "client/command/output.h"
#include "client/command/status/metrics.h"
#include "client/command/status/summary.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { NAME_BYTES = 257 };

struct request {
    bool json, prometheus;
    const char *output, *daemon;
};

static void write_stream(FILE *out, const cJSON *stream, int width)
{
    char name[NAME_BYTES], figures[FS_SUMMARY_BYTES];
    int padding = width - (int)fs_printable(name, sizeof name, stream->string, NAME_BYTES);
    fs_summarize_figures(fs_member(stream, "last"), figures);
    fprintf(out, "%s%*s  %-9s %10.0f %7.0f %7.0f %7s %10s  %s\n", name, FS_MAX(padding, 0), "",
            cJSON_IsTrue(fs_member(stream, "connected")) ? "connected" : "ended", fs_number(stream, "frames"),
            fs_number(stream, "errors"), fs_number(stream, "dropped"),
            fs_label_number(fs_number(stream, "missed")).text,
            fs_label_seconds(fs_age(fs_number(stream, "last_time"))).text, figures);
}

/* The width of a column of the members' names. */
static int name_width(const cJSON *object, const char *heading)
{
    char name[NAME_BYTES];
    size_t width = strlen(heading);
    for (const cJSON *member = object->child; member; member = member->next) {
        size_t columns = fs_printable(name, sizeof name, member->string, 40);
        width = FS_MAX(width, columns);
    }
    return (int)width;
}

static void write_streams(FILE *out, const cJSON *streams)
{
    if (!cJSON_GetArraySize(streams))
        return;
    int width = name_width(streams, "STREAM");
    fprintf(out, "\n%-*s  %-9s %10s %7s %7s %7s %10s  %s\n", width, "STREAM", "STATE", "FRAMES", "ERRORS",
            "DROPPED", "MISSED", "AGE", "LAST FRAME");
    for (const cJSON *stream = streams->child; stream; stream = stream->next)
        write_stream(out, stream, width);
}

static void write_references(FILE *out, const cJSON *references)
{
    if (!cJSON_GetArraySize(references))
        return;
    int width = name_width(references, "REFERENCE");
    fprintf(out, "\n%-*s  %6s %6s %10s\n", width, "REFERENCE", "WIDTH", "HEIGHT", "FRAMES");
    for (const cJSON *reference = references->child; reference; reference = reference->next) {
        char name[NAME_BYTES];
        fs_printable(name, sizeof name, reference->string, NAME_BYTES);
        fprintf(out, "%-*s  %6.0f %6.0f %10.0f\n", width, name, fs_number(reference, "width"),
                fs_number(reference, "height"), fs_number(reference, "frames"));
    }
}

static void write_table(FILE *out, const cJSON *status)
{
    char lines[FS_SUMMARY_LINES][FS_SUMMARY_BYTES];
    fs_summarize_daemon(status, lines);
    fprintf(out, "%s\n%s\n%s\n", lines[0], lines[1], lines[2]);
    write_streams(out, fs_member(status, "streams"));
    write_references(out, fs_member(status, "references"));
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

static void replace_file(const struct request *request, const char *answer)
{
    char *text;
    size_t size;
    FILE *out = fs_need(open_memstream(&text, &size));
    write_status(out, request, answer);
    fs_close_text(out);
    fs_replace_file(request->output, text, size);
    free(text);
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
    const struct fs_usage usage = {
        .synopsis = "status [OPTION...]",
        .summary = "Shows the daemon's back end, totals, latest streams and shared references.",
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
