/* Where a check's figure stands in a frame's line. */
#pragma once

#include "protocol/replies/line_keys.h"
#include "stats/error.h"

struct fs_figure_place {
    enum fs_line_key key;         /* a statistic's or `invalid`, of a window; any other is the line's own */
    const char *channel, *region; /* the path's own keys, or NULL */
    uint32_t row;                 /* of a grid */
    uint32_t index;               /* in a list, or among a record's fields */
    bool indexed;
    bool is_spot;    /* `row` is then its place in the list, and `index` its field */
    uint32_t corner; /* in a box */
};

/* Fails with FS_BAD_REQUEST if no line could have a number or a boolean there. */
bool fs_path_follow(const struct fs_path *path, struct fs_figure_place *place, struct fs_error *error);
