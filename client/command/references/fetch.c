/* framestat fetch. */
#include "client/command/options/options.h"
#include "client/command/output.h"
#include "protocol/containers/npy.h"
#include "stats/frame.h"

#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cJSON *fetch(const char *socket, const char *name)
{
    cJSON *request = fs_need(cJSON_CreateObject());
    fs_put(request, "name", cJSON_CreateString(name));
    framestat_client *client = fs_connect(socket);
    fs_check(client, fs_ask(client, "fetch", request));
    cJSON *answer = cJSON_Parse(framestat_answer(client));
    framestat_close(client);
    cJSON_Delete(request);
    return answer;
}

/* 0 if it is missing or out of range. */
static uint32_t positive(const cJSON *answer, const char *key, uint32_t most)
{
    double number = fs_number(answer, key);
    return number >= 1 && number <= most ? (uint32_t)number : 0;
}

static char *make_npy(const cJSON *answer, size_t *size)
{
    uint32_t width = positive(answer, "width", FS_MAX_SIDE), height = positive(answer, "height", FS_MAX_SIDE);
    uint32_t frames = positive(answer, "frames", UINT32_MAX);
    size_t bytes = (size_t)width * height * sizeof(float);
    *size = FS_NPY_WRITTEN_HEADER + bytes;
    char *npy = fs_need(malloc(*size + 1)); /* b64_pton() clears the byte after the last */
    int decoded = b64_pton(fs_string(fs_member(answer, "image"), "data"),
                           (uint8_t *)npy + FS_NPY_WRITTEN_HEADER, bytes + 1);
    if (!bytes || !frames || (size_t)decoded != bytes)
        fs_die(FS_EXIT_FAILED, "the daemon's answer holds no whole reference");
    fs_npy_write_header(npy, width, height, frames);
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
    bool standard = strcmp(path, "-") == 0;
    if (standard && isatty(STDOUT_FILENO))
        fs_die(FS_EXIT_USAGE, "a .npy is not for a terminal; name a file, or pipe it on");

    cJSON *answer = fetch(arguments.socket, arguments.operands[0]);
    size_t size;
    char *npy = make_npy(answer, &size);
    if (standard)
        fwrite(npy, 1, size, stdout);
    else
        fs_replace_file(path, npy, size);
    free(npy);
    free(path);
    cJSON_Delete(answer);
    return FS_EXIT_OK;
}
