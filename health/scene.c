/* Learning a scene, and comparing a view with it. */
#include "health/scene.h"

#include <math.h>
#include <stdlib.h>

#define SECOND 1000000
#define LEARNING_TIME (2 * SECOND)
#define FOLLOWING_TIME (30 * SECOND) /* the running mean's time constant */
#define SAVING_TIME (300 * SECOND)
#define UPDATE_TIME (SECOND / 5) /* views in between are only judged */
#define LONGEST_STEP SECOND      /* the frame after a gap is still just one frame */

/* In tiles of steady, clear edges. Less is a blank picture, with a caption at most. */
#define LEAST_STRENGTH 3

#define FAINT_DETAIL 0.01F /* an encoder may drop this much */
#define LEAST_CONTRAST 1e-4F
#define MAX_SHARPNESS 100
#define FOCUS_STEPS 50 /* from 0 to 1; the figure ends at 2 */

const char *const fs_health_figure_names[FS_HEALTH_FIGURES] = {
    [FS_HEALTH_SHADOWS] = "shadows", [FS_HEALTH_HIGHLIGHTS] = "highlights", [FS_HEALTH_WHITE] = "white",
    [FS_HEALTH_GRAIN] = "grain",     [FS_HEALTH_MATCH] = "match",           [FS_HEALTH_FOCUS] = "focus"};

struct fs_scene *fs_scene_create(void)
{
    return calloc(1, sizeof(struct fs_scene));
}

void fs_scene_destroy(struct fs_scene *scene)
{
    free(scene);
}

void fs_scene_reset(struct fs_scene *scene)
{
    *scene = (struct fs_scene){
        .grid = scene->grid, .changed = scene->changed || scene->learned, .last = scene->last};
}

bool fs_scene_needs_saving(const struct fs_scene *scene)
{
    return scene->changed || (scene->learned && scene->age >= SAVING_TIME);
}

float fs_learned_strength(const struct fs_learned_tile *tile)
{
    int64_t squares = 0;
    for (size_t i = 0; i < FS_TILE_EDGES; i++)
        squares += (int32_t)(tile->edges[i] * tile->edges[i]);
    return (float)squares / (FS_LEARNED_UNIT * FS_LEARNED_UNIT);
}

static float agreement(const struct fs_learned_tile *learned, const struct fs_tile *tile)
{
    int32_t sum = 0;
    for (size_t i = 0; i < FS_TILE_EDGES; i++)
        sum += learned->edges[i] * tile->edges[i];
    return (float)sum / (FS_LEARNED_UNIT * FS_EDGE_UNIT);
}

static void compare(const struct fs_scene *scene, const struct fs_health_view *view, double *figures)
{
    float agreed = 0, strength = 0, weights[2 * FOCUS_STEPS + 1] = {0}, total = 0;
    for (uint32_t i = 0; i < fs_grid_tiles(&view->grid); i++) {
        const struct fs_learned_tile *learned = &scene->tiles[i];
        const struct fs_tile *tile = &view->tiles[i];
        if (isnan(tile->contrast))
            continue;
        float same = agreement(learned, tile);
        agreed += same;
        strength += learned->strength;

        float expected = learned->sharpness * tile->contrast;
        if (same <= 0 || expected <= 0)
            continue;
        float focus = tile->detail / expected, weight = same * same * expected / (expected + FAINT_DETAIL);
        weights[(int)((focus < 0 ? 0 : focus > 2 ? 2 : focus) * FOCUS_STEPS + 0.5F)] += weight;
        total += weight;
    }
    if (strength < 1)
        return;
    figures[FS_HEALTH_MATCH] = fmin(fmax(agreed / strength, -1), 2);
    if (total < 0.5F)
        return;
    uint32_t step = 0;
    for (float below = weights[0]; below < total / 2;)
        below += weights[++step];
    figures[FS_HEALTH_FOCUS] = (double)step / FOCUS_STEPS;
}

static void blend(struct fs_scene *scene, const struct fs_health_view *view, float share)
{
    scene->white += share * (view->white - scene->white);
    for (uint32_t i = 0; i < fs_grid_tiles(&view->grid); i++) {
        struct fs_learned_tile *learned = &scene->tiles[i];
        const struct fs_tile *tile = &view->tiles[i];
        if (isnan(tile->contrast))
            continue;
        for (size_t j = 0; j < FS_TILE_EDGES; j++) {
            float edge = learned->edges[j];
            edge += share * ((float)(tile->edges[j] * (FS_LEARNED_UNIT / FS_EDGE_UNIT)) - edge);
            learned->edges[j] = (int16_t)(edge + copysignf(0.5F, edge));
        }
        learned->strength = fs_learned_strength(learned);
        float sharpness = tile->detail / (tile->contrast + LEAST_CONTRAST);
        learned->sharpness += share * (sharpness - learned->sharpness);
    }
}

static bool is_blank(const struct fs_scene *scene)
{
    float strength = 0;
    for (uint32_t i = 0; i < fs_grid_tiles(&scene->grid); i++)
        strength += scene->tiles[i].strength;
    return strength < LEAST_STRENGTH;
}

static void learn(struct fs_scene *scene, const struct fs_health_view *view, int64_t elapsed)
{
    scene->age += elapsed;
    scene->pending += elapsed;
    if (scene->learned) {
        if (scene->pending >= UPDATE_TIME) {
            blend(scene, view, (float)scene->pending / FOLLOWING_TIME);
            scene->pending = 0;
        }
        return;
    }
    if (!scene->views || scene->pending >= UPDATE_TIME) {
        blend(scene, view, 1.0F / (float)++scene->views);
        scene->pending = 0;
        if (is_blank(scene))
            fs_scene_reset(scene);
    }
    if (scene->age >= LEARNING_TIME) {
        scene->learned = scene->changed = true;
        scene->age = 0;
    }
}

void fs_scene_judge(struct fs_scene *scene, const struct fs_health_view *view, int64_t time,
                    struct fs_health_reading *reading)
{
    if (memcmp(&scene->grid, &view->grid, sizeof view->grid) != 0) {
        fs_scene_reset(scene);
        scene->grid = view->grid;
        memset(&scene->last, 0, sizeof scene->last);
    }
    *reading = (struct fs_health_reading){.figures = {[FS_HEALTH_SHADOWS] = view->shadows,
                                                      [FS_HEALTH_HIGHLIGHTS] = view->highlights,
                                                      [FS_HEALTH_WHITE] = view->white,
                                                      [FS_HEALTH_GRAIN] = view->grain,
                                                      [FS_HEALTH_MATCH] = NAN,
                                                      [FS_HEALTH_FOCUS] = NAN}};
    if (scene->learned)
        compare(scene, view, reading->figures);
    bool was_healthy = scene->last.seen && !scene->last.verdict.faults;
    fs_verdict_update(&scene->last.verdict, reading->figures, scene->white);
    uint32_t faults = scene->last.verdict.faults;
    bool has_samples = !isnan(view->white);
    bool repeated = has_samples && scene->last.seen && view->fingerprint == scene->last.fingerprint;
    reading->conditions = faults | (repeated ? 1U << FS_CONDITION_REPEATED : 0);

    bool runs_on = was_healthy && time > scene->last.time && (scene->learned || scene->views);
    if (!faults && has_samples)
        learn(scene, view,
              runs_on ? (int64_t)FS_MIN((uint64_t)time - (uint64_t)scene->last.time, LONGEST_STEP) : 0);
    scene->last.seen = true;
    scene->last.time = time;
    scene->last.fingerprint = view->fingerprint;
}
