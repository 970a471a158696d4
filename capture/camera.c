#include "capture/camera.h"

#include "capture/genicam.h"
#include "capture/messages.h"
#include "capture/pipeline.h"
#include "daemon/base/log.h"

#include <malloc.h>

#define FIRST_PAUSE (G_TIME_SPAN_SECOND / 4)
#define LONGEST_PAUSE (3 * G_TIME_SPAN_SECOND)
#define STEADY_TIME (10 * G_TIME_SPAN_SECOND) /* of frames, after which earlier trouble is forgotten */
#define CLOSING_TIME (2 * G_TIME_SPAN_SECOND)
#define MOST_UNCLOSED 8 /* each keeps its threads and memory */
#define WORKING "frames are coming"

struct fs_camera {
    const char *socket;
    const struct fs_source *source;
    GAsyncQueue *changed; /* wakes the camera's thread */

    GMutex lock;
    struct fs_entry *wanted; /* NULL once it is stopped */

    /* The camera's thread alone uses these. */
    struct fs_entry *entry;
    void *outlet;
    GPtrArray *unclosed; /* attempts that are over */
    GPtrArray *said;     /* what was logged since the camera was last steady */
};

static struct {
    GMutex lock;
    GCond fewer;
    unsigned count;
} running;

static void count_running(int change)
{
    g_mutex_lock(&running.lock);
    running.count += change;
    g_cond_signal(&running.fewer);
    g_mutex_unlock(&running.lock);
}

/* A camera that fails in the same few ways for a week fills no log. */
static void say_once(struct fs_camera *camera, int priority, const char *text)
{
    if (g_ptr_array_find_with_equal_func(camera->said, text, g_str_equal, NULL))
        return;
    if (camera->said->len == 16)
        g_ptr_array_remove_index(camera->said, 0);
    g_ptr_array_add(camera->said, g_strdup(text));
    fs_messages_log(priority, camera->entry->name, text);
}

/* Applies new settings. False once the camera is stopped. */
static bool follow_orders(struct fs_camera *camera)
{
    g_mutex_lock(&camera->lock);
    struct fs_entry *wanted = camera->wanted ? fs_entry_ref(camera->wanted) : NULL;
    g_mutex_unlock(&camera->lock);
    if (!wanted)
        return false;
    if (camera->outlet && g_strcmp0(wanted->settings, camera->entry->settings) != 0)
        camera->source->configure(camera->outlet, wanted);
    fs_entry_unref(camera->entry);
    camera->entry = wanted;
    return true;
}

static void await_change(struct fs_camera *camera, gint64 due)
{
    g_async_queue_timeout_pop(camera->changed, CLAMP(due - g_get_monotonic_time(), 0, G_TIME_SPAN_HOUR));
}

static unsigned count_unclosed(struct fs_camera *camera)
{
    gint64 unused = 0;
    for (unsigned i = camera->unclosed->len; i-- > 0;)
        if (fs_attempt_check(camera->unclosed->pdata[i], &unused).closed)
            g_ptr_array_remove_index(camera->unclosed, i);
    return camera->unclosed->len;
}

/* Returns when the attempt is over, and says whether the camera was steady. */
static bool attend(struct fs_camera *camera, struct fs_attempt *attempt)
{
    gint64 steady_from = G_MAXINT64;
    while (follow_orders(camera)) {
        gint64 due = G_MAXINT64, now = g_get_monotonic_time();
        struct fs_attempt_state state = fs_attempt_check(attempt, &due);
        if (state.delivered && steady_from == G_MAXINT64) {
            say_once(camera, LOG_INFO, WORKING);
            steady_from = now + STEADY_TIME;
        }
        if (now >= steady_from && camera->said->len) {
            /* Unless that was the last word, the log still shows a fault. */
            if (!g_str_equal(camera->said->pdata[camera->said->len - 1], WORKING))
                fs_log(LOG_INFO, "%s: " WORKING, camera->entry->name);
            g_ptr_array_set_size(camera->said, 0);
        }
        if (state.failure) {
            g_autofree char *text = g_strconcat(state.failure, "; trying again", NULL);
            say_once(camera, LOG_WARNING, text);
            return now >= steady_from;
        }
        await_change(camera, now < steady_from ? MIN(due, steady_from) : due);
    }
    fs_attempt_fail(attempt, "stopped");
    return false;
}

static bool try_once(struct fs_camera *camera)
{
    if (!camera->outlet && !(camera->outlet = camera->source->open(camera->entry, camera->socket))) {
        say_once(camera, LOG_ERR, "out of memory, descriptors or threads; trying again");
        return false;
    }
    if (count_unclosed(camera) >= MOST_UNCLOSED) {
        say_once(camera, LOG_ERR, "the source hangs each time; trying again when it lets go");
        return false;
    }
    struct fs_attempt *attempt =
        fs_attempt_start(camera->source, camera->outlet, camera->entry, camera->changed);
    bool steady = attend(camera, attempt);
    if (camera->source->cut_off)
        camera->source->cut_off(camera->outlet);
    g_ptr_array_add(camera->unclosed, attempt);
    return steady;
}

/* Pauses, and gives the last attempt time to let go of its device. */
static void rest(struct fs_camera *camera, gint64 pause)
{
    gint64 start = g_get_monotonic_time();
    while (follow_orders(camera)) {
        gint64 due = start + (count_unclosed(camera) ? MAX(pause, CLOSING_TIME) : pause);
        if (g_get_monotonic_time() >= due)
            return;
        await_change(camera, due);
    }
}

static void destroy(struct fs_camera *camera)
{
    fs_entry_unref(camera->entry);
    g_ptr_array_unref(camera->unclosed);
    g_ptr_array_unref(camera->said);
    g_async_queue_unref(camera->changed);
    g_mutex_clear(&camera->lock);
    g_free(camera);
    count_running(-1);
}

static void *run(void *context)
{
    struct fs_camera *camera = context;
    for (gint64 pause = FIRST_PAUSE; follow_orders(camera); pause = MIN(2 * pause, LONGEST_PAUSE)) {
        if (try_once(camera)) {
            pause = FIRST_PAUSE;
            malloc_trim(0);
        }
        rest(camera, pause);
    }
    if (camera->outlet)
        camera->source->close(camera->outlet);
    gint64 due = g_get_monotonic_time() + CLOSING_TIME;
    while (count_unclosed(camera) && g_get_monotonic_time() < due)
        await_change(camera, due);
    destroy(camera);
    return NULL;
}

struct fs_camera *fs_camera_start(struct fs_entry *entry, const char *socket)
{
    struct fs_camera *camera = g_new(struct fs_camera, 1);
    *camera = (struct fs_camera){.socket = socket,
                                 .source = entry->kind == FS_SOURCE_GENICAM ? &fs_genicam : &fs_pipeline,
                                 .changed = g_async_queue_new(),
                                 .wanted = fs_entry_ref(entry),
                                 .entry = fs_entry_ref(entry),
                                 .unclosed = g_ptr_array_new_with_free_func(fs_attempt_unref),
                                 .said = g_ptr_array_new_with_free_func(g_free)};
    g_mutex_init(&camera->lock);
    count_running(1);
    g_autoptr(GThread) thread = g_thread_try_new("fs-camera", run, camera, NULL);
    if (thread)
        return camera;
    fs_entry_unref(camera->wanted);
    destroy(camera);
    return NULL;
}

static void order(struct fs_camera *camera, struct fs_entry *entry)
{
    /* The lock also keeps a stopped camera from freeing its queue before the push. */
    g_mutex_lock(&camera->lock);
    fs_entry_unref(camera->wanted);
    camera->wanted = entry;
    g_async_queue_push(camera->changed, camera);
    g_mutex_unlock(&camera->lock);
}

static bool same_features(const cJSON *a, const cJSON *b)
{
    for (a = a ? a->child : NULL, b = b ? b->child : NULL; a && b; a = a->next, b = b->next)
        if (!g_str_equal(a->string, b->string) || !cJSON_Compare(a, b, true))
            return false;
    return a == b;
}

bool fs_camera_update(struct fs_camera *camera, struct fs_entry *entry)
{
    const struct fs_entry *old = camera->wanted;
    if (!g_str_equal(old->source, entry->source) || old->rate != entry->rate ||
        old->timeout != entry->timeout || old->timeout_given != entry->timeout_given ||
        !same_features(old->features, entry->features))
        return false;
    order(camera, fs_entry_ref(entry));
    return true;
}

void fs_camera_stop(void *camera)
{
    order(camera, NULL);
}

void fs_cameras_await_closed(void)
{
    gint64 due = g_get_monotonic_time() + CLOSING_TIME;
    g_mutex_lock(&running.lock);
    while (running.count && g_cond_wait_until(&running.fewer, &running.lock, due))
        continue;
    g_mutex_unlock(&running.lock);
}
