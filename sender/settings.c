#include "sender/settings.h"

#include <stdbool.h>

static bool overrule(cJSON *settings, const char *key, cJSON *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(settings, key);
    return cJSON_AddItemToObject(settings, key, value);
}

cJSON *fs_sender_settings_parse(const char *stream, const char *settings)
{
    cJSON *parsed = cJSON_ParseWithOpts(settings && *settings ? settings : "{}", NULL, true);
    /* Replies free the slots, and the sender does its own dropping. */
    if (cJSON_IsObject(parsed) && overrule(parsed, "replies", cJSON_CreateTrue()) &&
        overrule(parsed, "when_busy", cJSON_CreateString("wait")) &&
        (!stream || !*stream || overrule(parsed, "stream", cJSON_CreateString(stream))))
        return parsed;
    cJSON_Delete(parsed);
    return NULL;
}

char *fs_sender_settings_print(const cJSON *settings, const cJSON *earlier)
{
    cJSON *change = cJSON_Duplicate(settings, true);
    bool whole = change;
    const cJSON *old;
    cJSON_ArrayForEach (old, earlier)
        if (!cJSON_GetObjectItemCaseSensitive(settings, old->string))
            whole = whole && cJSON_AddNullToObject(change, old->string);
    char *text = whole ? cJSON_PrintUnformatted(change) : NULL;
    cJSON_Delete(change);
    return text;
}
