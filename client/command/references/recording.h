/* Recording a reference from files. A failure ends the process, and leaves an older reference as it was. */
#pragma once

#include "client/command/frames/raw.h"

struct fs_frame_file {
    const char *name; /* "-" for standard input */
    int copy;         /* a temporary file that holds what a pipe gave, or -1 */
};

/* A pipe is read to its end for this, and its bytes are kept. */
uint64_t fs_frame_file_bytes(struct fs_frame_file *file);

/* Reads a file through, and returns how many frames it has. It can be recorded any number of times then. */
uint64_t fs_frame_file_count(struct fs_frame_file *file, const struct fs_raw *raw);
void fs_frame_file_close(struct fs_frame_file *file);

/* Sends the `record` command of `request`, then as many of the files' frames as it asks for. */
void fs_record_files(framestat_client *client, const cJSON *request, const struct fs_frame_file *files,
                     size_t count, const struct fs_raw *raw);
