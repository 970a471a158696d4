/* Keeps one camera going: a thread that holds its connection to the daemon, and starts one attempt after
 * another. The main thread makes these calls, and only the last one waits. */
#pragma once

#include "capture/entry.h"

#include <stdbool.h>

struct fs_camera;

/* NULL if no thread can be had. `socket` must outlast the camera; NULL is the default. */
struct fs_camera *fs_camera_start(struct fs_entry *entry, const char *socket);

/* Takes the entry's settings, with no break in the frames. False, and nothing changes, if more than those
 * differ. */
bool fs_camera_update(struct fs_camera *camera, struct fs_entry *entry);

/* The camera closes and frees itself. */
void fs_camera_stop(void *camera);

/* Waits a short while for stopped cameras to close. */
void fs_cameras_await_closed(void);
