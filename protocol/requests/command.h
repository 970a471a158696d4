/* The JSON lines that have `op`. */
#pragma once

#include "protocol/requests/request.h"

/* What a command's message points to. */
struct fs_command {
    struct cJSON *json;
    struct fs_operator_request operation;
    struct fs_record_request record;
};

/* Makes a message of a request that has `op`. The caller deletes `command->json`. */
bool fs_command_read(struct fs_command *command, const struct fs_request *request, const char *line,
                     size_t bytes, struct fs_message *message, struct fs_error *error);
