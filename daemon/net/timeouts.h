/* Closes connections that hold memory and make no progress. Waiting between frames, or for the daemon, is no
 * stall. */
#pragma once

#include "stats/util.h"

struct fs_connection;

/* While this holds, fs_timeouts_enforce() is due every fs_timeouts_tick_ms(). It returns true if it ended
 * anything.
 */
bool fs_timeouts_possible(const struct fs_connection *connection);
uint64_t fs_timeouts_tick_ms(const struct fs_connection *connection);
bool fs_timeouts_enforce(struct fs_connection *connection);
