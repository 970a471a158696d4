/* framestat record. The reference is shared, since a private one would end with the command. */
#include "client/command/options/options.h"
#include "client/command/options/settings.h"
#include "client/command/references/recording.h"
#include "client/command/references/uploads.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct choices {
    const char *keep, *stream;
    uint64_t frames; /* 0 for all in the files */
    double timeout;  /* NaN for the daemon's */
    bool filtered;
    struct fs_raw raw;
    struct fs_uploads uploads;
    cJSON *settings;
};

/* With the name forgotten, a pattern's first file would take its place, whatever its ending. */
static bool starts_with_file(const struct fs_arguments *arguments)
{
    const char *name = arguments->operands[0];
    struct stat status;
    return fs_names_file(name) ||
           (arguments->operand_count > 1 && strcmp(name, arguments->operands[1]) != 0 &&
            stat(name, &status) == 0 && !S_ISDIR(status.st_mode));
}

static void check_choices(const struct choices *choices, const struct fs_arguments *arguments)
{
    bool has_settings = choices->settings->child || choices->uploads.count;
    if (!arguments->operand_count)
        fs_die(FS_EXIT_USAGE, "name the reference; see framestat record --help");
    if (starts_with_file(arguments))
        fs_die(FS_EXIT_USAGE, "the reference's name comes before the files, and \"%s\" looks like a file",
               arguments->operands[0]);
    if (choices->stream &&
        (arguments->operand_count > 1 || choices->raw.size.width || choices->raw.bayer || has_settings))
        fs_die(FS_EXIT_USAGE, "--stream takes that stream's frames and settings, so it can't go with files, "
                              "--size, --bayer or settings");
    if (!choices->stream && !isnan(choices->timeout))
        fs_die(FS_EXIT_USAGE, "--timeout needs --stream");
    if (has_settings && !choices->filtered)
        fs_die(FS_EXIT_USAGE, "frames are recorded as they are; add --filtered for the settings to apply");
    if (!choices->stream && arguments->operand_count == 1)
        fs_need_standard_input(true);
}

static cJSON *make_request(const struct choices *choices, const char *name)
{
    cJSON *request = fs_need(cJSON_CreateObject());
    fs_put(request, "name", cJSON_CreateString(name));
    fs_put(request, "shared", cJSON_CreateTrue());
    fs_put(request, "keep", cJSON_CreateString(choices->keep));
    fs_put(request, "frames", cJSON_CreateNumber((double)FS_MAX(choices->frames, 1)));
    fs_put(request, "filtered", cJSON_CreateBool(choices->filtered));
    fs_put(request, "measure", cJSON_CreateBool(choices->filtered || choices->stream));
    if (choices->stream)
        fs_put(request, "stream", cJSON_CreateString(choices->stream));
    if (!isnan(choices->timeout))
        fs_put(request, "timeout", cJSON_CreateNumber(choices->timeout));
    return request;
}

static void ask_to_record(framestat_client *client, const cJSON *request)
{
    int error = fs_ask(client, "record", request);
    if (error == -EREMOTEIO && strstr(framestat_answer(client), "needs control"))
        fs_say("record makes a shared reference, which needs control; without it, framestat send --reference "
               "NAME=FILE uploads a private one");
    fs_check(client, error);
}

static void record_files(framestat_client *client, cJSON *request, struct choices *choices, char **names,
                         size_t count)
{
    fs_uploads_settle(&choices->uploads, choices->settings, &choices->raw);
    /* Nobody reads the figures, and a dropped frame would fail the recording. */
    fs_put(choices->settings, "stats", cJSON_CreateArray());
    fs_put(choices->settings, "when_busy", cJSON_CreateString("wait"));
    fs_apply_settings(client, choices->settings);
    fs_uploads_send(&choices->uploads, client);
    /* A refusal should come before the input is read. The next `record` replaces this one. */
    ask_to_record(client, request);

    struct fs_frame_file *files = fs_need(calloc(count, sizeof *files));
    uint64_t frames = choices->frames;
    for (size_t i = 0; i < count; i++) {
        files[i] = (struct fs_frame_file){names[i], -1};
        frames += choices->frames ? 0 : fs_frame_file_count(&files[i], &choices->raw);
    }
    fs_put(request, "frames", cJSON_CreateNumber((double)frames));
    fs_record_files(client, request, files, count, &choices->raw);
    for (size_t i = 0; i < count; i++)
        fs_frame_file_close(&files[i]);
    free(files);
}

int fs_record_main(int argc, char **argv)
{
    struct choices choices = {.keep = "mean", .timeout = NAN, .settings = fs_need(cJSON_CreateObject())};
    const struct fs_option options[] = {
        {"keep", "WHAT", "mean (the default), variance, sum, min or max", fs_read_text, &choices.keep},
        {"frames", "N", "the first N; default: all, or 1 of a stream", fs_read_count, &choices.frames},
        {"stream", "NAME", "take that running stream's next frames", fs_read_text, &choices.stream},
        {"timeout", "SECONDS", "to wait for each of them; default: 10", fs_read_amount, &choices.timeout},
        {"filtered", NULL, "record after valid, mask and the filters", fs_read_flag, &choices.filtered},
        FS_RAW_OPTIONS(choices.raw),
        FS_UPLOAD_OPTION(choices.uploads),
        {0},
    };
    const struct fs_usage usage = {
        .synopsis = "record [OPTION...] NAME [FILE...]",
        .summary = "Makes a shared reference, such as a dark frame or a mask, which every client may use.\n"
                   "It takes whatever send does, from files or standard input, or a running stream.\n"
                   "It needs control: by default, root and the daemon's own user have that.",
        .examples = "  framestat record dark --stream cam1 --frames 100\n"
                    "  framestat record flat --filtered --filter correct=dark flats/*.pgm\n"
                    "  framestat record gaps mask.npy\n",
        .most_operands = INT_MAX,
        .options = options,
        .settings = choices.settings,
        .measures_nothing = true};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    fs_raw_settle(&choices.raw);
    check_choices(&choices, &arguments);

    const char *name = arguments.operands[0];
    cJSON *request = make_request(&choices, name);
    framestat_client *client = fs_connect(arguments.socket);
    if (choices.stream)
        ask_to_record(client, request);
    else if (arguments.operand_count > 1)
        record_files(client, request, &choices, arguments.operands + 1, arguments.operand_count - 1);
    else
        record_files(client, request, &choices, (char *[]){"-"}, 1);
    double frames = fs_number(request, "frames");
    printf("%s: the %s of %.0f frame%s\n", name, choices.keep, frames, frames == 1 ? "" : "s");

    framestat_close(client);
    cJSON_Delete(request);
    cJSON_Delete(choices.settings);
    fs_uploads_destroy(&choices.uploads);
    return FS_EXIT_OK;
}
