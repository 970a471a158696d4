/* Drawing a frame's figures with curses. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>

struct fs_area {
    int top, left, height, width;
};

enum fs_ink { FS_INK_HEADING = 1, FS_INK_WARNING, FS_INK_NOTICE, FS_INK_BARS, FS_INKS };

void fs_charts_init(void);

/* Any text, made harmless and cut to fit. */
void fs_draw_text(int row, int column, int width, const char *text);

/* The columns that it would take, up to `most`. */
int fs_text_width(const char *text, int most);

/* Whether a plane has anything to chart. */
bool fs_has_charts(const cJSON *plane);

/* The heat map, the row profile and the histogram of one plane. */
void fs_draw_charts(struct fs_area area, const cJSON *plane);
