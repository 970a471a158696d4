/* Tells one watcher how the alarms stand: the active ones when it comes, and each one after a `gap`. The
 * lines are written piece by piece, past its queue, so there is no limit to their number. Its loop owns this.
 */
#pragma once

#include "daemon/registry/registry.h"

/* It starts as all zeros. */
struct fs_alarm_replay {
    bool begun, only_active;
    uint64_t ended_at;
    struct fs_named_stream *stream; /* with a reference; NULL unless it is under way */
    uint32_t layout, place;
};

/* In place of fs_watcher_read(). While it is under way, there may be more although it returns 0. `room` is at
 * least FS_ALARM_LINE_BYTES. */
size_t fs_alarm_replay_read(struct fs_alarm_replay *replay, struct fs_registry *registry,
                            struct fs_watcher *watcher, char *to, size_t room);

void fs_alarm_replay_stop(struct fs_alarm_replay *replay);
