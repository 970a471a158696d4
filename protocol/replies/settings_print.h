/* Settings as JSON. */
#pragma once

#include "stats/settings.h"

/* The chosen ones, as one object on one line. Release it with free(); NULL if memory ran out. */
char *fs_settings_print(const struct fs_settings *settings, uint32_t chosen);
