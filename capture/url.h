/* Takes the login out of a camera's URL, so that GStreamer's messages about the URL never hold it. */
#pragma once

#include <stdbool.h>

struct fs_url {
    char *location;
    char *user, *password; /* decoded; NULL if absent */
};

/* `text` holds "://". A password may be percent-encoded, or typed as it is. False if there is no sound host
 * and port. Clear `url` either way. */
bool fs_url_split(struct fs_url *url, const char *text);
void fs_url_clear(struct fs_url *url);
