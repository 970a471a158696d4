/* framestat snapshot. */
#include "client/command/options/options.h"
#include "client/command/output.h"
#include "client/command/snapshot/caption.h"

#include <stdlib.h>
#include <string.h>

static bool read_levels(const struct fs_option *option, const char *argument)
{
    double ends[2];
    if (fs_split_numbers(argument, ",:", ends, 2) != 2)
        return false;
    *(struct fs_levels *)option->target = (struct fs_levels){ends[0], ends[1]};
    return ends[0] != ends[1];
}

/* A stream's name may hold anything, and must not choose the folder. */
static char *default_path(const char *stream)
{
    char *path = fs_print_text("%s.png", stream);
    for (char *at = path; at < path + strlen(stream); at++)
        if (*at == '/' || (uint8_t)*at < ' ' || (at == path && (*at == '.' || *at == '-')))
            *at = '_';
    return path;
}

int fs_snapshot_main(int argc, char **argv)
{
    const char *output = NULL;
    double timeout = 10;
    struct fs_levels levels = {0};
    const struct fs_option options[] = {
        {"output", "FILE", "also -o; - is standard output; default: STREAM.png", fs_read_text, &output},
        {"range", "BLACK,WHITE", "the values shown so; default: the picture's own", read_levels, &levels},
        {"timeout", "SECONDS", "to wait for a frame; default: 10", fs_read_amount, &timeout},
        {0},
    };
    const struct fs_usage usage = {
        .synopsis = "snapshot [OPTION...] STREAM",
        .summary =
            "Saves a stream's next frame as a PNG, with its regions, mask, spots and verdicts drawn on it.\n"
            "It needs control, as record does.",
        .examples = "  framestat snapshot cam1 -o cam1.png\n"
                    "  framestat snapshot pilatus --range 0,20\n",
        .most_operands = 1,
        .options = options};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    if (!arguments.operand_count)
        fs_die(FS_EXIT_USAGE, "name a stream; framestat status lists them");
    char *path = output ? fs_need(strdup(output)) : default_path(arguments.operands[0]);
    bool standard = fs_is_standard_output(path, "PNG");

    struct fs_shot *shot = fs_shot_take(arguments.socket, arguments.operands[0], timeout);
    struct fs_overlay overlay =
        fs_overlay_draw(shot, levels.black != levels.white ? levels : fs_levels_choose(shot));
    fs_caption_add(&overlay, standard ? NULL : stdout);
    size_t size;
    void *png = fs_canvas_png(&overlay.canvas, &size);
    if (standard)
        fwrite(png, 1, size, stdout);
    else
        fs_replace_file(path, png, size);

    free(png);
    fs_canvas_destroy(&overlay.canvas);
    fs_shot_free(shot);
    free(path);
    return FS_EXIT_OK;
}
