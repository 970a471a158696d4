/* Reads the cameras file, which docs/capture.md describes. */
#pragma once

#include "capture/entry.h"
#include "stats/error.h"

/* A list of `struct fs_entry`, or NULL. The sources' passwords join the secrets, and no error quotes one. */
GPtrArray *fs_cameras_file_read(const char *path, struct fs_error *error);
