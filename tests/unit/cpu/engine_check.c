#include "tests/unit/cpu/engine_check.h"

#include "cpu/engine.h"
#include "tests/unit/cpu/check_totals.h"
#include "tests/unit/cpu/random_case.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_BATCH 8

static double image_sample(const uint8_t *image, enum fs_sample sample, size_t index)
{
    uint32_t bits = 0;
    memcpy(&bits, image + index * fs_sample_bytes(sample), fs_sample_bytes(sample));
    return sample == FS_F32 ? fs_float_from_bits(bits) : (double)bits;
}

/* The samples of every channel after filters, one plane after another. */
static double *reference_samples(struct fs_engine *reference, const struct fs_case *made)
{
    struct fs_settings settings = made->settings;
    settings.stats = 1U << FS_STAT_IMAGE;
    struct fs_error error;
    struct fs_plan *plan = fs_plan_create(&made->plan->frame, &settings, NULL, &error);
    if (!plan)
        errx(EXIT_FAILURE, "%s", error.message);
    struct fs_work work = {.plan = plan,
                           .pixels = made->work.pixels,
                           .totals = fs_test_memory(plan->totals_bytes, 1),
                           .image = fs_test_memory(plan->image_bytes, 1)};
    if (reference->run(reference, 0, &work, 1, &error) != FS_MEASURED)
        errx(EXIT_FAILURE, "%s", error.message);

    size_t count = plan->image_bytes / fs_sample_bytes(plan->sample);
    double *samples = fs_test_memory(count, sizeof *samples);
    for (size_t i = 0; i < count; i++)
        samples[i] = image_sample(work.image, plan->sample, i);
    free(work.totals);
    free(work.image);
    free(plan);
    return samples;
}

static bool check_image(const struct fs_work *work, const double *expected)
{
    const struct fs_plan *plan = work->plan;
    for (size_t i = 0; i < plan->image_bytes / fs_sample_bytes(plan->sample); i++) {
        double got = image_sample(work->image, plan->sample, i);
        if (got != expected[i] && !(isnan(got) && isnan(expected[i]))) {
            fprintf(stderr, "image[%zu] is %.9g, not %.9g\n", i, got, expected[i]);
            return false;
        }
    }
    return true;
}

static bool check_channel(const struct fs_work *work, uint32_t index, const double *samples)
{
    const struct fs_channel *channel = &work->plan->channels[index];
    const struct fs_window *whole = &channel->windows[0];
    for (uint32_t i = 0; i < work->plan->window_count; i++) {
        const struct fs_window *window = &channel->windows[i];
        size_t x = (window->positions.x - whole->positions.x) / whole->positions.step_x;
        size_t y = (window->positions.y - whole->positions.y) / whole->positions.step_y;
        size_t first = fs_plane_empty(&window->plane) ? 0 : y * whole->plane.width + x;
        if (!fs_check_totals(&(struct fs_measured){work->plan, work->totals, index, i}, samples + first,
                             whole->plane.width)) {
            fprintf(stderr, "  in channel %s, window %u: %ux%u from %zu,%zu\n", channel->name, i,
                    window->plane.width, window->plane.height, x, y);
            return false;
        }
    }
    return true;
}

static bool check_case(struct fs_engine *reference, const struct fs_case *made)
{
    bool same = fs_case_fences_hold(made);
    if (!same)
        fprintf(stderr, "bytes beside the totals or the image were overwritten\n");
    double *samples = reference_samples(reference, made);
    same = same && check_image(&made->work, samples);
    for (size_t i = 0, first = 0; same && i < made->plan->channel_count; i++) {
        const struct fs_plane *plane = &made->plan->channels[i].windows[0].plane;
        same = check_channel(&made->work, i, samples + first);
        first += (size_t)plane->width * plane->height;
    }
    free(samples);
    if (!same)
        fs_case_describe(made);
    return same;
}

static bool check_batch(struct fs_engine *engine, unsigned lane, struct fs_engine *reference, uint64_t *state)
{
    struct fs_case *cases[MAX_BATCH];
    struct fs_work batch[MAX_BATCH];
    size_t count = fs_random_in(state, 1, MAX_BATCH);
    for (size_t i = 0; i < count; i++) {
        cases[i] = fs_case_create(fs_random(state));
        if (fs_random(state) % 2 && engine->pin && engine->pin(engine, cases[i]->pages, cases[i]->page_bytes))
            cases[i]->work.mapping = cases[i]->pages;
        batch[i] = cases[i]->work;
    }
    struct fs_error error;
    bool measured = engine->run(engine, lane, batch, count, &error) == FS_MEASURED, same = measured;
    if (!measured)
        fprintf(stderr, "the batch failed: %s\n", error.message);
    for (size_t i = 0; i < count; i++) {
        if (!measured)
            fs_case_describe(cases[i]);
        same = same && check_case(reference, cases[i]);
        if (cases[i]->work.mapping)
            engine->unpin(engine, cases[i]->pages);
        fs_case_destroy(cases[i]);
    }
    return same;
}

bool fs_check_engine(struct fs_engine *engine, uint64_t seed, unsigned batches)
{
    struct fs_error error;
    struct fs_engine *reference = fs_cpu_engine_create(1, 0, &error);
    if (!reference)
        errx(EXIT_FAILURE, "%s", error.message);
    bool same = true;
    for (unsigned i = 0; same && i < batches; i++) {
        same = check_batch(engine, i % (FS_COST_CLASSES * engine->lanes), reference, &seed);
        if (fs_random(&seed) % 32 == 0)
            engine->rest(engine, i % (FS_COST_CLASSES * engine->lanes));
    }
    reference->destroy(reference);
    return same;
}
