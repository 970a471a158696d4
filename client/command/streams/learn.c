/* framestat learn. */
#include "client/command/options/options.h"

#include <limits.h>

int fs_learn_main(int argc, char **argv)
{
    const struct fs_usage usage = {
        .synopsis = "learn [OPTION...] STREAM...",
        .summary = "Has a stream's health learn its scene afresh, after its camera was moved on purpose.\n"
                   "It needs control, as record does.",
        .examples = "  framestat learn cam1\n",
        .most_operands = INT_MAX};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    if (!arguments.operand_count)
        fs_die(FS_EXIT_USAGE, "name a stream; framestat status lists them");

    framestat_client *client = fs_connect(arguments.socket);
    bool refused = false;
    for (int i = 0; i < arguments.operand_count; i++)
        refused |= !fs_ask_about(client, "learn", "stream", arguments.operands[i]);
    framestat_close(client);
    return refused ? FS_EXIT_USAGE : FS_EXIT_OK;
}
