#include "tests/unit/cpu/random_case.h"

#include "stats/statistics.h"

#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define POISON 0xa5
#define FENCE ((size_t)64)
#define ONE_OF(state, choices) ((choices)[fs_random_in(state, 0, FS_COUNT(choices) - 1)])

uint64_t fs_random(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15U; /* SplitMix64 */
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return mixed ^ mixed >> 31;
}

uint32_t fs_random_in(uint64_t *state, uint32_t low, uint32_t high)
{
    return low + fs_random(state) % ((uint64_t)high - low + 1);
}

static bool one_in(uint64_t *state, uint32_t count)
{
    return fs_random(state) % count == 0;
}

static double fraction(uint64_t *state)
{
    return (double)(fs_random(state) >> 11) * 0x1p-53;
}

void *fs_test_memory(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        err(EXIT_FAILURE, "calloc");
    return memory;
}

static const char *choose_format(uint64_t *state)
{
    static const char *const plain[] = {"gray8", "gray12", "gray16", "gray32f"};
    uint32_t count = 0;
    while (fs_format_name(count))
        count++;
    return one_in(state, 3) ? ONE_OF(state, plain) : fs_format_name(fs_random_in(state, 0, count - 1));
}

/* Containers make codings, depths and row orders that have no name. */
static void vary_as_containers_do(uint64_t *state, struct fs_frame *frame)
{
    struct fs_format *format = &frame->format;
    if (format->coding == FS_CODING_F32 && format->planes == 1) {
        format->coding = one_in(state, 2) ? FS_CODING_F32_BE : FS_CODING_F32;
        frame->bottom_up = true;
    } else if (format->coding == FS_CODING_U16) {
        format->coding = FS_CODING_U16_BE;
        frame->full_scale = fs_random_in(state, 256, UINT16_MAX);
    } else if (format->colour == FS_YUV && format->planes == 3) {
        format->coding = FS_CODING_U16;
        format->bits = fs_random_in(state, 9, 16);
        frame->full_scale = fs_format_full_scale(format);
    }
}

static struct fs_frame choose_frame(uint64_t *state, const char *format)
{
    static const uint32_t largest[][2] = {{4, 4},     {12, 12},   {70, 20},  {70, 70},   {140, 40}, {300, 12},
                                          {200, 150}, {300, 300}, {20, 700}, {1500, 20}, {66, 8},   {33, 33}};
    const uint32_t *limit = ONE_OF(state, largest);
    uint32_t width = fs_random_in(state, 1, limit[0]), height = fs_random_in(state, 1, limit[1]);
    if (one_in(state, 40)) { /* engines count large planes in other ways */
        width += 256;
        height += 128;
    }
    if (one_in(state, 5))
        width = fs_round_up(width, 16);
    if (one_in(state, 100)) {
        uint32_t thin = fs_random_in(state, 1, 3), side = FS_MAX_SIDE - fs_random_in(state, 0, 2);
        bool wide = one_in(state, 2);
        width = wide ? side : thin;
        height = wide ? thin : side;
    }
    struct fs_frame frame;
    fs_frame_init(&frame, format, width, height);
    if (one_in(state, 5))
        vary_as_containers_do(state, &frame);
    if (frame.format.colour == FS_MONO && one_in(state, 5))
        frame.bayer = fs_random_in(state, FS_BAYER_RGGB, FS_BAYER_GBRG);
    if (!frame.bottom_up && one_in(state, 2))
        frame.stride = fs_frame_row_bytes(&frame) + fs_random_in(state, 0, 17) * (one_in(state, 2) ? 4 : 1);
    return frame;
}

static uint32_t choose_block(uint64_t *state)
{
    static const uint32_t sides[] = {1, 2, 6, 8, 16, 16, 16, 25, 32, 64, 200, 257, 258, 300, FS_MAX_SIDE};
    return one_in(state, 3) ? fs_random_in(state, 1, 40) : ONE_OF(state, sides);
}

static double choose_level(uint64_t *state, double full_scale)
{
    const double edges[] = {-1, -0.5, 0, full_scale - 1, full_scale, full_scale + 1, -1e300, 1e300};
    return one_in(state, 4) ? ONE_OF(state, edges) : fraction(state) * full_scale;
}

static void choose_distribution(uint64_t *state, double full_scale, struct fs_settings *settings)
{
    static const uint32_t bins[] = {1, 2, 10, 16, 64, 100, 256, 256, 256, 1000, 4096};
    settings->bins = one_in(state, 40) ? 65536 : ONE_OF(state, bins);
    settings->has_range = one_in(state, 2);
    settings->range_low = (fraction(state) - 0.3) * full_scale;
    settings->range_high = settings->range_low + (fraction(state) + 0.01) * full_scale;
    if (one_in(state, 2)) { /* whole ends put samples exactly on the edges of bins */
        settings->range_low = floor(settings->range_low);
        settings->range_high = ceil(settings->range_high);
    }
    if (one_in(state, 2))
        settings->percentile_count = fs_random_in(state, 1, FS_MAX_PERCENTILES);
    for (uint32_t i = 0; i < settings->percentile_count; i++)
        settings->percentiles[i] =
            one_in(state, 4) ? 50000 * fs_random_in(state, 0, 2) : fs_random_in(state, 0, 100000);
}

static void choose_filters(uint64_t *state, struct fs_settings *settings)
{
    static const uint32_t factors[] = {2, 2, 2, 2, 3, 3, 4, 5, 7, 8, 9, 64};
    settings->filter_count = fs_random_in(state, 1, one_in(state, 8) ? FS_MAX_FILTERS : 2);
    for (uint32_t i = 0; i < settings->filter_count; i++) {
        struct fs_filter *filter = &settings->filters[i];
        filter->kind = fs_random_in(state, 0, FS_FILTER_KINDS - 1);
        if (filter->kind == FS_SUBSAMPLE)
            filter->factor = ONE_OF(state, factors);
        if (filter->kind == FS_SUBTRACT_ROW_MEAN)
            filter->gain = one_in(state, 2) ? 1 : fraction(state) * 4 - 2;
    }
}

static void choose_regions(uint64_t *state, const struct fs_frame *frame, struct fs_settings *settings)
{
    settings->region_count = one_in(state, 20) ? FS_MAX_REGIONS : fs_random_in(state, 1, 4);
    for (uint32_t i = 0; i < settings->region_count; i++) {
        struct fs_rectangle *rectangle = &settings->regions[i].outline.bounds;
        snprintf(settings->regions[i].name, sizeof settings->regions[i].name, "%u", i);
        rectangle->x = fs_random_in(state, 0, frame->width);
        rectangle->y = fs_random_in(state, 0, frame->height);
        rectangle->width = fs_random_in(state, 1, frame->width);
        rectangle->height = fs_random_in(state, 1, frame->height);
    }
}

static void choose_settings(uint64_t *state, const struct fs_frame *frame, struct fs_settings *settings)
{
    uint32_t all = (1U << FS_STATISTICS) - 1;
    fs_settings_init(settings);
    uint32_t stats[] = {settings->stats, all, 0, 0};
    stats[2] = fs_random(state) & all;
    stats[3] = 1U << fs_random_in(state, 0, FS_STATISTICS - 1);
    settings->stats = ONE_OF(state, stats);
    settings->block_width = choose_block(state);
    settings->block_height = one_in(state, 3) ? choose_block(state) : settings->block_width;
    settings->thresholds.count = fs_random_in(state, 0, one_in(state, 3) ? FS_MAX_THRESHOLDS : 1);
    settings->thresholds.is_list = settings->thresholds.count > 1;
    for (uint32_t i = 0; i < settings->thresholds.count; i++)
        settings->thresholds.values[i] = choose_level(state, frame->full_scale);
    choose_distribution(state, frame->full_scale, settings);
    settings->each_channel = frame->bayer || one_in(state, 3);
    if (one_in(state, 2))
        choose_filters(state, settings);
    if (one_in(state, 4))
        choose_regions(state, frame, settings);
}

/* Noise in every bit, which is above full scale for most words; or few values, the lowest or the highest. */
static void fill_bytes(uint64_t *state, uint8_t *pixels, size_t bytes)
{
    static const uint8_t styles[][2] = {{0xff, 0}, {0xff, 0}, {0xff, 0}, {0x0f, 0},
                                        {0x81, 0}, {3, 0xfc}, {0, 0xff}, {0, 0}};
    const uint8_t *style = ONE_OF(state, styles);
    for (size_t i = 0; i < bytes; i++)
        pixels[i] = (fs_random(state) & style[0]) | style[1];
}

static bool subtracts_means(const struct fs_settings *settings)
{
    for (uint32_t i = 0; i < settings->filter_count; i++)
        if (settings->filters[i].kind == FS_SUBTRACT_ROW_MEAN)
            return true;
    return false;
}

/* Values lie on a grid, so that a row's mean is the same in whatever order an engine adds it up. */
static void fill_floats(uint64_t *state, const struct fs_plan *plan, uint8_t *pixels)
{
    static const float styles[][2] = {{0, 1},         {0, 1},     {-1, 2},
                                      {-100, 256},    {1e6F, 1},  {0, 0x1p-120F},
                                      {0, 0x1p-135F}, {0.25F, 0}, {-0x1p100F, 0x1p101F}};
    static const float odd[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0F, -0.0F};
    static const uint32_t rarities[] = {UINT32_MAX, UINT32_MAX, UINT32_MAX, 500, 20, 2, 1};
    const float *style = ONE_OF(state, styles);
    uint32_t rarity = ONE_OF(state, rarities);
    bool any_bits = !subtracts_means(plan->settings) && one_in(state, 8);
    for (unsigned i = 0; i < plan->frame.format.planes; i++) {
        struct fs_frame_plane plane = fs_frame_plane(&plan->frame, i);
        for (size_t y = 0; y < plane.rows; y++) {
            for (size_t at = 0; at < plane.row_bytes; at += sizeof(float)) {
                float value = style[0] + style[1] * ((float)fs_random_in(state, 0, 65535) / 65536);
                if (one_in(state, rarity))
                    value = odd[fs_random_in(state, 0, rarity == 1 ? 3 : FS_COUNT(odd) - 1)];
                uint32_t bits = any_bits ? fs_random(state) : fs_float_bits(value);
                bits = plan->frame.format.coding == FS_CODING_F32_BE ? __builtin_bswap32(bits) : bits;
                memcpy(pixels + plane.offset + y * plane.stride_bits / 8 + at, &bits, sizeof bits);
            }
        }
    }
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
    return made->pages + ONE_OF(state, offsets);
}

static uint8_t *fenced_poison(size_t bytes)
{
    uint8_t *memory = fs_test_memory(bytes + 2 * FENCE, 1);
    memset(memory, POISON, bytes + 2 * FENCE);
    return memory + FENCE;
}

/* Puts the image at any alignment. */
static size_t image_offset(const struct fs_case *made)
{
    return made->seed % 16;
}

struct fs_case *fs_case_create(uint64_t seed)
{
    struct fs_case *made = fs_test_memory(1, sizeof *made);
    uint64_t state = made->seed = seed;
    made->format = choose_format(&state);
    struct fs_frame frame = choose_frame(&state, made->format);
    choose_settings(&state, &frame, &made->settings);
    struct fs_error error;
    made->plan = fs_plan_create(&frame, &made->settings, NULL, &error);
    if (!made->plan)
        errx(EXIT_FAILURE, "%s", error.message);

    uint8_t *pixels = place_pixels(&state, made);
    if (fs_coding_sample(frame.format.coding) == FS_F32)
        fill_floats(&state, made->plan, pixels);
    else
        fill_bytes(&state, pixels, made->plan->input_bytes);
    made->work = (struct fs_work){
        .plan = made->plan,
        .pixels = pixels,
        .totals = fenced_poison(made->plan->totals_bytes),
        .image = fenced_poison(made->plan->image_bytes + image_offset(made)) + image_offset(made),
    };
    return made;
}

void fs_case_destroy(struct fs_case *made)
{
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

void fs_case_describe(const struct fs_case *made)
{
    const struct fs_frame *frame = &made->plan->frame;
    const struct fs_settings *settings = &made->settings;
    fprintf(stderr,
            "  case %" PRIu64 ": %ux%u %s, coding %u, stride %" PRIu64 ", bayer %d, address %p%s\n"
            "  needs %#x, block %ux%u, threshold %g, %u bins, %u channels, %u regions, filters:",
            made->seed, frame->width, frame->height, made->format, frame->format.coding, frame->stride,
            frame->bayer, (const void *)made->work.pixels, made->work.mapping ? " (pinned)" : "",
            made->plan->needs, settings->block_width, settings->block_height, settings->thresholds.values[0],
            settings->bins, made->plan->channel_count, settings->region_count);
    for (uint32_t i = 0; i < settings->filter_count; i++)
        fprintf(stderr, " %s(%g)", fs_filter_names[settings->filters[i].kind],
                settings->filters[i].factor + settings->filters[i].gain);
    fputc('\n', stderr);
}
