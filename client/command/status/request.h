/* Asking the daemon for its status. */
#pragma once

#include <framestat.h>

/* framestat_status() of the streams that match a pattern (NULL for all). */
int fs_ask_status(framestat_client *client, const char *pattern);
