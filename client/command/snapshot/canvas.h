/* An RGB picture to draw on. Whatever lies outside it is cut off. */
#pragma once

#include "stats/util.h"

struct fs_rgb {
    uint8_t red, green, blue;
};

/* Without `right` and `bottom` themselves. */
struct fs_box {
    int64_t left, top, right, bottom;
};

struct fs_canvas {
    int64_t width, height;
    struct fs_rgb *pixels;
};

/* It starts black. */
struct fs_canvas fs_canvas_create(int64_t width, int64_t height);
void fs_canvas_destroy(struct fs_canvas *canvas);

/* Adds rows at the bottom. */
void fs_canvas_extend(struct fs_canvas *canvas, int64_t rows, struct fs_rgb colour);

static inline struct fs_box fs_box_grown(struct fs_box box, int64_t margin)
{
    return (struct fs_box){box.left - margin, box.top - margin, box.right + margin, box.bottom + margin};
}

static inline struct fs_box fs_box_common(struct fs_box a, struct fs_box b)
{
    return (struct fs_box){FS_MAX(a.left, b.left), FS_MAX(a.top, b.top), FS_MIN(a.right, b.right),
                           FS_MIN(a.bottom, b.bottom)};
}

void fs_canvas_fill(struct fs_canvas *canvas, struct fs_box box, struct fs_rgb colour);

/* A line around the outside of `box`. */
void fs_canvas_frame(struct fs_canvas *canvas, struct fs_box box, int64_t thickness, struct fs_rgb colour);

/* One line of UTF-8, in the font's cells enlarged by `scale`. */
void fs_canvas_text(struct fs_canvas *canvas, int64_t left, int64_t top, int64_t scale, const char *text,
                    size_t bytes, struct fs_rgb colour);

/* Release it with free(). */
void *fs_canvas_png(const struct fs_canvas *canvas, size_t *size);
