/* A reference's values, as `fetch` gives them. */
#pragma once

#include "client/command/command.h"

struct fs_fetched {
    uint32_t width, height, frames;
    float *values; /* tight rows; release them with free() */
};

/* Returns the library's error, and then leaves `plane` alone. */
int fs_fetch_plane(framestat_client *client, const char *name, struct fs_fetched *plane);
