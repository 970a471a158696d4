#include "tests/unit/cpu/random_frame.h"

#include "stats/plane.h"
#include "tests/unit/cpu/random.h"

#include <math.h>

const char *const fs_role_names[FS_ROLES] = {"mask", "dark", "flat", "labels"};

static const float odd_floats[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0F, -0.0F};

/* One sample in so many is an odd one. */
static const uint32_t rarities[] = {UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX, 500, 500, 20, 2};

void fs_random_size(uint64_t *state, uint32_t *width, uint32_t *height)
{
    static const uint32_t largest[][2] = {{4, 4},     {12, 12},   {70, 20},  {70, 70},   {140, 40}, {300, 12},
                                          {200, 150}, {300, 300}, {20, 700}, {1500, 20}, {66, 8},   {33, 33}};
    const uint32_t *limit = FS_ONE_OF(state, largest);
    *width = fs_random_in(state, 1, limit[0]);
    *height = fs_random_in(state, 1, limit[1]);
    if (fs_one_in(state, 40)) { /* engines count large planes in other ways */
        *width += 256;
        *height += 128;
    }
    if (fs_one_in(state, 5))
        *width = fs_round_up(*width, 16);
    if (fs_one_in(state, 100)) {
        uint32_t thin = fs_random_in(state, 1, 3), side = FS_MAX_SIDE - fs_random_in(state, 0, 2);
        bool wide = fs_one_in(state, 2);
        *width = wide ? side : thin;
        *height = wide ? thin : side;
    }
}

static const char *choose_format(uint64_t *state)
{
    static const char *const plain[] = {"gray8",   "gray12", "gray16", "gray32f",
                                        "gray16s", "gray32", "gray32s"};
    static const char *const common[] = {"Z16",    "rgb24",         "bgr24", "rgba", "rgb48", "rgb32f",
                                         "rgb32f", "rgb32f_planar", "gbrp",  "yuyv", "nv12",  "yuv420p"};
    if (fs_one_in(state, 2))
        return FS_ONE_OF(state, plain);
    if (fs_one_in(state, 3))
        return FS_ONE_OF(state, common);
    /* Some codings have one format and others dozens, so the coding is chosen first. */
    enum fs_coding coding = fs_random_in(state, 0, FS_CODINGS - 1);
    const char *chosen = NULL;
    struct fs_format format;
    for (uint32_t i = 0, found = 0; fs_format_name(i); i++)
        if (fs_layout_find(fs_format_name(i), &format) && format.coding == coding &&
            fs_one_in(state, ++found))
            chosen = fs_format_name(i);
    return chosen;
}

/* Containers make codings, depths and row orders that have no name. */
static void vary_as_containers_do(uint64_t *state, struct fs_frame *frame)
{
    struct fs_format *format = &frame->format;
    if (format->coding == FS_CODING_F32 && format->planes == 1) {
        format->coding = fs_one_in(state, 2) ? FS_CODING_F32_BE : FS_CODING_F32;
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

static void choose_levels(uint64_t *state, struct fs_scene *scene)
{
    static const double floats[][2] = {{0, 1},        {0, 1},        {-1, 2},   {-100, 256},        {1e6, 1},
                                       {0, 0x1p-120}, {0, 0x1p-135}, {0.25, 0}, {-0x1p100, 0x1p101}};
    const struct fs_sample_type *type = &fs_samples[fs_coding_sample(scene->frame.format.coding)];
    double least = type->least, all = type->largest - least;
    const double integers[][2] = {
        {0, scene->frame.full_scale}, {0, scene->frame.full_scale}, {least, all}, {least, all}, {least, 3},
        {type->largest - 3, 3},       {fmax(least, -20), 200},      {10, 100}};
    const double *levels = type->is_float ? FS_ONE_OF(state, floats) : FS_ONE_OF(state, integers);
    scene->low = levels[0];
    scene->span = levels[1];
}

/* Planes in any order, with gaps between them and strides of their own. */
static void scatter_planes(uint64_t *state, struct fs_frame *frame)
{
    uint32_t unit = fs_one_in(state, 2) ? 4 : 1, planes = frame->format.planes;
    uint64_t end = 0;
    frame->has_offsets = true;
    for (uint32_t turn = 0, first = fs_random_in(state, 0, 3); turn < planes; turn++) {
        uint32_t i = (first + turn) % planes;
        struct fs_frame_plane plane = fs_frame_plane(frame, i);
        frame->plane_strides[i] = plane.row_bytes + fs_random_in(state, 0, 9) * unit;
        frame->plane_offsets[i] = end + fs_random_in(state, 0, 200) * unit;
        end = frame->plane_offsets[i] + plane.rows * frame->plane_strides[i];
    }
}

struct fs_scene fs_random_scene(uint64_t *state, uint32_t width, uint32_t height)
{
    struct fs_scene scene = {.format = choose_format(state)};
    struct fs_frame *frame = &scene.frame;
    fs_frame_init(frame, scene.format, width, height);
    if (fs_one_in(state, 5))
        vary_as_containers_do(state, frame);
    if (frame->format.colour == FS_MONO && fs_one_in(state, 6))
        frame->bayer = fs_random_in(state, FS_BAYER_RGGB, FS_BAYER_GBRG);
    if (!frame->bottom_up && fs_one_in(state, 2)) {
        uint32_t unit = fs_one_in(state, 2) ? 4 : 1;
        frame->stride = fs_frame_row_bytes(frame) + fs_random_in(state, 0, 17) * unit;
    } else if (!frame->bottom_up && fs_one_in(state, 3)) {
        scatter_planes(state, frame);
    }
    choose_levels(state, &scene);
    return scene;
}

enum pattern { BYTES, NOISE, SPECKLE, DOTS, CHECKERS, DIAGONALS, COMB, SNAKE, SPIRAL, BEAM, PATTERNS };

static const char *const pattern_names[PATTERNS] = {"bytes",     "noise", "speckle", "dots",   "checkers",
                                                    "diagonals", "comb",  "snake",   "spiral", "beam"};

struct drawing {
    enum pattern pattern;
    int width, height, period;
    double density, noise;
    double x, y, sigma_x, sigma_y, tilt; /* of a beam */
};

static struct drawing choose_drawing(uint64_t *state, const struct fs_frame *frame)
{
    static const enum pattern common[] = {BYTES, BYTES, NOISE, SPECKLE, BEAM, BEAM};
    static const double densities[] = {0.01, 0.1, 0.3,
                                       0.41, 0.5, 0.95}; /* at 0.41 spots start to span a plane */
    static const double noises[] = {0, 0, 0.01, 0.2};
    struct drawing drawing = {.width = frame->width, .height = frame->height};
    drawing.pattern = fs_one_in(state, 2) ? FS_ONE_OF(state, common) : fs_random_in(state, 0, PATTERNS - 1);
    drawing.period = fs_random_in(state, 2, 5);
    drawing.density = FS_ONE_OF(state, densities);
    drawing.noise = FS_ONE_OF(state, noises);
    drawing.x = fs_random_fraction(state) * frame->width;
    drawing.y = fs_random_fraction(state) * frame->height;
    drawing.sigma_x = 0.3 + fs_random_fraction(state) * frame->width / 10;
    drawing.sigma_y = 0.3 + fs_random_fraction(state) * frame->height / 10;
    drawing.tilt = fs_random_fraction(state) * 2 - 1;
    return drawing;
}

/* Rings two apart, each cut open and joined to the next. */
static bool on_spiral(const struct drawing *drawing, int x, int y)
{
    int ring = FS_MIN(FS_MIN(x, drawing->width - 1 - x), FS_MIN(y, drawing->height - 1 - y));
    return (ring % 2 == 0) != (x == ring && y == ring + 1);
}

/* From 0 to 1. */
static double brightness(uint64_t *state, const struct drawing *drawing, int x, int y)
{
    int period = drawing->period;
    double across = (x - drawing->x) / drawing->sigma_x;
    double down = (y - drawing->y) / drawing->sigma_y + drawing->tilt * across;
    switch (drawing->pattern) {
    case SPECKLE:
        return fs_random_fraction(state) < drawing->density;
    case DOTS:
        return x % period == 0 && y % period == 0;
    case CHECKERS:
        return (x + y) % 2;
    case DIAGONALS:
        return (x + (drawing->tilt < 0 ? drawing->height - y : y)) % (period + 1) == 0;
    case COMB: /* its teeth meet only in the last row */
        return x % period == 0 || y == drawing->height - 1;
    case SNAKE:
        return x % 2 == 0 || y == (x % 4 == 1 ? drawing->height - 1 : 0);
    case SPIRAL:
        return on_spiral(drawing, x, y);
    case BEAM:
        return exp(-(across * across + down * down) / 2);
    default:
        return fs_random_fraction(state);
    }
}

/* Noise in every bit, which is above full scale for most words; or few values, the lowest or the highest. */
static void fill_bytes(uint64_t *state, uint8_t *pixels, size_t bytes)
{
    static const uint8_t styles[][2] = {{0xff, 0}, {0xff, 0}, {0xff, 0}, {0x0f, 0}, {0x81, 0},
                                        {3, 0xfc}, {0, 0xff}, {0, 0},    {0, 0x80}, {0, 0x7f}};
    const uint8_t *style = FS_ONE_OF(state, styles);
    for (size_t i = 0; i < bytes; i++)
        pixels[i] = (fs_random(state) & style[0]) | style[1];
}

static void store(enum fs_coding coding, uint8_t *at, double value)
{
    enum fs_sample sample = fs_coding_sample(coding);
    uint32_t bytes = fs_sample_bytes(sample);
    uint32_t bits = fs_sample_is_float(sample) ? fs_float_bits(value) : (uint32_t)llrint(value);
    if (fs_coding_is_big_endian(coding))
        bits = __builtin_bswap32(bits) >> (32 - 8 * bytes);
    memcpy(at, &bits, bytes);
}

/* Odd samples are a detector's gaps and hot pixels, or floats that aren't finite. Floats lie on a grid, so
 * that most sums are the same in whatever order an engine adds them up. */
static void draw(uint64_t *state, const struct fs_scene *scene, const struct drawing *drawing,
                 uint8_t *pixels)
{
    const struct fs_format *format = &scene->frame.format;
    const struct fs_sample_type *type = &fs_samples[fs_coding_sample(format->coding)];
    const double odd_integers[] = {type->least, type->largest, 0, type->is_signed ? -1 : 1};
    uint32_t rarity = fs_one_in(state, 30) ? 1 : FS_ONE_OF(state, rarities);
    for (unsigned i = 0; i < format->planes; i++) {
        struct fs_frame_plane plane = fs_frame_plane(&scene->frame, i);
        for (size_t y = 0; y < plane.rows; y++) {
            uint8_t *row = pixels + plane.offset + y * plane.stride_bits / 8;
            for (size_t x = 0; x < plane.row_bytes / type->bytes; x++) {
                double level = brightness(state, drawing, x / format->components[0].pitch, y);
                level += drawing->noise * (fs_random_fraction(state) - level);
                level = type->is_float ? rint(level * 65536) / 65536 : level;
                double value = scene->low + scene->span * level;
                if (fs_one_in(state, rarity))
                    value = type->is_float ? odd_floats[fs_random_in(state, 0, rarity == 1 ? 3 : 5)]
                                           : FS_ONE_OF(state, odd_integers);
                store(format->coding, row + x * type->bytes, value);
            }
        }
    }
}

uint8_t *fs_random_pixels(uint64_t *state, struct fs_scene *scene)
{
    size_t bytes = fs_frame_bytes(&scene->frame);
    uint8_t *pixels = fs_test_memory(bytes, 1);
    struct drawing drawing = choose_drawing(state, &scene->frame);
    bool packed = fs_coding_is_packed(scene->frame.format.coding);
    drawing.pattern = packed ? BYTES : drawing.pattern;
    scene->pattern = pattern_names[drawing.pattern];
    fill_bytes(state, pixels, bytes);
    if (drawing.pattern != BYTES)
        draw(state, scene, &drawing, pixels);
    return pixels;
}

static float label_at(uint64_t *state, const struct drawing *drawing, uint32_t style, int x, int y)
{
    switch (style) {
    case 0:
        return fs_random_in(state, 0, 2);
    case 1:
        return fs_random_in(state, 0, 999);
    case 2:
        return (uint32_t)(x / (drawing->period * 9) + y / 7 * 3);
    case 3:
        return drawing->period - 3; /* one label, or none */
    default:
        return floor(hypot(x - drawing->x, y - drawing->y) / (drawing->period - 1));
    }
}

static float operand_at(uint64_t *state, const struct fs_scene *scene, const struct drawing *drawing,
                        enum fs_role role, uint32_t style, int x, int y)
{
    static const float masks[] = {1, 1, 255, -1, 0x1p-140F};
    if (role == FS_ROLE_LABELS)
        return label_at(state, drawing, style, x, y);
    if (role == FS_ROLE_DARK)
        return scene->low + scene->span * fs_random_in(state, 0, style % 2 ? 255 : 15) / 256;
    if (role == FS_ROLE_FLAT)
        return (float)fs_random_in(state, 200, 300) / (style % 2 ? 256.0F : 1);
    if (style < 2) /* gaps between modules */
        return x % 37 < drawing->period || y % 23 < drawing->period - 2;
    return fs_random_fraction(state) < drawing->density / (style == 2 ? 1 : 8) ? FS_ONE_OF(state, masks) : 0;
}

struct fs_reference fs_random_reference(uint64_t *state, const struct fs_scene *scene, enum fs_role role)
{
    static const float odd_numbers[] = {-1, 0.5F, 65536, 1e30F, 0x1p-140F, 65535};
    struct fs_reference reference = {.width = scene->frame.width, .height = scene->frame.height};
    size_t count = (size_t)reference.width * reference.height;
    reference.values = fs_test_memory(count * sizeof(float) + FS_REFERENCE_SLACK, 1);
    fill_bytes(state, (uint8_t *)(reference.values + count), FS_REFERENCE_SLACK);
    struct drawing drawing = choose_drawing(state, &scene->frame);
    uint32_t style = fs_random_in(state, 0, 5), rarity = FS_ONE_OF(state, rarities);
    uint32_t last_number = fs_one_in(state, 8) ? FS_COUNT(odd_numbers) - 1 : 2;
    for (size_t i = 0; i < count; i++) {
        float value =
            operand_at(state, scene, &drawing, role, style, i % reference.width, i / reference.width);
        if (fs_one_in(state, rarity))
            value = fs_one_in(state, 2) ? FS_ONE_OF(state, odd_floats)
                                        : odd_numbers[fs_random_in(state, 0, last_number)];
        reference.values[i] = value;
    }
    fs_reference_summarize(&reference);
    return reference;
}
