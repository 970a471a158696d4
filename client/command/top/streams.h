/* What `framestat top` knows of the daemon. It watches a stream only until one frame has come, once for each
 * refresh, so that looking at a fast stream costs the daemon next to nothing. */
#pragma once

#include "client/command/command.h"

struct fs_top_stream {
    const cJSON *entry; /* in the status; its key is the stream's name */
    double rate, latency;
    cJSON *frame;
    framestat_client *watcher;
};

struct fs_top_streams {
    const char *socket;
    framestat_client *client;
    int error;     /* of the last refresh */
    cJSON *status; /* the last that came */
    double refreshed;
    struct fs_top_stream *list; /* by name, those with a sender first */
    size_t count, chosen;
};

void fs_top_streams_refresh(struct fs_top_streams *streams);
void fs_top_streams_destroy(struct fs_top_streams *streams);

/* Starts waiting for a stream's next frame, unless it is waiting already. */
void fs_top_stream_watch(struct fs_top_stream *stream, const char *socket);
void fs_top_stream_unwatch(struct fs_top_stream *stream);

/* Takes that frame if it has come. */
void fs_top_stream_collect(struct fs_top_stream *stream);
