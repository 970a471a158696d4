/* The service's life: start, reload, stop. */
#pragma once

#include <glib.h>

/* Call it before any thread starts. */
void fs_capture_prepare(void);

/* Feeds the cameras, reads `path` again at SIGHUP, and ends the process at SIGTERM or SIGINT. */
G_GNUC_NORETURN void fs_capture_serve(GPtrArray *entries, const char *path, const char *socket);
