/* The configuration file's text: JSON with comments, as editors save it. */
#pragma once

#include "stats/error.h"

struct cJSON;

/* An object, empty if the file holds only comments. NULL on failure; the error doesn't name the file. */
struct cJSON *fs_config_file_read(const char *path, struct fs_error *error);
