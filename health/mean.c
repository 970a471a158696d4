#include "health/mean.h"

#include <math.h>

#define FINER 256 /* than a view's edges, so that a small share still moves them */
#define MEAN_UNIT (FINER * FS_EDGE_UNIT)

/* In tiles whose edges are steady and clear. */
#define LEAST_STRENGTH 2
#define LEAST_FOCUS_WEIGHT 0.1F

#define CAPTION_WEIGHT 0.02F
#define FAINT_DETAIL 0.1F /* an encoder may smooth away a good part of this much */
#define FAINT_CONTRAST 1e-4F
#define FOCUS_STEPS 50 /* from 0 to 1 */
#define MOST_FOCUS 2

/* The square of the edges' length: 1 where they are clear and never change. */
static float strength_of(const struct fs_mean_tile *tile)
{
    int32_t squares = 0; /* a sound tile's is about 2^30 at most */
    for (size_t i = 0; i < FS_TILE_EDGES; i++)
        squares += tile->edges[i] * tile->edges[i];
    return (float)squares / (MEAN_UNIT * MEAN_UNIT);
}

static float agreement_of(const struct fs_mean_tile *usual, const struct fs_tile *tile)
{
    int32_t sum = 0;
    for (size_t i = 0; i < FS_TILE_EDGES; i++)
        sum += usual->edges[i] * tile->edges[i];
    return (float)sum / (MEAN_UNIT * FS_EDGE_UNIT);
}

/* Cameras draw their clocks and names along the top or bottom edge, and those stay sharp whatever happens to
 * the lens. */
static float row_weight(const struct fs_grid *grid, uint32_t row)
{
    bool near_edge = row == 0 || (row + 1) * FS_TILE_SIDE * 100 > grid->cells_y * 92;
    return near_edge && grid->tiles_y >= 5 ? CAPTION_WEIGHT : 1;
}

void fs_mean_add(struct fs_mean *mean, const struct fs_health_view *view, float share)
{
    mean->white += share * (view->white - mean->white);
    for (uint32_t i = 0; i < fs_grid_tiles(&view->grid); i++) {
        struct fs_mean_tile *usual = &mean->tiles[i];
        const struct fs_tile tile = view->tiles[i];
        if (isnan(tile.contrast))
            continue;
        for (size_t j = 0; j < FS_TILE_EDGES; j++) {
            float edge = usual->edges[j];
            edge += share * ((float)(tile.edges[j] * FINER) - edge);
            usual->edges[j] = (int16_t)(edge + copysignf(0.5F, edge));
        }
        usual->sharpness += share * (tile.detail / (tile.contrast + FAINT_CONTRAST) - usual->sharpness);
    }
}

/* Each tile that shows the scene votes for its own ratio of detail to the detail expected. */
struct votes {
    float weights[MOST_FOCUS * FOCUS_STEPS + 1], total;
};

static void vote(struct votes *votes, float detail, float expected, float weight)
{
    if (expected <= 0)
        return;
    float focus = detail / expected;
    weight *= expected / (expected + FAINT_DETAIL);
    votes->weights[(int)((focus < 0 ? 0 : FS_MIN(focus, MOST_FOCUS)) * FOCUS_STEPS + 0.5F)] += weight;
    votes->total += weight;
}

static double median_vote(const struct votes *votes)
{
    uint32_t step = 0;
    for (float below = votes->weights[0]; below < votes->total / 2;)
        below += votes->weights[++step];
    return (double)step / FOCUS_STEPS;
}

struct fs_likeness fs_mean_compare(const struct fs_mean *mean, const struct fs_health_view *view)
{
    struct votes votes = {0};
    float all_agreement = 0, all_strength = 0;
    for (uint32_t row = 0, i = 0; row < view->grid.tiles_y; row++) {
        float weight = row_weight(&view->grid, row);
        for (uint32_t end = i + view->grid.tiles_x; i < end; i++) {
            const struct fs_mean_tile *usual = &mean->tiles[i];
            const struct fs_tile *tile = &view->tiles[i];
            if (isnan(tile->contrast))
                continue;
            float agreement = agreement_of(usual, tile), strength = strength_of(usual);
            all_agreement += agreement;
            all_strength += strength;
            if (agreement <= 0)
                continue;
            /* Only the scene's own contrast promises detail: that of a soft shadow doesn't. */
            float own = FS_MIN(agreement / strength, 1);
            vote(&votes, tile->detail, usual->sharpness * tile->contrast * own * own,
                 weight * agreement * agreement);
        }
    }
    return (struct fs_likeness){.match =
                                    all_strength < 1 ? NAN : fmin(fmax(all_agreement / all_strength, -1), 2),
                                .focus = votes.total < LEAST_FOCUS_WEIGHT ? NAN : median_vote(&votes)};
}

bool fs_mean_is_blank(const struct fs_mean *mean, const struct fs_grid *grid)
{
    float strength = 0;
    for (uint32_t i = 0; i < fs_grid_tiles(grid); i++)
        strength += row_weight(grid, i / grid->tiles_x) * strength_of(&mean->tiles[i]);
    return strength < LEAST_STRENGTH;
}

bool fs_mean_is_sound(const struct fs_mean *mean)
{
    for (const struct fs_mean_tile *tile = mean->tiles; tile < mean->tiles + FS_MAX_TILES; tile++) {
        double squares = 0;
        for (size_t i = 0; i < FS_TILE_EDGES; i++)
            squares += tile->edges[i] * tile->edges[i];
        /* Rounding makes edges a little longer than their unit. */
        if (squares > 1.5 * MEAN_UNIT * MEAN_UNIT || !(fabsf(tile->sharpness) < 1e18F))
            return false;
    }
    return mean->white >= 0 && mean->white <= 1;
}
