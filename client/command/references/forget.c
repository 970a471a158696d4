/* framestat forget. */
#include "client/command/options/options.h"

#include <limits.h>
#include <stdlib.h>

int fs_forget_main(int argc, char **argv)
{
    struct fs_texts streams = {0};
    const struct fs_option options[] = {
        {"stream", "NAME", "retire a camera: its alarms, scene and tuning; repeatable", fs_read_texts,
         &streams},
        {0},
    };
    const struct fs_usage usage = {
        .synopsis = "forget [OPTION...] [NAME...]",
        .summary =
            "Removes shared references, or what is kept for a stream. It needs control, as record does.",
        .examples = "  framestat forget dark flat\n"
                    "  framestat forget --stream cam1\n",
        .most_operands = INT_MAX,
        .options = options};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    if (!arguments.operand_count && !streams.count)
        fs_die(FS_EXIT_USAGE, "name a reference, or a --stream; framestat status lists them");

    framestat_client *client = fs_connect(arguments.socket);
    bool refused = false;
    for (int i = 0; i < arguments.operand_count; i++)
        refused |= !fs_ask_about(client, "forget", "name", arguments.operands[i]);
    for (size_t i = 0; i < streams.count; i++)
        refused |= !fs_ask_about(client, "forget", "stream", streams.list[i]);
    free(streams.list);
    framestat_close(client);
    return refused ? FS_EXIT_USAGE : FS_EXIT_OK;
}
