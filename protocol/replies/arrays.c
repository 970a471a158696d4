#include "protocol/replies/arrays.h"

#include "protocol/replies/digits.h"
#include "protocol/replies/figure_json.h"

#include <math.h>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#define OPENING "{\"offset\":"

#define LEAST_STREAMED (64 * FS_KIB)
#define PREFETCH_BYTES 4096

static const char *const type_names[] = {[FS_CELL_U32] = "<u4",
                                         [FS_CELL_U64] = "<u8",
                                         [FS_CELL_F64] = "<f8",
                                         [FS_CELL_S32] = "<i4",
                                         [FS_CELL_S64] = "<i8"};

static enum fs_cell stored_cell(enum fs_shape shape, enum fs_cell cell)
{
    return shape == FS_SHAPE_MEANS ? FS_CELL_F64 : cell;
}

/* Points the walk at the next figure's window, and returns its statistic; FS_STATISTICS after the last. */
static enum fs_statistic_id step(struct fs_array_walk *walk)
{
    const struct fs_plan *plan = walk->window.plan;
    while (walk->next < plan->channel_count * plan->window_count * FS_STATISTICS) {
        enum fs_statistic_id id = walk->next % FS_STATISTICS;
        uint32_t index = walk->next++ / FS_STATISTICS;
        if (!fs_statistic_is_array(&fs_statistics[id]))
            continue;
        walk->window.channel = index / plan->window_count;
        walk->window.window = index % plan->window_count;
        const struct fs_window *window = fs_measured_window(&walk->window);
        bool null_region = walk->window.window && fs_plane_empty(&window->plane);
        if (fs_window_asks_for(window, id) && !null_region)
            return id;
    }
    return FS_STATISTICS;
}

struct fs_array_sizes fs_array_sizes(const struct fs_plan *plan)
{
    struct fs_array_sizes sizes = {0};
    struct fs_array_walk walk = {.window.plan = plan};
    for (enum fs_statistic_id id; (id = step(&walk)) < FS_STATISTICS; sizes.count++) {
        const struct fs_statistic *statistic = &fs_statistics[id];
        const struct fs_window *window = fs_measured_window(&walk.window);
        struct fs_cells cells = fs_window_cells(plan, window, statistic->array);
        sizes.bytes =
            fs_round_up(sizes.bytes, FS_ARRAY_ALIGN) +
            (uint64_t)cells.count * cells.rows * fs_cell_bytes(stored_cell(statistic->shape, cells.cell));
        sizes.text += fs_figure_bound(statistic, plan, window);
    }
    return sizes;
}

/* An integer plane's means keep the four decimals that the line would give them. */
static double mean_at(const struct fs_listing *listing, size_t index)
{
    struct fs_value mean = fs_listing_value(listing, index);
    if (mean.kind == FS_VALUE_NULL)
        return NAN;
    if (mean.kind == FS_VALUE_REAL || (listing->counts && fabs(mean.real) < 1))
        return mean.real;
    return (double)(int64_t)(mean.real * 10000 + copysign(0.5, mean.real)) / 10000;
}

/* A long array goes past the cache, where the daemon has no use for it, which is faster. */
static void copy_cells(uint8_t *to, const uint8_t *from, size_t bytes)
{
    size_t at = 0;
#ifdef __x86_64__
    if (bytes >= LEAST_STREAMED) {
        at = -(uintptr_t)to % FS_CACHE_LINE;
        memcpy(to, from, at);
        for (; at + FS_CACHE_LINE <= bytes; at += FS_CACHE_LINE) {
            __builtin_prefetch(from + at + PREFETCH_BYTES, 0, 2);
            for (size_t i = at; i < at + FS_CACHE_LINE; i += sizeof(__m128i))
                _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(from + i)));
        }
        _mm_sfence();
    }
#endif
    memcpy(to + at, from + at, bytes - at);
}

char *fs_write_array(char *at, const struct fs_figure *figure, struct fs_arrays *arrays)
{
    const struct fs_listing listing = figure->listing;
    enum fs_cell cell = stored_cell(figure->shape, listing.cell);
    uint64_t offset = fs_round_up(arrays->offset, FS_ARRAY_ALIGN),
             count = (uint64_t)figure->count * figure->rows;
    void *cells = arrays->buffer + offset;
    if (listing.means)
        for (size_t i = 0; i < count; i++)
            ((double *)cells)[i] = mean_at(&listing, i);
    else if (count)
        copy_cells(cells, listing.cells, count * fs_cell_bytes(cell));
    arrays->offset = offset + count * fs_cell_bytes(cell);

    at = stpcpy(fs_write_whole(stpcpy(at, OPENING), offset), ",\"shape\":[");
    if (figure->shape == FS_SHAPE_GRID)
        at = stpcpy(fs_write_whole(at, figure->rows), ",");
    at = stpcpy(fs_write_whole(at, figure->count), "],\"dtype\":\"");
    return stpcpy(stpcpy(at, type_names[cell]), "\"}");
}

/* Quotes inside a string are escaped, and a region named "offset" is followed by no digit. */
static const char *find_object(const char *from, const char *end)
{
    while ((from = memmem(from, end - from, OPENING, strlen(OPENING)))) {
        char next = from[strlen(OPENING)];
        if (next >= '0' && next <= '9')
            return from;
        from++;
    }
    return NULL;
}

char *fs_spell_out_arrays(char *at, const char *from, size_t bytes, struct fs_array_walk *walk)
{
    const char *end = from + bytes;
    for (const char *object; (object = find_object(from, end));) {
        struct fs_figure figure;
        enum fs_statistic_id id = step(walk);
        fs_figure_derive(&figure, id, &walk->window, NULL);
        at = fs_write_figure(mempcpy(at, from, object - from), &figure);
        from = (const char *)rawmemchr(object, '}') + 1;
    }
    return mempcpy(at, from, end - from);
}
