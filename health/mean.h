/* A running mean of views, and how a view compares with it. Where something moves, or there is only noise,
 * the edges cancel, so such tiles count for little. */
#pragma once

#include "health/view.h"

struct fs_mean_tile {
    int16_t edges[FS_TILE_EDGES]; /* in 256ths of a view's */
    float sharpness;              /* detail over contrast */
};

/* All zeros is a mean of nothing. The views must all have one grid. */
struct fs_mean {
    float white;
    struct fs_mean_tile tiles[FS_MAX_TILES];
};

struct fs_likeness {
    double match, focus; /* NaN if there is too little to compare */
};

/* Moves the mean `share` of the way to the view. */
void fs_mean_add(struct fs_mean *mean, const struct fs_health_view *view, float share);

struct fs_likeness fs_mean_compare(const struct fs_mean *mean, const struct fs_health_view *view);

/* Whether it has no steady edges, but for those of a caption. */
bool fs_mean_is_blank(const struct fs_mean *mean, const struct fs_grid *grid);

/* Whether views could have made it, as far as the functions above rely on that. */
bool fs_mean_is_sound(const struct fs_mean *mean);
