#include "protocol/replies/figure_json.h"

#include "protocol/replies/digit_runs.h"
#include "protocol/replies/digits.h"
#include "protocol/replies/text.h"

#include <math.h>

#define MAX_VALUE_TEXT 25 /* a box; an exact float has 24 characters at most */
#define MAX_IMAGE_TEXT 96 /* without its data */

/* Items are written with a comma after each, and the last comma becomes the bracket. */
static char *close_list(char *at, char bracket)
{
    at -= at[-1] == ',';
    *at++ = bracket;
    return at;
}

static char *write_fixed(char *at, double value)
{
    if (!(fabs(value) <= FS_LARGEST_FIXED))
        return fs_write_real(at, value);
    if (value <= -0.00005) /* what rounds to 0 gets no sign */
        *at++ = '-';
    return fs_write_fixed(at, fabs(value));
}

static char *write_value(char *at, struct fs_value value)
{
    switch (value.kind) {
    case FS_VALUE_WHOLE:
        return fs_write_whole(at, value.whole);
    case FS_VALUE_FIXED:
        return write_fixed(at, value.real);
    case FS_VALUE_REAL:
        return fs_write_real(at, value.real);
    case FS_VALUE_SAMPLE:
        /* Not finite only if the client changed the frame while it was measured. */
        return isfinite(value.real) ? fs_write_exact(at, value.real) : stpcpy(at, "null");
    case FS_VALUE_BOOLEAN:
        return stpcpy(at, value.whole ? "true" : "false");
    case FS_VALUE_BOX: {
        const uint32_t box[] = {value.box.x, value.box.y, value.box.width, value.box.height};
        return close_list(fs_write_wholes(stpcpy(at, "["), box, FS_COUNT(box)), ']');
    }
    case FS_VALUE_NULL:
        break;
    }
    return stpcpy(at, "null");
}

/* Whether the vector code of digit_runs.h can write the cells. */
static bool is_digit_run(const struct fs_listing *listing)
{
    return listing->cell == FS_CELL_U32 && (!listing->means || (listing->samples && !listing->invalid));
}

/* The listing is a copy, which the text can't alias. */
static char *write_cells(char *at, struct fs_listing listing, size_t first, size_t count)
{
    *at++ = '[';
    if (listing.cell == FS_CELL_F64)
        for (size_t i = first; i < first + count; i++, *at++ = ',') {
            struct fs_value value = fs_listing_value(&listing, i);
            at = fs_write_real(at, value.kind == FS_VALUE_REAL ? value.real : NAN);
        }
    else if (!is_digit_run(&listing))
        for (size_t i = first; i < first + count; i++, *at++ = ',')
            at = write_value(at, fs_listing_value(&listing, i));
    else if (listing.means)
        at = fs_write_means(at, listing.cells, count, listing.samples);
    else
        at = fs_write_wholes(at, (const uint32_t *)listing.cells + first, count);
    return close_list(at, ']');
}

char *fs_write_figure(char *at, const struct fs_figure *figure)
{
    switch (figure->shape) {
    case FS_SHAPE_VALUE:
        return write_value(at, figure->values[0]);
    case FS_SHAPE_LIST:
        *at++ = '[';
        for (uint32_t i = 0; i < figure->count; i++, *at++ = ',')
            at = write_value(at, figure->values[i]);
        return close_list(at, ']');
    case FS_SHAPE_RECORD:
        *at++ = '{';
        for (uint32_t i = 0; i < figure->count; i++, *at++ = ',')
            at = write_value(stpcpy(fs_write_string(at, figure->fields[i].key), ":"), figure->values[i]);
        return close_list(at, '}');
    case FS_SHAPE_GRID:
        *at++ = '[';
        for (size_t row = 0; row < figure->rows; row++, *at++ = ',')
            at = write_cells(at, figure->listing, row * figure->count, figure->count);
        return close_list(at, ']');
    default:
        return write_cells(at, figure->listing, 0, figure->count);
    }
}

static uint64_t digits_of(uint64_t value)
{
    char text[FS_WRITE_SLACK];
    return fs_write_whole(text, value) - text;
}

static uint64_t cell_bound(enum fs_shape shape, const struct fs_plan *plan, const struct fs_cells *cells)
{
    if (cells->cell == FS_CELL_F64)
        return FS_MAX_REAL_TEXT;
    if (!cells->summed)
        return digits_of(cells->samples);
    uint64_t largest = (uint64_t)fs_samples[plan->sample].largest;
    return shape == FS_SHAPE_MEANS ? digits_of(largest) + strlen(".0001")
                                   : digits_of(cells->samples * largest);
}

static uint64_t list_bound(uint64_t count, uint64_t item)
{
    return strlen("[]") + count * (item + strlen(","));
}

uint64_t fs_figure_bound(const struct fs_statistic *statistic, const struct fs_plan *plan,
                         const struct fs_window *window)
{
    if (statistic->shape == FS_SHAPE_IMAGE)
        return MAX_IMAGE_TEXT;
    if (!statistic->derive) {
        struct fs_cells cells = fs_window_cells(plan, window, statistic->array);
        uint64_t row = list_bound(cells.count, cell_bound(statistic->shape, plan, &cells));
        return statistic->shape == FS_SHAPE_GRID ? list_bound(cells.rows, row) : row;
    }
    uint32_t count = fs_value_count(statistic, plan);
    uint64_t bound = list_bound(count, MAX_VALUE_TEXT);
    for (uint32_t i = 0; i < count && statistic->shape == FS_SHAPE_RECORD; i++)
        bound += fs_string_bound(statistic->fields[i].key) + strlen(":");
    return bound;
}
