/* Whether a connection may change what other clients use. */
#pragma once

#include "config/config.h"

struct fs_control_rights {
    enum fs_control control;
    int socket;
};

static inline struct fs_control_rights fs_control_rights(const struct fs_listener_config *listener,
                                                         int socket)
{
    bool nobody = listener->control == FS_CONTROL_OWNER && !listener->watch;
    return (struct fs_control_rights){nobody ? FS_CONTROL_NONE : listener->control, socket};
}

/* Fails with FS_BAD_REQUEST, saying that `what` needs control. */
bool fs_control_check(const struct fs_control_rights *rights, const char *what, struct fs_error *error);
