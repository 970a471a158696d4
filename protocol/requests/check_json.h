/* The settings `checks` and `health` from JSON. Each finds its result zeroed. */
#pragma once

#include "protocol/requests/json_value.h"
#include "stats/check.h"

bool fs_check_read(struct fs_check *check, const cJSON *value, struct fs_error *error);
bool fs_health_options_read(struct fs_health_options *health, const cJSON *value, struct fs_error *error);

bool fs_json_seconds(const cJSON *value, const char *key, double *seconds, struct fs_error *error);
