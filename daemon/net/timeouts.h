/* Closes connections that hold memory and make no progress. Waiting between frames, or for the daemon, is no
 * stall. */
#pragma once

#include "stats/util.h"

struct fs_connection;

/* While this holds, fs_stall_enforce() is due every fs_stall_tick_ms(). It returns true if it ended anything.
 */
bool fs_stall_possible(const struct fs_connection *connection);
uint64_t fs_stall_tick_ms(const struct fs_connection *connection);
bool fs_stall_enforce(struct fs_connection *connection);
