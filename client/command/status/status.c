/* framestat status. */
#include "client/command/options/options.h"
#include "client/command/output.h"
#include "client/command/status/metrics.h"
#include "client/command/status/request.h"
#include "client/command/status/table.h"

#include <stdlib.h>
#include <sys/stat.h>

struct request {
    bool json, prometheus;
    const char *pattern, *output, *daemon;
};

static void write_status(FILE *out, const struct request *request, const char *answer)
{
    cJSON *status = answer ? fs_need(cJSON_Parse(answer)) : NULL;
    if (request->prometheus)
        fs_write_metrics(out, status, request->daemon);
    else if (request->json)
        fprintf(out, "%s\n", answer);
    else
        fs_write_table(out, status, request->pattern);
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
        .synopsis = "status [OPTION...] [PATTERN]",
        .summary = "Shows the daemon's back end, totals, latest streams and shared references.\n"
                   "Streams in trouble come first. A shell pattern picks streams, and adds their regions.",
        .examples = "  framestat status\n"
                    "  framestat status 'line-*'\n"
                    "  framestat status --json | jq .streams.door.last\n"
                    "  framestat status --prometheus --output framestat.prom\n",
        .most_operands = 1,
        .options = options};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    const char *socket = arguments.socket;
    request.pattern = arguments.operand_count ? arguments.operands[0] : NULL;
    if (request.json && request.prometheus)
        fs_die(FS_EXIT_USAGE, "choose one of --json and --prometheus");

    framestat_client *client;
    int error = framestat_connect(&client, socket);
    if (!error) {
        framestat_set_timeout(client, FS_ANSWER_TIMEOUT_MS);
        error = fs_ask_status(client, request.pattern);
    }
    if (!error || request.prometheus)
        publish(&request, error ? NULL : framestat_answer(client));
    if (!client)
        fs_cannot_connect(socket, error);
    fs_check(client, error);
    framestat_close(client);
    return FS_EXIT_OK;
}
