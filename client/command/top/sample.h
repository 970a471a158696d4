/* One frame of the chosen stream. It is watched only until that has come, once for each refresh, so that
 * looking at a fast stream costs the daemon next to nothing. */
#pragma once

#include "client/command/command.h"

struct fs_top_sample {
    char *stream;
    framestat_client *watcher; /* while it waits */
    cJSON *frame;
    cJSON *error; /* unless a frame has come since */
    double latency;
};

/* Drops what it has of any other stream, and starts waiting for this one's next line if it is newly
 * chosen or to be renewed. `stream` may be NULL. */
void fs_top_sample_choose(struct fs_top_sample *sample, const char *socket, const char *stream, bool renew);

/* Takes that line if it has come. */
void fs_top_sample_collect(struct fs_top_sample *sample);

void fs_top_sample_clear(struct fs_top_sample *sample);
