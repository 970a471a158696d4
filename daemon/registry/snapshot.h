/* Copies what `status` says of streams, one stream at a time, so that no frame waits for long. */
#pragma once

#include "daemon/registry/registry.h"

/* The totals, the latency, and the streams that match, the latest first. False if memory ran out. Either way,
 * release them with fs_snapshot_free(). */
bool fs_snapshot_take(struct fs_registry *registry, const char *pattern, bool with_settings,
                      struct fs_status *status);
void fs_snapshot_free(struct fs_status *status);
