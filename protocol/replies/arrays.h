/* Long figures as binary arrays in a client's buffer. The line then tells where each lies. */
#pragma once

#include "stats/figure.h"

#define FS_ARRAY_ALIGN 8
#define FS_MAX_ARRAY_TEXT 80

/* What a plan's long figures take. */
struct fs_array_sizes {
    uint64_t count;
    uint64_t bytes; /* from an aligned offset */
    uint64_t text;  /* the most that their numbers take as JSON */
};

/* Where a frame's go. */
struct fs_arrays {
    uint8_t *buffer; /* NULL if they stay in the line */
    uint64_t offset;
    uint64_t text; /* as in the sizes */
};

/* A place among a measured frame's long figures, in the order of its line. It starts with `next` as 0. */
struct fs_array_walk {
    struct fs_measured window;
    uint32_t next;
};

static inline bool fs_statistic_is_array(const struct fs_statistic *statistic)
{
    return !statistic->derive && statistic->shape != FS_SHAPE_IMAGE;
}

struct fs_array_sizes fs_array_sizes(const struct fs_plan *plan);

/* Stores the figure, moves the offset past it, and writes the object that stands for it in the line. */
char *fs_write_array(char *at, const struct fs_figure *figure, struct fs_arrays *arrays);

/* Copies the next part of such a line, with numbers from the totals in place of those objects. */
char *fs_spell_out_arrays(char *at, const char *from, size_t bytes, struct fs_array_walk *walk);
