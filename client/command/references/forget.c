/* framestat forget. */
#include "client/command/options/options.h"

#include <errno.h>
#include <limits.h>

/* A refusal doesn't stop the other names. */
static bool forget(framestat_client *client, const char *name)
{
    cJSON *request = fs_need(cJSON_CreateObject());
    fs_put(request, "name", cJSON_CreateString(name));
    int error = fs_ask(client, "forget", request);
    cJSON_Delete(request);
    if (error != -EREMOTEIO || fs_daemon_away(client, error)) {
        fs_check(client, error);
        return true;
    }
    cJSON *refusal = cJSON_Parse(framestat_answer(client));
    fs_say("%s: %s (%s)", name, fs_string(refusal, "message"), fs_string(refusal, "code"));
    cJSON_Delete(refusal);
    return false;
}

int fs_forget_main(int argc, char **argv)
{
    const struct fs_usage usage = {.synopsis = "forget [OPTION...] NAME...",
                                   .summary = "Removes shared references. It needs control, as record does.",
                                   .examples = "  framestat forget dark flat\n",
                                   .most_operands = INT_MAX};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    if (!arguments.operand_count)
        fs_die(FS_EXIT_USAGE, "name a reference; framestat status lists them");

    framestat_client *client = fs_connect(arguments.socket);
    bool refused = false;
    for (int i = 0; i < arguments.operand_count; i++)
        refused |= !forget(client, arguments.operands[i]);
    framestat_close(client);
    return refused ? FS_EXIT_USAGE : FS_EXIT_OK;
}
