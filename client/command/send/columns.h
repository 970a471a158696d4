/* The columns of `send --csv`. They follow from the settings, so a figure that is null at first has its own.
 */
#pragma once

#include "client/command/command.h"

/* A member of a reply: a column if it has no children. A list's entries have the keys 0, 1, ... */
struct fs_column {
    char *key;
    size_t index; /* among the columns */
    struct fs_column *children;
    size_t child_count;
};

/* `settings` are those in force. With "channels":"each", `channels` is a reply's member of that name, or
 * NULL if there is none. Returns how many columns there are. */
size_t fs_columns_choose(struct fs_column *root, const cJSON *settings, const cJSON *channels);
void fs_columns_destroy(struct fs_column *column);

/* NULL if there is none, or no `parent`. */
const struct fs_column *fs_column_child(const struct fs_column *parent, const char *key);
