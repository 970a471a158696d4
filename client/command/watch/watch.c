/* framestat watch. */
#include "client/command/options/options.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { RETRY_MICROSECONDS = 250000 };

struct watch {
    const char *socket, *pattern;
    bool reconnect;
    uint64_t lines_left;
    bool waiting; /* the user has been told that the daemon is away */
};

/* Returns 0 once enough lines have been printed. */
static int relay(struct watch *watch, framestat_client *client)
{
    framestat_set_timeout(client, FS_ANSWER_TIMEOUT_MS);
    int error = framestat_watch(client, watch->pattern);
    if (!error && watch->waiting) {
        fs_say("connected to %s", watch->socket);
        watch->waiting = false;
    }
    while ((!error || error == -EINTR) && watch->lines_left) {
        const char *line;
        error = framestat_receive(client, &line, NULL, -1);
        if (!error) {
            puts(line);
            watch->lines_left--;
        }
        if (!framestat_unread(client))
            fs_flush_output();
    }
    return error;
}

static int watch_once(struct watch *watch)
{
    framestat_client *client;
    int error = framestat_connect(&client, watch->socket);
    if (!error)
        error = relay(watch, client);
    if (!watch->reconnect || !fs_daemon_away(client, error)) {
        if (!client)
            fs_cannot_connect(watch->socket, error);
        fs_check(client, error);
    }
    framestat_close(client);
    return error;
}

int fs_watch_main(int argc, char **argv)
{
    struct watch watch = {.lines_left = UINT64_MAX};
    const struct fs_option options[] = {
        {"reconnect", NULL, "wait for the daemon whenever it is away", fs_read_flag, &watch.reconnect},
        {"count", "N", "stop after N lines", fs_read_count, &watch.lines_left},
        {0},
    };
    const struct fs_usage usage = {
        .synopsis = "watch [OPTION...] [PATTERN]",
        .summary = "Prints the results of the streams whose names match a shell pattern (default: all).",
        .examples = "  framestat watch 'cam*' | jq .mean\n"
                    "  framestat watch --reconnect door | mosquitto_pub -l -t framestat/door\n",
        .most_operands = 1,
        .options = options};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    watch.socket = arguments.socket;
    watch.pattern = arguments.operand_count ? arguments.operands[0] : NULL;

    for (int error; (error = watch_once(&watch));) {
        if (!watch.waiting)
            fs_say("%s: %s; waiting to reconnect", watch.socket, framestat_strerror(error));
        watch.waiting = true;
        usleep(RETRY_MICROSECONDS);
    }
    return FS_EXIT_OK;
}
