/* A dot-matrix font of ASCII, so that labels need no font files. Any other character is a box. */
#pragma once

#include <stdbool.h>

/* With the space around a character. */
enum { FS_CELL_WIDTH = 6, FS_CELL_HEIGHT = 11 };

/* A byte of UTF-8 that takes a cell. */
static inline bool fs_starts_character(char byte)
{
    return (byte & 0xC0) != 0x80;
}

bool fs_font_has_dot(char byte, int column, int row);
