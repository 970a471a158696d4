/* What `framestat top` knows of the daemon's streams, and the order in which it lists them. */
#pragma once

#include "client/command/command.h"
#include "client/command/status/trouble.h"

#define FS_TOP_PATIENCE_MS 2000

enum fs_top_column {
    FS_TOP_STREAM,
    FS_TOP_ALARMS, /* sorts by trouble */
    FS_TOP_STATE,
    FS_TOP_RATE,
    FS_TOP_FRAMES,
    FS_TOP_ERRORS,
    FS_TOP_DROPPED,
    FS_TOP_MISSED,
    FS_TOP_FAILED,
    FS_TOP_AGE,
    FS_TOP_COLUMNS,
};

struct fs_top_stream {
    struct fs_ranked rank;
    const char *name, *absence;
    double figures[FS_TOP_COLUMNS]; /* from FS_TOP_RATE on */
};

struct fs_top_streams {
    const char *socket, *pattern;
    framestat_client *client;
    int error;     /* of the last refresh */
    cJSON *status; /* the last that came */
    double refreshed;
    struct fs_top_stream *all; /* by name */
    size_t count;

    char search[128];
    enum fs_top_column order;
    bool reversed;
    struct fs_top_stream *rows; /* those that match the search, in that order */
    size_t row_count, chosen;
    char *followed; /* the name that the user chose; until then, the first row is the chosen one */
};

void fs_top_streams_refresh(struct fs_top_streams *streams);
void fs_top_streams_destroy(struct fs_top_streams *streams);

/* Call it after changing the search or the order. It chooses the first row. */
void fs_top_streams_arrange(struct fs_top_streams *streams);

/* Moves the choice down, or up if `rows` is negative, as far as there are rows. */
void fs_top_streams_move(struct fs_top_streams *streams, long rows);

/* NULL if there is no row. */
const struct fs_top_stream *fs_top_chosen(const struct fs_top_streams *streams);
