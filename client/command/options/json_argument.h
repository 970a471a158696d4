/* The arguments of options as JSON values. NULL means that one is malformed. */
#pragma once

#include <cJSON.h>

cJSON *fs_argument_list(const char *argument);
cJSON *fs_argument_number_or_list(const char *argument);
cJSON *fs_argument_names(const char *argument);

/* Appends {"name":...} to a list of the settings, and returns it. */
cJSON *fs_add_named(cJSON *settings, const char *list, const char *name, size_t name_length);
