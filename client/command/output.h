/* Replacing a file in one step: a reader sees the old one or the new one, and a failure leaves the old. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A link is followed, and a pipe or device is just written to. A failure ends the process. */
void fs_replace_file(const char *path, const void *bytes, size_t size);

/* Whether the path is "-". It ends the process if a file of that `kind` would then go to a terminal. */
bool fs_is_standard_output(const char *path, const char *kind);
