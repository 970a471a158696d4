/* Drawing a frame's figures with curses. */
#pragma once

#include <cJSON.h>

struct fs_area {
    int top, left, height, width;
};

enum fs_ink { FS_INK_HEADING = 1, FS_INK_WARNING, FS_INK_BARS, FS_INKS };

void fs_charts_init(void);

/* Any text, made harmless and cut to fit. */
void fs_draw_text(int row, int column, int width, const char *text);

/* The heat map, the row profile and the histogram of one plane. */
void fs_draw_charts(struct fs_area area, const cJSON *plane);
