/* The table of streams on the screen of `framestat top`. */
#pragma once

#include "client/command/top/streams.h"

/* Draws the headings at `row`, and below them `count` of the rows, from `first`. */
void fs_draw_list(int row, const struct fs_top_streams *streams, size_t first, size_t count);

/* How many streams there are, and how many in trouble. */
void fs_draw_tally(int row, const struct fs_top_streams *streams);

/* What a column sorts by, or NULL if it doesn't. */
const char *fs_top_order_name(enum fs_top_column column);
