/* Moves a watcher's lines to its connection's writer. They stay in the watchers' memory until the socket has
 * taken the piece before. */
#pragma once

#include "daemon/net/server.h"
#include "daemon/net/writer.h"
#include "daemon/registry/replay.h"

/* It starts as all zeros. */
struct fs_feed {
    struct fs_watcher *watcher; /* NULL unless the connection watches */
    struct fs_alarm_replay replay;
    bool inside_line; /* the writer has had only the start of a line */
};

enum fs_fed {
    FS_FED_NOTHING, /* none waited */
    FS_FED_SOME,    /* or found none yet: more may wait */
    FS_FED_NO_MEMORY,
};

/* Sends one piece. The writer must be empty. */
enum fs_fed fs_feed_send(struct fs_feed *feed, struct fs_server *server, struct fs_writer *writer);

/* Call it in each round until `watcher` is NULL. */
void fs_feed_stop(struct fs_feed *feed, struct fs_writer *writer);
