/* The frames of a .npy file: a plane, or a stack of planes. */
#pragma once

#include "client/command/frames/source.h"

#include <stdio.h>

struct fs_array_file;

/* NULL, with nothing taken, if the source is no .npy. */
struct fs_array_file *fs_array_open(struct fs_source *source);
void fs_array_close(struct fs_array_file *array);

/* Writes the next plane as a whole message. False after the last. */
bool fs_array_next(struct fs_array_file *array, struct fs_source *source, FILE *out);
