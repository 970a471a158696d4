/* The rounds of `beam`, as both engines take them. An engine measures the corners and calls fs_beam_start().
 * While the state is FS_BEAM_RUNNING, it adds up the moments of the window and calls fs_beam_advance(). All
 * is in samples of the plane. */
#pragma once

#include "stats/util.h"

#include <math.h>

#define FS_BEAM_ROUNDS 11
#define FS_BEAM_CLIP 3

enum fs_beam_state { FS_BEAM_NONE, FS_BEAM_RUNNING, FS_BEAM_CONVERGED, FS_BEAM_UNSETTLED };

/* The sums of w, w dx, w dy, w dx², w dy² and w dx dy. */
struct fs_moments {
    double total, x, y, xx, yy, xy;
};

struct fs_beam {
    uint32_t state, rounds;
    /* In this round, a sample above `cutoff` weighs w = v - background, and any other nothing. */
    double background, cutoff;
    uint32_t left, top, right, bottom; /* the window, without its right and bottom edges */
    uint32_t x0, y0;                   /* dx and dy count from here, so that little cancels */
    struct fs_moments found;           /* the last round's total, mean position and central moments */
};

/* The width or height of each of the four corners. They overlap only in a plane one sample across. */
FS_INLINE uint32_t fs_beam_corner(uint32_t side)
{
    return fs_ceil_div(35 * (uint64_t)side, 1000);
}

/* For corners that have a sample. Where all of those are equal, `mean` must be exact and `variance` 0. */
FS_INLINE void fs_beam_start(struct fs_beam *beam, uint32_t width, uint32_t height, double mean,
                             double variance, double clip)
{
    beam->state = FS_BEAM_RUNNING;
    beam->background = mean;
    beam->cutoff = mean + clip * sqrt(variance);
    beam->right = width;
    beam->bottom = height;
    beam->x0 = width / 2;
    beam->y0 = height / 2;
}

/* The samples within 1.5 widths of the mean. `noise` is what rounding may have taken from the variance. */
FS_INLINE bool fs_beam_reach(double mean, double variance, double noise, uint32_t side, uint32_t *start,
                             uint32_t *end)
{
    double reach = 6 * sqrt(fmax(variance, noise)) + 1e-9;
    uint32_t first = (uint32_t)fmin(fmax(ceil(mean - reach), 0.0), (double)side);
    uint32_t last = (uint32_t)fmin(fmax(floor(mean + reach) + 1, (double)first), (double)side);
    bool same = first == *start && last == *end;
    *start = first;
    *end = last;
    return same;
}

/* `strict` is `"clip":false`. */
FS_INLINE void fs_beam_advance(struct fs_beam *beam, const struct fs_moments *sums, uint32_t width,
                               uint32_t height, bool strict)
{
    double total = sums->total, dx = sums->x / total, dy = sums->y / total;
    double xx = sums->xx / total - dx * dx, yy = sums->yy / total - dy * dy, xy = sums->xy / total - dx * dy;
    double noise_x = 1e-14 * dx * dx, noise_y = 1e-14 * dy * dy;
    double r = sqrt((xx - yy) * (xx - yy) + 4 * xy * xy);
    if (!(total > 0 && xx + yy - r >= -1e-9 * r - 2 * (noise_x + noise_y))) {
        beam->state = FS_BEAM_NONE;
        return;
    }
    struct fs_moments found = {total, beam->x0 + dx, beam->y0 + dy, fmax(xx, 0.0), fmax(yy, 0.0), xy};
    beam->found = found;
    bool same_across = fs_beam_reach(found.x, xx, noise_x, width, &beam->left, &beam->right);
    bool same_down = fs_beam_reach(found.y, yy, noise_y, height, &beam->top, &beam->bottom);
    beam->x0 = (uint32_t)fmin(fmax(found.x + 0.5, 0.0), (double)width);
    beam->y0 = (uint32_t)fmin(fmax(found.y + 0.5, 0.0), (double)height);
    if (strict)
        beam->cutoff = -INFINITY;
    beam->rounds++;
    if (same_across && same_down)
        beam->state = FS_BEAM_CONVERGED;
    else if (beam->rounds == FS_BEAM_ROUNDS)
        beam->state = FS_BEAM_UNSETTLED;
}
