/* The commands that name other clients' streams: `status`, `watch`, `tune` and `learn`. */
#pragma once

#include "protocol/message.h"

/* Fills in the parts of the request that this kind has. It points into `command`. */
bool fs_operator_request_read(struct fs_operator_request *request, enum fs_message_kind kind,
                              const struct cJSON *command, struct fs_error *error);
