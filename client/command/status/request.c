#include "client/command/status/request.h"

#include "client/command/command.h"

int fs_ask_status(framestat_client *client, const char *pattern)
{
    cJSON *arguments = fs_need(cJSON_CreateObject());
    if (pattern)
        fs_put(arguments, "stream", cJSON_CreateString(pattern));
    int error = fs_ask(client, "status", arguments);
    cJSON_Delete(arguments);
    return error;
}
