#include "protocol/replies/figure_json.h"

#include "protocol/replies/digit_runs.h"
#include "protocol/replies/digits.h"
#include "protocol/replies/text.h"

#include <math.h>

#define MAX_VALUE_TEXT 26 /* a box, with its comma */
#define MAX_RECORD_TEXT 128

/* Items are written with a comma after each, and the last comma becomes the bracket. */
static char *close_list(char *at, char bracket)
{
    at -= at[-1] == ',';
    *at++ = bracket;
    return at;
}

static char *write_cells(char *at, enum fs_cell cell, const void *cells, size_t first, size_t count)
{
    *at++ = '[';
    if (cell == FS_CELL_U32) {
        at = fs_write_wholes(at, (const uint32_t *)cells + first, count);
    } else if (cell == FS_CELL_U64) {
        for (size_t i = first; i < first + count; i++, *at++ = ',')
            at = fs_write_whole(at, ((const uint64_t *)cells)[i]);
    } else {
        for (size_t i = first; i < first + count; i++, *at++ = ',')
            at = fs_write_real(at, ((const double *)cells)[i]);
    }
    return close_list(at, ']');
}

static char *write_means(char *at, const struct fs_figure *figure)
{
    *at++ = '[';
    if (figure->cell == FS_CELL_U32 && figure->samples) {
        at = fs_write_means(at, figure->cells, figure->count, figure->samples);
    } else {
        const double *sums = figure->cells;
        for (uint32_t i = 0; i < figure->count; i++, *at++ = ',') {
            uint32_t samples = figure->samples ? figure->samples - figure->invalid[i] : 0;
            at = fs_write_real(at, samples ? sums[i] / samples : NAN);
        }
    }
    return close_list(at, ']');
}

static char *write_value(char *at, const struct fs_value *value)
{
    switch (value->kind) {
    case FS_VALUE_WHOLE:
        return fs_write_whole(at, value->whole);
    case FS_VALUE_FIXED:
        return fs_write_fixed(at, value->real);
    case FS_VALUE_REAL:
        return fs_write_real(at, value->real);
    case FS_VALUE_SAMPLE:
        /* Not finite only if the client changed the frame while it was measured. */
        return isfinite(value->real) ? fs_write_exact(at, value->real) : stpcpy(at, "null");
    case FS_VALUE_BOOLEAN:
        return stpcpy(at, value->whole ? "true" : "false");
    case FS_VALUE_BOX: {
        const uint32_t box[] = {value->box.x, value->box.y, value->box.width, value->box.height};
        return write_cells(at, FS_CELL_U32, box, 0, FS_COUNT(box));
    }
    default:
        return stpcpy(at, "null");
    }
}

static char *write_values(char *at, const struct fs_figure *figure)
{
    bool record = figure->shape == FS_SHAPE_RECORD;
    *at++ = record ? '{' : '[';
    for (uint32_t i = 0; i < figure->count; i++, *at++ = ',') {
        if (record)
            at = stpcpy(fs_write_string(at, figure->names[i]), ":");
        at = write_value(at, &figure->values[i]);
    }
    return close_list(at, record ? '}' : ']');
}

char *fs_write_figure(char *at, const struct fs_figure *figure)
{
    switch (figure->shape) {
    case FS_SHAPE_VALUE:
        return write_value(at, &figure->values[0]);
    case FS_SHAPE_CELLS:
        return write_cells(at, figure->cell, figure->cells, 0, figure->count);
    case FS_SHAPE_GRID:
        *at++ = '[';
        for (size_t row = 0; row < figure->rows; row++, *at++ = ',')
            at = write_cells(at, figure->cell, figure->cells, row * figure->count, figure->count);
        return close_list(at, ']');
    case FS_SHAPE_MEANS:
        return write_means(at, figure);
    default:
        return write_values(at, figure);
    }
}

static uint64_t digits_of(uint64_t value)
{
    char text[FS_WRITE_SLACK];
    return fs_write_whole(text, value) - text;
}

uint64_t fs_figure_bound(const struct fs_statistic *statistic, const struct fs_plan *plan,
                         const struct fs_window *window)
{
    const struct fs_plane *plane = &window->plane;
    bool floats = plan->sample == FS_F32;
    uint64_t largest = plan->sample == FS_U8 ? UINT8_MAX : UINT16_MAX;
    uint64_t mean = floats ? FS_MAX_REAL_TEXT : digits_of(largest) + strlen(".0001");
    switch (statistic->array) {
    case FS_BLOCKS: {
        uint64_t area =
            (uint64_t)FS_MIN(plan->block_width, plane->width) * FS_MIN(plan->block_height, plane->height);
        uint64_t sum = floats ? FS_MAX_REAL_TEXT : digits_of(area * largest);
        return 2 + window->blocks_y * (3 + window->blocks_x * (sum + 1));
    }
    case FS_ROWS:
        return 2 + plane->height * (mean + 1);
    case FS_COLUMNS:
        return 2 + plane->width * (mean + 1);
    case FS_BINS:
        return 2 + plan->binning.bins * (digits_of((uint64_t)plane->width * plane->height) + 1);
    default:
        return statistic->needs & FS_NEED_RANKS ? FS_MAX_PERCENTILES * MAX_VALUE_TEXT : MAX_RECORD_TEXT;
    }
}
