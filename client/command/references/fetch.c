/* framestat fetch. */
#include "client/command/options/options.h"
#include "client/command/output.h"
#include "client/command/references/plane.h"
#include "protocol/containers/npy.h"

#include <stdlib.h>
#include <string.h>

static char *fetch_npy(const char *socket, const char *name, size_t *size)
{
    struct fs_fetched plane;
    framestat_client *client = fs_connect(socket);
    fs_check(client, fs_fetch_plane(client, name, &plane));
    framestat_close(client);
    size_t bytes = (size_t)plane.width * plane.height * sizeof(float);
    *size = FS_NPY_WRITTEN_HEADER + bytes;
    char *npy = fs_need(realloc(plane.values, *size));
    memmove(npy + FS_NPY_WRITTEN_HEADER, npy, bytes);
    fs_npy_write_header(npy, plane.width, plane.height, plane.frames);
    return npy;
}

int fs_fetch_main(int argc, char **argv)
{
    const char *output = NULL;
    const struct fs_option options[] = {
        {"output", "FILE", "also -o; - is standard output; default: NAME.npy", fs_read_text, &output},
        {0},
    };
    const struct fs_usage usage = {
        .synopsis = "fetch [OPTION...] NAME [FILE]",
        .summary =
            "Saves a shared reference as a .npy of 32-bit floats. A failure leaves an older file as it was.",
        .examples = "  framestat fetch dark\n"
                    "  framestat fetch dark -o darks/monday.npy\n",
        .most_operands = 2,
        .options = options};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    if (!arguments.operand_count)
        fs_die(FS_EXIT_USAGE, "name a reference; framestat status lists them");
    if (output && arguments.operand_count > 1)
        fs_die(FS_EXIT_USAGE, "name the file once: after the reference, or with --output");
    output = arguments.operand_count > 1 ? arguments.operands[1] : output;
    char *path = output ? fs_need(strdup(output)) : fs_print_text("%s.npy", arguments.operands[0]);
    bool standard = fs_is_standard_output(path, ".npy");

    size_t size;
    char *npy = fetch_npy(arguments.socket, arguments.operands[0], &size);
    if (standard)
        fwrite(npy, 1, size, stdout);
    else
        fs_replace_file(path, npy, size);
    free(npy);
    free(path);
    return FS_EXIT_OK;
}
