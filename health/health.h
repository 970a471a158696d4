/* Camera health: whether a picture is dark, washed out, out of focus or of another scene. A frame is measured
 * with a plan of its own, the totals are reduced to a view, and the stream's scene judges that view.
 * docs/health.md defines the figures. */
#pragma once

#include "stats/plan.h"

/* What one frame shows. Turning these into alarms, which takes time, is the caller's job. */
enum fs_condition {
    FS_CONDITION_DARK,
    FS_CONDITION_BRIGHT,
    FS_CONDITION_BLURRED,
    FS_CONDITION_SCENE_CHANGE,
    FS_CONDITION_REPEATED, /* the same picture as the one judged before it */
};

enum fs_health_figure {
    FS_HEALTH_BRIGHTNESS,
    FS_HEALTH_SHADOWS,
    FS_HEALTH_HIGHLIGHTS,
    FS_HEALTH_WHITE,
    FS_HEALTH_GRAIN,
    FS_HEALTH_MATCH,
    FS_HEALTH_FOCUS,
    FS_HEALTH_FIGURES,
};

extern const char *const fs_health_figure_names[FS_HEALTH_FIGURES];

struct fs_health_reading {
    uint32_t conditions; /* bit i is enum fs_condition i */
    /* NaN while unknown, and otherwise between -10 and 10. Four decimals are enough. */
    double figures[FS_HEALTH_FIGURES];
};

/* These four keep no state, and any thread may call them. */

/* Fills in the first fs_settings_bytes() of `settings`, which have no regions. `mask` names a reference, or
 * is empty. A plan of them suits every frame, if the mask does. */
void fs_health_settings(const struct fs_frame *frame, const char *mask, struct fs_settings *settings);

/* A view is plain bytes, a few kB of them, and needs nothing else to stay alive. Align it to 16. */
struct fs_health_view;
size_t fs_health_view_bytes(const struct fs_plan *plan);

/* `plan` is of fs_health_settings(). It takes under 100 kB of stack. */
void fs_health_look(const struct fs_plan *plan, const uint8_t *totals, struct fs_health_view *view);

/* The estimated nanoseconds of fs_health_look(). */
uint64_t fs_health_cost(const struct fs_plan *plan);

/* What a stream has learned, in about 10 kB. One thread at a time may use it. */
struct fs_scene;

/* NULL without memory. */
struct fs_scene *fs_scene_create(void);
void fs_scene_destroy(struct fs_scene *scene);

/* Forgets the scene, to learn it again from the next frames. */
void fs_scene_reset(struct fs_scene *scene);

/* Call it for each frame in order. `time` is in microseconds on any clock, which may jump either way. */
void fs_scene_judge(struct fs_scene *scene, const struct fs_health_view *view, int64_t time,
                    struct fs_health_reading *reading);

#define FS_SCENE_SAVED_BYTES (10 * FS_KIB) /* at most */

/* Whether the last saved or loaded copy is out of date: a scene has been learned or forgotten since, or has
 * followed five minutes of frames. */
bool fs_scene_needs_saving(const struct fs_scene *scene);

/* Returns how many bytes it wrote, in a few microseconds. A scene that is still being learned is saved as
 * none, so those bytes replace an older scene's. */
size_t fs_scene_save(struct fs_scene *scene, uint8_t bytes[static FS_SCENE_SAVED_BYTES]);

/* Returns NULL, or why these bytes are no scene, such as "it is damaged". `scene` is then unchanged. */
const char *fs_scene_load(struct fs_scene *scene, const uint8_t *bytes, size_t size);
