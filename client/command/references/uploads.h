/* Private references that a command line takes from files. They need no control, and end with their
 * connection, so each connection gets them anew. */
#pragma once

#include "client/command/frames/raw.h"

struct fs_uploads {
    struct fs_upload *list;
    size_t count;
};

fs_option_reader fs_read_upload; /* struct fs_uploads */

// clang-format off
#define FS_UPLOAD_OPTION(uploads) \
    {"reference", "NAME=FILE", "upload a private reference; repeatable", fs_read_upload, &(uploads)}
// clang-format on

/* Whether text in the place of a reference's name is taken for a file's. */
bool fs_names_file(const char *text);

/* Adds the files that `settings` have in place of references' names, renames those, and checks every file. */
void fs_uploads_settle(struct fs_uploads *uploads, cJSON *settings, const struct fs_raw *raw);

/* Returns how many frames that took, each of which has used up a `seq`. Threads may share `uploads`. */
uint64_t fs_uploads_send(const struct fs_uploads *uploads, framestat_client *client);

void fs_uploads_destroy(struct fs_uploads *uploads);
