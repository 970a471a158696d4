#include "tests/unit/cpu/random_case.h"

#include "stats/statistics.h"
#include "tests/unit/cpu/random_settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define POISON 0xa5
#define FENCE ((size_t)64)

/* Makes a reference when it is first named. */
static const struct fs_reference *find_reference(void *context, const char *name)
{
    struct fs_case *made = context;
    enum fs_role role = 0;
    while (role + 1 < FS_ROLES && strcmp(fs_role_names[role], name) != 0)
        role++;
    uint64_t state = made->seed ^ (uint64_t)(role + 1) << 56;
    if (!made->references[role].values)
        made->references[role] = fs_random_reference(&state, &made->scene, role);
    return &made->references[role];
}

static void forget_planes(struct fs_case *made)
{
    while (made->plane_count)
        fs_expected_free(&made->planes[--made->plane_count]);
}

/* False if engines may differ in what the filters give. */
static bool choose_planes(uint64_t *state, struct fs_case *made, const uint8_t *pixels, bool recordable)
{
    struct fs_inputs inputs = {&made->scene.frame, pixels, &made->settings, &made->finder};
    fs_settings_init(&made->settings);
    made->settings.each_channel =
        !recordable && (inputs.frame->bayer ? !fs_one_in(state, 4) : fs_one_in(state, 3));
    struct fs_expected sent = fs_expected_sent(&inputs, 0);
    fs_random_filters(state, &made->scene, &sent, recordable, &made->settings);
    fs_expected_free(&sent);
    bool doubtful = false;
    for (; made->plane_count < fs_expected_channels(&inputs); made->plane_count++) {
        made->planes[made->plane_count] = fs_expected_filtered(&inputs, made->plane_count);
        doubtful |= made->planes[made->plane_count].doubtful;
    }
    return !doubtful;
}

/* The frame ends at the last readable byte, starts at the first, or lies anywhere. */
static uint8_t *place_pixels(uint64_t *state, struct fs_case *made)
{
    size_t page = sysconf(_SC_PAGESIZE), bytes = made->plan->input_bytes;
    made->page_bytes = fs_round_up(bytes, page);
    uint8_t *mapping = mmap(NULL, made->page_bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping + page, made->page_bytes, PROT_READ | PROT_WRITE) != 0)
        err(EXIT_FAILURE, "mmap");
    made->pages = mapping + page;
    memset(made->pages, POISON, made->page_bytes);
    size_t room = made->page_bytes - bytes;
    const size_t offsets[] = {room, room, 0, fs_random_in(state, 0, room)};
    return made->pages + FS_ONE_OF(state, offsets);
}

/* It shares no page with another, so that it can be pinned. */
static uint8_t *fenced_poison(size_t bytes)
{
    size_t page = sysconf(_SC_PAGESIZE);
    uint8_t *memory = aligned_alloc(page, fs_round_up(bytes + 2 * FENCE, page));
    if (!memory)
        err(EXIT_FAILURE, "aligned_alloc");
    memset(memory, POISON, bytes + 2 * FENCE);
    return memory + FENCE;
}

/* Puts the image at any alignment. */
static size_t image_offset(const struct fs_case *made)
{
    return made->seed % 16;
}

static struct fs_case *create(uint64_t seed, uint64_t *state, struct fs_scene scene, bool recordable)
{
    struct fs_case *made = fs_test_memory(1, sizeof *made);
    made->seed = seed;
    made->scene = scene;
    made->finder = (struct fs_reference_finder){find_reference, made};
    uint8_t *pixels = fs_random_pixels(state, &made->scene);
    while (!choose_planes(state, made, pixels, recordable))
        forget_planes(made);
    fs_random_statistics(state, &made->scene, &made->planes[0], &made->settings);
    struct fs_error error;
    made->plan = fs_plan_create(&made->scene.frame, &made->settings, &made->finder, &error);
    if (!made->plan)
        errx(EXIT_FAILURE, "case %" PRIu64 ": %s", seed, error.message);
    made->work = (struct fs_work){
        .plan = made->plan,
        .pixels = memcpy(place_pixels(state, made), pixels, made->plan->input_bytes),
        .totals = fenced_poison(made->plan->totals_bytes),
        .image = fenced_poison(made->plan->image_bytes + image_offset(made)) + image_offset(made),
    };
    free(pixels);
    return made;
}

struct fs_case *fs_case_create(uint64_t seed)
{
    uint64_t state = seed;
    uint32_t width, height;
    fs_random_size(&state, &width, &height);
    return create(seed, &state, fs_random_scene(&state, width, height), false);
}

struct fs_case *fs_case_create_recordable(uint64_t seed, const struct fs_scene *scene)
{
    uint64_t state = seed;
    return create(seed, &state, *scene, true);
}

void fs_case_hold(struct fs_case *made, struct fs_engine *engine)
{
    struct fs_error error;
    made->holder = engine;
    for (enum fs_role role = 0; role < FS_ROLES; role++)
        if (made->references[role].values &&
            engine->hold(engine, &made->references[role], &error) != FS_MEASURED)
            errx(EXIT_FAILURE, "case %" PRIu64 ": %s", made->seed, error.message);
}

void fs_case_pin(struct fs_case *made)
{
    if (made->holder->pin && made->holder->pin(made->holder, made->pages, made->page_bytes))
        made->work.mapping = made->pages;
}

void fs_case_pin_totals(struct fs_case *made)
{
    made->work.totals_pinned = made->holder->pin && made->holder->pin(made->holder, made->work.totals - FENCE,
                                                                      FENCE + made->plan->totals_bytes);
}

void fs_case_destroy(struct fs_case *made)
{
    if (made->work.totals_pinned)
        made->holder->unpin(made->holder, made->work.totals - FENCE);
    if (made->work.mapping)
        made->holder->unpin(made->holder, made->pages);
    for (enum fs_role role = 0; role < FS_ROLES; role++) {
        if (made->references[role].values && made->holder)
            made->holder->release(made->holder, &made->references[role]);
        free(made->references[role].values);
    }
    forget_planes(made);
    size_t page = sysconf(_SC_PAGESIZE);
    munmap(made->pages - page, made->page_bytes + 2 * page);
    free(made->work.totals - FENCE);
    free(made->work.image - image_offset(made) - FENCE);
    free(made->plan);
    free(made);
}

static bool fenced(const uint8_t *memory, size_t bytes)
{
    for (size_t i = 0; i < FENCE; i++)
        if ((memory - FENCE)[i] != POISON || memory[bytes + i] != POISON)
            return false;
    return true;
}

bool fs_case_fences_hold(const struct fs_case *made)
{
    return fenced(made->work.totals, made->plan->totals_bytes) &&
           fenced(made->work.image, made->plan->image_bytes);
}

static void describe_stats(uint32_t stats)
{
    fprintf(stderr, "stats");
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++)
        if (stats & 1U << id)
            fprintf(stderr, " %s", fs_statistics[id].name);
}

static void describe_thresholds(const struct fs_thresholds *thresholds)
{
    for (uint32_t i = 0; i < thresholds->count; i++)
        fprintf(stderr, "%s %.17g", i ? "" : ", threshold", thresholds->values[i]);
}

static void describe_filter(const struct fs_filter *filter)
{
    fprintf(stderr, " %s", fs_filter_names[filter->kind]);
    if (filter->kind == FS_CORRECT)
        fprintf(stderr, "(dark '%s' or %g, flat '%s', gain %g)", filter->dark, filter->dark_level,
                filter->flat, filter->has_gain ? filter->gain : NAN);
    else if (filter->kind != FS_MEDIAN3)
        fprintf(stderr, "(%g)", filter->factor + filter->gain);
}

void fs_region_describe(const struct fs_region *region)
{
    static const char *const kinds[] = {"rectangle", "ellipse", "polygon"};
    const struct fs_outline *outline = &region->outline;
    fprintf(stderr, "  region %s: %s %ux%u at %d,%d", region->name, kinds[outline->kind],
            outline->bounds.width, outline->bounds.height, outline->bounds.x, outline->bounds.y);
    for (uint32_t i = 0; i < outline->corner_count; i++)
        fprintf(stderr, " [%d,%d]", outline->corners[i].x, outline->corners[i].y);
    describe_thresholds(&region->thresholds);
    if (region->has_stats) {
        fprintf(stderr, ", ");
        describe_stats(region->stats);
    }
    fputc('\n', stderr);
}

void fs_case_describe(const struct fs_case *made)
{
    const struct fs_scene *scene = &made->scene;
    const struct fs_frame *frame = &scene->frame;
    const struct fs_settings *settings = &made->settings;
    fprintf(stderr,
            "  case %" PRIu64 ": %ux%u %s, coding %u, stride %" PRIu64 ", bayer %d, address %p%s\n"
            "    %s from %.10g to %.10g, %u channels, %u regions\n    mask '%s'",
            made->seed, frame->width, frame->height, scene->format, frame->format.coding, frame->stride,
            frame->bayer, (const void *)made->work.pixels, made->work.mapping ? " (pinned)" : "",
            scene->pattern, scene->low, scene->low + scene->span, made->plane_count, settings->region_count,
            settings->mask);
    if (settings->has_valid)
        fprintf(stderr, ", valid [%.17g,%.17g]", settings->valid_low, settings->valid_high);
    fprintf(stderr, ", filters:");
    for (uint32_t i = 0; i < settings->filter_count; i++)
        describe_filter(&settings->filters[i]);
    fprintf(stderr, "\n    ");
    describe_stats(settings->stats);
    describe_thresholds(&settings->thresholds);
    fprintf(stderr,
            "\n    block %ux%u, %u bins, border %u, %u labels, min_area %u, max_spots %u, clip %g%s\n",
            settings->block_width, settings->block_height, settings->bins, settings->border,
            made->plan->label_count, settings->min_area, settings->max_spots, settings->clip,
            settings->strict_beam ? " then false" : "");
}
