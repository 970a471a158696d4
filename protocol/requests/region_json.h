/* Reads a region, and the two settings that it may have its own of. */
#pragma once

#include "protocol/requests/json_value.h"
#include "stats/settings.h"

/* Each finds its result zeroed. */
bool fs_stats_read(uint32_t *stats, const cJSON *value, struct fs_error *error);
bool fs_thresholds_read(struct fs_thresholds *thresholds, const cJSON *value, struct fs_error *error);
bool fs_region_read(struct fs_region *region, const cJSON *value, struct fs_error *error);
