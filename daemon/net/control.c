#include "daemon/net/control.h"

#include <sys/socket.h>
#include <unistd.h>

bool fs_control_check(const struct fs_control_rights *rights, const char *what, struct fs_error *error)
{
    struct ucred peer;
    socklen_t bytes = sizeof peer;
    if (rights->control == FS_CONTROL_ALL ||
        (rights->control == FS_CONTROL_OWNER &&
         getsockopt(rights->socket, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) == 0 &&
         (peer.uid == 0 || peer.uid == geteuid())))
        return true;
    return fs_fail(
        error, FS_BAD_REQUEST, "%s needs control, which %s: use a listener with \"control\": true", what,
        rights->control == FS_CONTROL_NONE ? "this socket gives to nobody"
                                           : "only root and the daemon's user have on this socket");
}
