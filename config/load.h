/* Lays the flags over the file, and the file over the defaults. */
#pragma once

#include "config/config.h"

/* Reads the flags and the file that they name. It can be called again, to reload. The error's message names
 * the flag, or the file and its line or key. */
bool fs_config_load(struct fs_config *config, int argc, char **argv, struct fs_error *error);
void fs_config_destroy(struct fs_config *config);
