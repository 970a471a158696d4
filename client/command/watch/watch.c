/* framestat watch. */
#include "client/command/options/json_argument.h"
#include "client/command/options/options.h"
#include "client/command/watch/bridge.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { RETRY_MICROSECONDS = 250000 };

struct watch {
    const char *socket;
    cJSON *arguments; /* of the command */
    bool reconnect;
    uint64_t lines_left;
    bool waiting; /* the user has been told that the daemon is away */
};

/* Returns 0 once enough lines have been printed. */
static int relay(struct watch *watch, framestat_client *client)
{
    framestat_set_timeout(client, FS_ANSWER_TIMEOUT_MS);
    int error = fs_ask(client, "watch", watch->arguments);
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

static void print_lines(struct watch *watch)
{
    for (int error; (error = watch_once(watch));) {
        if (!watch->waiting)
            fs_say("%s: %s; waiting to reconnect", watch->socket, framestat_strerror(error));
        watch->waiting = true;
        usleep(RETRY_MICROSECONDS);
    }
}

/* An option that is given again adds to its list. */
static bool add_names(cJSON *arguments, const char *key, const char *text)
{
    cJSON *names = fs_argument_names(text);
    const cJSON *earlier;
    bool any = names->child;
    cJSON_ArrayForEach (earlier, fs_member(arguments, key))
        if (!fs_lists(names, earlier->valuestring))
            cJSON_AddItemToArray(names, fs_need(cJSON_Duplicate(earlier, false)));
    return fs_put(arguments, key, names) && any;
}

static bool read_names(const struct fs_option *option, const char *argument)
{
    return add_names(option->target, option->name, argument);
}

static bool read_every(const struct fs_option *option, const char *argument)
{
    double seconds;
    return fs_read_amount(&(struct fs_option){.target = &seconds}, argument) &&
           fs_put(option->target, option->name, cJSON_CreateNumber(seconds));
}

static void check_broker_options(const struct watch *watch, const struct fs_broker *broker)
{
    if (broker->url.host && (watch->arguments->child || watch->lines_left != UINT64_MAX))
        fs_die(FS_EXIT_USAGE, "--mqtt publishes alarms, and takes no --types, --every, --fields or --count");
    if ((broker->cafile || broker->cert || broker->key) && !broker->url.tls)
        fs_die(FS_EXIT_USAGE, "--cafile, --cert and --key need --mqtt with an mqtts:// URL");
    if (!broker->cert != !broker->key)
        fs_die(FS_EXIT_USAGE, "--cert and --key go together");
}

int fs_watch_main(int argc, char **argv)
{
    struct watch watch = {.arguments = fs_need(cJSON_CreateObject()), .lines_left = UINT64_MAX};
    struct fs_broker broker = {0};
    bool alarms = false;
    const char *url = NULL;
    const struct fs_option options[] = {
        {"types", "LIST", "only these of frame, error, end and alarm", read_names, watch.arguments},
        {"alarms", NULL, "the same as --types alarm", fs_read_flag, &alarms},
        {"every", "SECONDS", "at most one frame of each stream in that time", read_every, watch.arguments},
        {"fields", "LIST", "the keys to keep in frames' lines", read_names, watch.arguments},
        {"reconnect", NULL, "wait for the daemon whenever it is away", fs_read_flag, &watch.reconnect},
        {"count", "N", "stop after N lines", fs_read_count, &watch.lines_left},
        {"mqtt", "URL", "publish alarms to mqtt[s]://[USER@]HOST[:PORT][/PREFIX]", fs_read_text, &url},
        {"cafile", "FILE", "the authorities to trust; default: the system's", fs_read_text, &broker.cafile},
        {"cert", "FILE", "a client certificate for the broker", fs_read_text, &broker.cert},
        {"key", "FILE", "its private key", fs_read_text, &broker.key},
        {0},
    };
    const struct fs_usage usage = {
        .synopsis = "watch [OPTION...] [PATTERN]",
        .summary =
            "Prints the results of the streams whose names match a shell pattern (default: all).\n"
            "With --mqtt it keeps their alarms on a broker, whose password is $FRAMESTAT_MQTT_PASSWORD.",
        .examples = "  framestat watch 'cam*' | jq .mean\n"
                    "  framestat watch --every 1 --fields pass,failed line-1\n"
                    "  framestat watch --alarms\n"
                    "  framestat watch --mqtt mqtt://localhost/site/cameras\n",
        .most_operands = 1,
        .options = options};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    const char *pattern = arguments.operand_count ? arguments.operands[0] : "*";
    if (url)
        broker.url = fs_mqtt_url_read((char *)url);
    check_broker_options(&watch, &broker);
    if (url)
        fs_run_bridge(&broker, arguments.socket, pattern);

    watch.socket = arguments.socket;
    fs_put(watch.arguments, "stream", cJSON_CreateString(pattern));
    if (alarms)
        add_names(watch.arguments, "types", "alarm");
    print_lines(&watch);
    cJSON_Delete(watch.arguments);
    return FS_EXIT_OK;
}
