#include "client/command/references/plane.h"

#include "stats/frame.h"

#include <resolv.h>
#include <stdlib.h>

/* 0 if it is missing or out of range. */
static uint32_t positive(const cJSON *answer, const char *key, uint32_t most)
{
    double number = fs_number(answer, key);
    return number >= 1 && number <= most ? (uint32_t)number : 0;
}

static struct fs_fetched decode(const cJSON *answer)
{
    struct fs_fetched plane = {.width = positive(answer, "width", FS_MAX_SIDE),
                               .height = positive(answer, "height", FS_MAX_SIDE),
                               .frames = positive(answer, "frames", UINT32_MAX)};
    size_t bytes = (size_t)plane.width * plane.height * sizeof(float);
    plane.values = fs_need(malloc(bytes + 1)); /* b64_pton() clears the byte after the last */
    int decoded = b64_pton(fs_string(fs_member(answer, "image"), "data"), (uint8_t *)plane.values, bytes + 1);
    if (!bytes || !plane.frames || (size_t)decoded != bytes)
        fs_die(FS_EXIT_FAILED, "the daemon's answer holds no whole reference");
    return plane;
}

int fs_fetch_plane(framestat_client *client, const char *name, struct fs_fetched *plane)
{
    cJSON *request = fs_need(cJSON_CreateObject());
    fs_put(request, "name", cJSON_CreateString(name));
    int error = fs_ask(client, "fetch", request);
    cJSON_Delete(request);
    if (error)
        return error;
    cJSON *answer = cJSON_Parse(framestat_answer(client));
    *plane = decode(answer);
    cJSON_Delete(answer);
    return 0;
}
