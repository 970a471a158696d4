/* The shapes of regions. Each edge of an outline cuts a row of the frame at most once, and a pixel is inside
 * if an odd number of cuts are greater than its x. All of it is exact. */
#pragma once

#include "stats/util.h"

#include <math.h>

#define FS_MAX_CORNERS 64
#define FS_MAX_CORNER 1000000000 /* from 0 either way, so that an edge's products fit 64 bits */
#define FS_NO_CUT INT32_MIN

struct fs_rectangle {
    int32_t x, y;
    uint32_t width, height; /* up to INT32_MAX */
};

enum fs_outline_kind { FS_RECTANGLE, FS_ELLIPSE, FS_POLYGON };

/* Members that a kind doesn't use are 0. */
struct fs_outline {
    enum fs_outline_kind kind;
    struct fs_rectangle bounds;
    uint32_t corner_count;
    struct {
        int32_t x, y;
    } corners[FS_MAX_CORNERS];
};

FS_INLINE uint32_t fs_outline_edges(const struct fs_outline *outline)
{
    return outline->kind == FS_POLYGON ? outline->corner_count : 2;
}

FS_INLINE int64_t fs_floor_div(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

/* Distances from the centre are in half pixels, which makes them whole. */
FS_INLINE int64_t fs_ellipse_cut(const struct fs_rectangle *bounds, bool right, uint32_t y)
{
    int64_t width = bounds->width, height = bounds->height, down = 2 * ((int64_t)y - bounds->y) + 1 - height;
    if (down < -height || down > height || !width || !height)
        return FS_NO_CUT;
    uint64_t rest = (height - down) * (height + down);
    /* The root is off by less than 1, and integers settle it. */
    int64_t across = (int64_t)(sqrt((double)rest) * (double)width / (double)height) + 1;
    while ((fs_uint128)(across * height) * (across * height) > (fs_uint128)(width * width) * rest)
        across--;
    int64_t centre = 2 * (int64_t)bounds->x + width - 1;
    return right ? fs_floor_div(centre + across, 2) + 1 : fs_floor_div(centre - across + 1, 2);
}

FS_INLINE int64_t fs_polygon_cut(const struct fs_outline *outline, uint32_t edge, uint32_t y)
{
    uint32_t next = edge + 1 < outline->corner_count ? edge + 1 : 0;
    bool falls = outline->corners[edge].y < outline->corners[next].y;
    uint32_t top = falls ? edge : next, bottom = falls ? next : edge;
    int64_t x = outline->corners[top].x, down = (int64_t)y - outline->corners[top].y;
    int64_t width = outline->corners[bottom].x - x;
    int64_t height = (int64_t)outline->corners[bottom].y - outline->corners[top].y;
    if (down < 0 || down >= height)
        return FS_NO_CUT;
    return x - fs_floor_div(height - (2 * down + 1) * width, 2 * height);
}

/* Where an edge of an ellipse or a polygon cuts row `y` of the frame, or FS_NO_CUT. */
FS_INLINE int64_t fs_outline_cut(const struct fs_outline *outline, uint32_t edge, uint32_t y)
{
    return outline->kind == FS_ELLIPSE ? fs_ellipse_cut(&outline->bounds, edge, y)
                                       : fs_polygon_cut(outline, edge, y);
}

/* How many of `count` samples, `step` apart from `origin`, lie before `position`. */
FS_INLINE uint32_t fs_samples_before(int64_t position, uint32_t origin, uint32_t step, uint32_t count)
{
    uint64_t before = position > origin ? fs_ceil_div(position - origin, step) : 0;
    return FS_MIN(before, count);
}
