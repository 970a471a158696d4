#include "tests/unit/cpu/recording_check.h"

#include "tests/unit/cpu/check_case.h"
#include "tests/unit/cpu/compare.h"

#include <pthread.h>

#define MAX_FRAMES 6
#define MAX_LANES 3
#define RECORDINGS 2 /* each frame goes to all of them */
#define VARIANCE_ACCURACY 1e-5

struct frame {
    struct fs_case *made;
    bool filtered, measured;
    struct fs_plan *plan;
    struct fs_expected sent;
    uint8_t *totals[RECORDINGS];
};

struct lane {
    struct fs_engine *engine;
    unsigned index;
    pthread_t thread;
    size_t count, batch_size;
    struct fs_work works[MAX_FRAMES * (RECORDINGS + 1)];
};

struct trial {
    struct fs_recording recordings[RECORDINGS];
    size_t frame_count;
    struct frame frames[MAX_FRAMES];
};

static void require(enum fs_outcome outcome, const struct fs_error *error)
{
    if (outcome != FS_MEASURED)
        errx(EXIT_FAILURE, "recording: %s", error->message);
}

static void make_frame(uint64_t *state, struct fs_engine *engine, const struct fs_scene *scene,
                       struct frame *frame)
{
    struct fs_case *made = frame->made = fs_case_create_recordable(fs_random(state), scene);
    fs_case_hold(made, engine);
    if (fs_one_in(state, 2))
        fs_case_pin(made);
    frame->filtered = fs_one_in(state, 2);
    frame->measured = fs_one_in(state, 2);
    struct fs_error error;
    frame->plan = fs_plan_create_recording(&scene->frame, frame->filtered ? &made->settings : NULL,
                                           &made->finder, &error);
    if (!frame->plan)
        errx(EXIT_FAILURE, "recording: %s", error.message);
    frame->sent =
        fs_expected_sent(&(struct fs_inputs){&scene->frame, made->work.pixels, &made->settings, NULL}, 0);
    for (size_t i = 0; i < RECORDINGS; i++)
        frame->totals[i] = fs_test_memory(frame->plan->totals_bytes, 1);
}

static void free_frame(struct frame *frame)
{
    for (size_t i = 0; i < RECORDINGS; i++)
        free(frame->totals[i]);
    fs_expected_free(&frame->sent);
    free(frame->plan);
    fs_case_destroy(frame->made);
}

static void queue_frame(uint64_t *state, struct trial *trial, const struct frame *frame, struct lane *lane)
{
    const struct fs_work *work = &frame->made->work;
    size_t measured_after = fs_random_in(state, 0, RECORDINGS - 1);
    for (size_t i = 0; i < RECORDINGS; i++) {
        lane->works[lane->count++] = (struct fs_work){.plan = frame->plan,
                                                      .pixels = work->pixels,
                                                      .mapping = work->mapping,
                                                      .totals = frame->totals[i],
                                                      .recording = &trial->recordings[i]};
        if (frame->measured && i == measured_after)
            lane->works[lane->count++] = *work;
    }
}

static void *run_lane(void *argument)
{
    struct lane *lane = argument;
    struct fs_error error;
    fs_engine_enlist(lane->engine);
    for (size_t i = 0; i < lane->count; i += lane->batch_size) {
        size_t count = FS_MIN(lane->batch_size, lane->count - i);
        require(lane->engine->run(lane->engine, lane->index, lane->works + i, count, &error), &error);
    }
    return NULL;
}

static void run_lanes(uint64_t *state, struct fs_engine *engine, struct trial *trial)
{
    struct lane lanes[MAX_LANES];
    unsigned count = fs_random_in(state, 1, MAX_LANES), all = FS_COST_CLASSES * engine->lanes;
    unsigned first = fs_random(state) % all;
    for (unsigned i = 0; i < count; i++) {
        size_t batch_size = fs_one_in(state, 3) ? fs_random_in(state, 1, 4) : FS_MAX_BATCH;
        lanes[i] = (struct lane){.engine = engine, .index = (first + i) % all, .batch_size = batch_size};
    }
    for (size_t i = 0; i < trial->frame_count; i++)
        queue_frame(state, trial, &trial->frames[i], &lanes[fs_random(state) % count]);
    for (unsigned i = 0; i < count; i++)
        if (pthread_create(&lanes[i].thread, NULL, run_lane, &lanes[i]) != 0)
            errx(EXIT_FAILURE, "can't start a thread");
    for (unsigned i = 0; i < count; i++)
        pthread_join(lanes[i].thread, NULL);
}

static double kept_of(enum fs_keep keep, const double *samples, size_t count, double *tolerance)
{
    struct fs_sum sum = {0};
    double min = INFINITY, max = -INFINITY, squares = 0;
    for (size_t i = 0; i < count; i++) {
        fs_sum_add(&sum, samples[i]);
        min = fmin(min, samples[i]);
        max = fmax(max, samples[i]);
        for (size_t j = 0; j < i; j++)
            squares += (samples[i] - samples[j]) * (samples[i] - samples[j]);
    }
    if (keep == FS_KEEP_MIN || keep == FS_KEEP_MAX)
        return keep == FS_KEEP_MIN ? min : max;
    if (keep == FS_KEEP_VARIANCE) {
        *tolerance = VARIANCE_ACCURACY * squares / count / count + FLT_TRUE_MIN;
        return squares / count / count;
    }
    double divisor = keep == FS_KEEP_MEAN ? count : 1;
    *tolerance = (fabs(sum.value) * FLT_EPSILON + fs_sum_doubt(&sum)) / divisor + FLT_TRUE_MIN;
    return sum.value / divisor;
}

static bool check_pixel(const struct trial *trial, enum fs_keep keep, size_t index, float got)
{
    static const char *const names[FS_KEEPS] = {"mean", "variance", "sum", "min", "max"};
    double samples[MAX_FRAMES], tolerance = 0;
    size_t count = 0;
    for (size_t i = 0; i < trial->frame_count; i++) {
        const struct frame *frame = &trial->frames[i];
        samples[count] = (frame->filtered ? &frame->made->planes[0] : &frame->sent)->values[index];
        count += isfinite(samples[count]) != 0;
    }
    float expected = count ? kept_of(keep, samples, count, &tolerance) : NAN;
    if (fs_near(names[keep], index, got, expected, tolerance))
        return true;
    fprintf(stderr, "  recorded from");
    for (size_t i = 0; i < count; i++)
        fprintf(stderr, " %.10g", samples[i]);
    fputc('\n', stderr);
    return false;
}

static bool check_values(struct fs_engine *engine, const struct trial *trial, struct fs_recording *recording)
{
    size_t count = (size_t)recording->width * recording->height;
    float *values = memset(fs_test_memory(count, sizeof *values), 0xa5, count * sizeof *values);
    struct fs_error error;
    require(engine->finish_recording(engine, recording, values, &error), &error);
    bool same = true;
    for (size_t i = 0; same && i < count; i++)
        same = check_pixel(trial, recording->keep, i, values[i]);
    free(values);
    return same;
}

static void describe(const struct trial *trial)
{
    for (size_t i = 0; i < trial->frame_count; i++) {
        fprintf(stderr, "  frame %zu, recorded %s%s:\n", i,
                trial->frames[i].filtered ? "after filters" : "as sent",
                trial->frames[i].measured ? " and measured" : "");
        fs_case_describe(trial->frames[i].made);
    }
}

bool fs_check_recording(struct fs_engine *engine, uint64_t seed, bool trace)
{
    uint64_t *state = &seed;
    uint32_t width, height;
    fs_random_size(state, &width, &height);
    struct trial trial = {.frame_count = fs_random_in(state, 1, MAX_FRAMES)};
    /* Frames of one scene can have a variance that is tiny beside their mean. */
    bool mixed = fs_one_in(state, 2);
    struct fs_scene scene = fs_random_scene(state, width, height);
    for (size_t i = 0; i < trial.frame_count; i++) {
        scene = mixed ? fs_random_scene(state, width, height) : scene;
        make_frame(state, engine, &scene, &trial.frames[i]);
    }
    if (trace)
        describe(&trial);
    struct fs_error error;
    for (size_t i = 0; i < RECORDINGS; i++) {
        trial.recordings[i] = (struct fs_recording){
            .keep = fs_random_in(state, 0, FS_KEEPS - 1), .width = width, .height = height};
        require(engine->start_recording(engine, &trial.recordings[i], &error), &error);
    }
    run_lanes(state, engine, &trial);

    bool same = true;
    for (size_t i = 0; i < RECORDINGS; i++) {
        bool abandoned = i && fs_one_in(state, 8);
        same = same && (abandoned || check_values(engine, &trial, &trial.recordings[i]));
        engine->drop_recording(engine, &trial.recordings[i]);
    }
    if (!same)
        describe(&trial);
    for (size_t i = 0; i < trial.frame_count; i++) {
        same = same && (!trial.frames[i].measured || fs_check_case(trial.frames[i].made));
        free_frame(&trial.frames[i]);
    }
    return same;
}
