#include "daemon/net/feed.h"

#include "protocol/replies/lines.h"

#define LEAST_PIECE (4 * FS_KIB)
#define LARGEST_PIECE (64 * FS_KIB)

_Static_assert(LEAST_PIECE >= FS_ALARM_LINE_BYTES, "a replay writes whole lines");

enum fs_fed fs_feed_send(struct fs_feed *feed, struct fs_server *server, struct fs_writer *writer)
{
    char text[LARGEST_PIECE];
    /* The piece is charged to the connection, and must stay within its own share: a watcher never times out.
     */
    size_t room = FS_MAX(server->budget.own_share / 2, LEAST_PIECE);
    size_t bytes = fs_alarm_replay_read(&feed->replay, &server->streams.registry, feed->watcher, text,
                                        FS_MIN(room, sizeof text));
    if (!bytes)
        return feed->replay.stream ? FS_FED_SOME : FS_FED_NOTHING;
    if (!fs_writer_copy(writer, text, bytes))
        return FS_FED_NO_MEMORY;
    feed->inside_line = text[bytes - 1] != '\n';
    fs_writer_flush(writer);
    return FS_FED_SOME;
}

void fs_feed_stop(struct fs_feed *feed, struct fs_writer *writer)
{
    fs_alarm_replay_stop(&feed->replay);
    if (fs_watcher_remove(feed->watcher))
        feed->watcher = NULL;
    /* No line can follow half of one. */
    if (feed->inside_line)
        fs_writer_discard(writer);
    feed->inside_line = false;
}
