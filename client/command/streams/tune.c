/* framestat tune. */
#include "client/command/options/checks.h"
#include "client/command/options/json_argument.h"
#include "client/command/options/options.h"
#include "client/command/options/settings.h"
#include "client/command/references/uploads.h"

#include <stdlib.h>
#include <string.h>

/* The answer is also the client's. */
static cJSON *tune(framestat_client *client, const char *stream, const cJSON *settings)
{
    cJSON *request = fs_need(cJSON_CreateObject());
    fs_put(request, "stream", cJSON_CreateString(stream));
    if (settings && settings->child)
        fs_put(request, "settings", cJSON_Duplicate(settings, true));
    fs_check(client, fs_ask(client, "tune", request));
    cJSON_Delete(request);
    return fs_applied_settings(client);
}

static void lift_one(cJSON *settings, cJSON *tuned, const char *key)
{
    if (!fs_member(settings, key))
        fs_put(settings, key, cJSON_CreateNull());
    cJSON_DeleteItemFromObjectCaseSensitive(tuned, key);
}

/* What the command line sets as well stays set, so `--lift all` with other options starts afresh. */
static void lift(cJSON *settings, cJSON *tuned, const char *list)
{
    cJSON *names = fs_argument_names(list);
    for (cJSON *name = names->child; name; name = name->next) {
        if (strcmp(name->valuestring, "all") != 0)
            lift_one(settings, tuned, fs_setting_key(name->valuestring));
        else
            while (tuned->child)
                lift_one(settings, tuned, tuned->child->string);
    }
    cJSON_Delete(names);
}

/* With a reference that isn't there, each of the camera's frames would fail. */
static void need_shared(void *client, cJSON *owner, const char *key)
{
    const char *name = fs_string(owner, key);
    fs_check(client, framestat_command(client, "status", "{\"stream\":\"\"}"));
    cJSON *status = cJSON_Parse(framestat_answer(client));
    if (!fs_member(fs_member(status, "references"), name))
        fs_die(FS_EXIT_USAGE, "no shared reference is named \"%s\"; %s", name,
               fs_names_file(name) ? "tune takes no files, so make one with framestat record NAME FILE"
                                   : "make it with framestat record first");
    cJSON_Delete(status);
}

int fs_tune_main(int argc, char **argv)
{
    struct fs_texts lifted = {0};
    const struct fs_option options[] = {
        {"lift", "KEY,...|all", "give these settings back to the sender", fs_read_texts, &lifted},
        {0},
    };
    cJSON *settings = fs_need(cJSON_CreateObject());
    const struct fs_usage usage = {
        .synopsis = "tune [OPTION...] STREAM",
        .summary =
            "Lays settings over those of whoever sends a stream, now or later, and prints all that is "
            "tuned.\n"
            "Each setting replaces its earlier tuning: name all the regions, or all the checks, at once.\n"
            "It needs control, as record does.",
        .examples = "  framestat tune cam1 --threshold 180\n"
                    "  framestat tune cam1 --health --check 'lamp: mean>=40 for 5'\n"
                    "  framestat tune cam1 --lift threshold\n",
        .most_operands = 1,
        .options = options,
        .settings = settings,
        .takes_no_files = true};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    cJSON *named = cJSON_DetachItemFromObjectCaseSensitive(settings, "stream");
    if (named && arguments.operand_count)
        fs_die(FS_EXIT_USAGE, "name the stream once; its name can't be tuned");
    const char *stream = arguments.operand_count ? arguments.operands[0] : cJSON_GetStringValue(named);
    if (!stream)
        fs_die(FS_EXIT_USAGE, "name a stream; framestat status lists them");

    framestat_client *client = fs_connect(arguments.socket);
    fs_visit_references(settings, need_shared, client);
    cJSON *tuned = tune(client, stream, NULL);
    for (size_t i = 0; i < lifted.count; i++)
        lift(settings, tuned, lifted.list[i]);
    fs_settle_checks(settings, fs_member(tuned, "stats"));
    cJSON_Delete(tune(client, stream, settings));
    puts(framestat_answer(client));

    framestat_close(client);
    cJSON_Delete(tuned);
    cJSON_Delete(named);
    cJSON_Delete(settings);
    free(lifted.list);
    return FS_EXIT_OK;
}
