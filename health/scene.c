/* When a scene is learned, followed and saved. */
#include "health/scene.h"

#include <math.h>
#include <stdlib.h>

#define SECOND 1000000
#define LEARNING_TIME (2 * SECOND)
#define FOLLOWING_TIME (30 * SECOND) /* the running mean's time constant */
#define SAVING_TIME (300 * SECOND)
#define UPDATE_TIME (SECOND / 5) /* views in between are only judged */
#define LONGEST_STEP SECOND      /* the frame after a gap is still just one frame */

#define STEADY_MATCH 0.25

const char *const fs_health_figure_names[FS_HEALTH_FIGURES] = {[FS_HEALTH_BRIGHTNESS] = "brightness",
                                                               [FS_HEALTH_SHADOWS] = "shadows",
                                                               [FS_HEALTH_HIGHLIGHTS] = "highlights",
                                                               [FS_HEALTH_WHITE] = "white",
                                                               [FS_HEALTH_GRAIN] = "grain",
                                                               [FS_HEALTH_MATCH] = "match",
                                                               [FS_HEALTH_FOCUS] = "focus"};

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

static void follow(struct fs_scene *scene, const struct fs_health_view *view)
{
    if (scene->pending < UPDATE_TIME)
        return;
    fs_mean_add(&scene->mean, view, (float)scene->pending / FOLLOWING_TIME);
    scene->pending = 0;
}

/* Only a steady picture of something is a scene: not noise, a blank, or a camera that is being aimed. */
static void learn(struct fs_scene *scene, const struct fs_health_view *view)
{
    if (scene->views && scene->pending < UPDATE_TIME && scene->age < LEARNING_TIME)
        return;
    if (scene->views && fs_mean_compare(&scene->mean, view).match < STEADY_MATCH)
        fs_scene_reset(scene);
    fs_mean_add(&scene->mean, view, 1.0F / (float)++scene->views);
    scene->pending = 0;
    if (fs_mean_is_blank(&scene->mean, &scene->grid))
        fs_scene_reset(scene);
    if (scene->age >= LEARNING_TIME) {
        scene->learned = scene->changed = true;
        scene->age = 0;
    }
}

static int64_t time_since_last(const struct fs_scene *scene, int64_t time)
{
    if (!scene->last.seen || time < scene->last.time)
        return 0;
    return (int64_t)FS_MIN((uint64_t)time - (uint64_t)scene->last.time, LONGEST_STEP);
}

void fs_scene_judge(struct fs_scene *scene, const struct fs_health_view *view, int64_t time,
                    struct fs_health_reading *reading)
{
    if (memcmp(&scene->grid, &view->grid, sizeof view->grid) != 0) {
        fs_scene_reset(scene);
        scene->grid = view->grid;
        memset(&scene->last, 0, sizeof scene->last);
    }
    struct fs_likeness likeness =
        scene->learned ? fs_mean_compare(&scene->mean, view) : (struct fs_likeness){NAN, NAN};
    *reading = (struct fs_health_reading){.figures = {[FS_HEALTH_BRIGHTNESS] = view->brightness,
                                                      [FS_HEALTH_SHADOWS] = view->shadows,
                                                      [FS_HEALTH_HIGHLIGHTS] = view->highlights,
                                                      [FS_HEALTH_WHITE] = view->white,
                                                      [FS_HEALTH_GRAIN] = view->grain,
                                                      [FS_HEALTH_MATCH] = likeness.match,
                                                      [FS_HEALTH_FOCUS] = likeness.focus}};
    int64_t step = time_since_last(scene, time);
    bool goes_on = !scene->last.verdict.faults && (scene->learned || scene->views);
    fs_verdict_update(&scene->last.verdict, reading->figures, scene->mean.white, step);
    reading->conditions = scene->last.verdict.faults;

    bool has_samples = !isnan(view->white);
    if (has_samples && !reading->conditions) {
        scene->age += goes_on ? step : 0;
        scene->pending += goes_on ? step : 0;
        (scene->learned ? follow : learn)(scene, view);
    }
    if (has_samples && scene->last.seen && view->fingerprint == scene->last.fingerprint)
        reading->conditions |= 1U << FS_CONDITION_REPEATED;
    scene->last.seen = true;
    scene->last.time = time;
    scene->last.fingerprint = view->fingerprint;
}
