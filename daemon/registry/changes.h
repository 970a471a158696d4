/* An operator's changes to a named stream: `tune`, `learn` and `forget`. Each is on disk before it applies.
 */
#pragma once

#include "daemon/registry/registry.h"

struct fs_stream_change {
    struct fs_call call;
    struct fs_registry *registry;
    struct fs_wakeup *wakeup;
    enum fs_message_kind kind;
    char stream[FS_MAX_NAME + 1];
    struct fs_shared_settings *given; /* NULL for a `tune` that only reads */
    uint32_t lifted;

    atomic_bool done; /* set, with a post; until then the change must stay */
    bool made;
    char *line; /* the answer to `tune`, to release with free() */
    struct fs_error error;
};

/* False if the message is refused at once. */
bool fs_stream_change_start(struct fs_stream_change *change, struct fs_registry *registry,
                            const struct fs_message *message, struct fs_wakeup *wakeup,
                            struct fs_error *error);

/* Takes in the tunings and scenes of the state folder, which later changes then go to. */
bool fs_stream_changes_restore(struct fs_registry *registry, struct fs_folder *folder,
                               struct fs_error *error);
