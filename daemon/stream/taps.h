/* The recordings that take their frames from a stream, by that stream's name. Any thread may call these. */
#pragma once

#include "daemon/reference/recording.h"

/* For one stream. Each is another pass over the camera's frames. */
#define FS_MAX_TAPS 8

struct fs_taps {
    pthread_mutex_t lock;
    void *by_name;
    atomic_uint count; /* so that frames take no lock while there is none */
};

void fs_taps_init(struct fs_taps *taps);

/* The caller holds the recording until it has removed it. */
bool fs_taps_add(struct fs_taps *taps, struct fs_active_recording *recording, struct fs_error *error);
void fs_taps_remove(struct fs_taps *taps, const struct fs_active_recording *recording);

/* Fills `found`, which has room for FS_MAX_TAPS, and returns how many. The caller releases each. */
size_t fs_taps_find(struct fs_taps *taps, const char *stream, struct fs_active_recording **found);
