/* A check's `figure`: a path into a reply, with dots or as a list of keys. */
#pragma once

#include "client/command/command.h"

/* As a list. A dot in the name of one of `regions` doesn't split it. Release it with cJSON_Delete(). */
cJSON *fs_figure_keys(const cJSON *figure, const cJSON *regions);

/* These take such a list, and give NULL where it has none. */
const char *fs_figure_region(const cJSON *keys);
const char *fs_figure_statistic(const cJSON *keys);
