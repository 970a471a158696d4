#include "protocol/replies/figure_json.h"

#include "protocol/replies/digit_runs.h"
#include "protocol/replies/digits.h"
#include "protocol/replies/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_VALUE_TEXT 25                /* a box; an exact float has 24 characters at most */
#define SMALL_MEAN_TEXT FS_MAX_REAL_TEXT /* no less than a 32-bit mean with four decimals */
#define MAX_IMAGE_TEXT 96                /* without its data */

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
    case FS_VALUE_NEGATIVE:
        return fs_write_whole(stpcpy(at, "-"), value.whole);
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

/* Four decimals would leave little of a photon counter's mean. */
static bool is_small(struct fs_value value)
{
    return value.kind == FS_VALUE_FIXED && value.real != 0 && fabs(value.real) < 1;
}

char *fs_write_derived(char *at, struct fs_value value)
{
    return is_small(value) ? at + snprintf(at, MAX_VALUE_TEXT, "%.6g", value.real) : write_value(at, value);
}

static char *write_listed(char *at, struct fs_value value, const struct fs_listing *listing)
{
    return listing->counts && is_small(value) ? fs_write_real(at, value.real) : write_value(at, value);
}

double fs_value_as_printed(struct fs_value value, const struct fs_listing *listing)
{
    if (value.kind == FS_VALUE_WHOLE || value.kind == FS_VALUE_BOOLEAN)
        return (double)value.whole;
    char text[MAX_VALUE_TEXT + FS_WRITE_SLACK];
    *(listing ? write_listed(text, value, listing) : fs_write_derived(text, value)) = '\0';
    return *text == 'n' ? NAN : strtod(text, NULL);
}

/* It ends with a comma, and is left open. */
static char *write_members(char *at, const struct fs_field *fields, const struct fs_value *values,
                           uint32_t count)
{
    *at++ = '{';
    for (uint32_t i = 0; i < count; i++, *at++ = ',')
        at = fs_write_derived(stpcpy(fs_write_string(at, fields[i].key), ":"), values[i]);
    return at;
}

static char *write_spots(char *at, const struct fs_figure *figure)
{
    at = stpcpy(write_members(at, figure->fields, figure->values, figure->count), "\"list\":[");
    for (uint32_t i = 0, count = fs_spots_listed(&figure->measured); i < count; i++, *at++ = ',') {
        struct fs_value values[FS_SPOT_FIELDS];
        fs_spot_derive(&figure->measured, i, values);
        at = close_list(write_members(at, fs_spot_fields, values, FS_SPOT_FIELDS), '}');
    }
    return stpcpy(close_list(at, ']'), "}");
}

/* Whether the vector code of digit_runs.h can write the cells. */
static bool is_digit_run(const struct fs_listing *listing)
{
    return listing->cell == FS_CELL_U32 && (!listing->means || (listing->samples && !listing->invalid));
}

static char *write_real_means(char *at, const struct fs_listing *listing, size_t count)
{
    double means[64];
    for (size_t first = 0; first < count; first += FS_COUNT(means)) {
        size_t run = FS_MIN(count - first, FS_COUNT(means));
        for (size_t i = 0; i < run; i++) {
            struct fs_value value = fs_listing_value(listing, first + i);
            means[i] = value.kind == FS_VALUE_REAL ? value.real : NAN;
        }
        at = fs_write_reals(at, means, run);
    }
    return at;
}

/* Means of wide or signed sums, or of lines that leave samples out. */
static char *write_fixed_means(char *at, struct fs_listing listing, size_t count)
{
    for (size_t i = 0; i < count; i++, *at++ = ',') {
        uint32_t samples = fs_listing_samples(&listing, i);
        at = samples ? write_fixed(at, fs_cell_value(listing.cell, listing.cells, i) / samples)
                     : stpcpy(at, "null");
    }
    return at;
}

/* Signed and 64-bit sums are mostly small counts, which the vector code can write too. */
static char *write_wide_sums(char *at, const struct fs_listing *listing, size_t first, size_t end)
{
    uint32_t narrow[256];
    for (size_t run; first < end; first += run) {
        run = FS_MIN(end - first, FS_COUNT(narrow));
        uint64_t bits = 0;
        for (size_t i = 0; i < run; i++) {
            uint64_t sum = listing->cell == FS_CELL_S32
                               ? (uint64_t)((const int32_t *)listing->cells)[first + i]
                               : ((const uint64_t *)listing->cells)[first + i];
            narrow[i] = (uint32_t)sum;
            bits |= sum;
        }
        if (bits <= UINT32_MAX)
            at = fs_write_wholes(at, narrow, run);
        else
            for (size_t i = first; i < first + run; i++, *at++ = ',')
                at = write_value(at, fs_listing_value(listing, i));
    }
    return at;
}

/* The listing is a copy, which the text can't alias. */
static char *write_cells(char *at, struct fs_listing listing, size_t first, size_t count)
{
    *at++ = '[';
    if (listing.cell == FS_CELL_F64 && !listing.means)
        at = fs_write_reals(at, (const double *)listing.cells + first, count);
    else if (listing.cell == FS_CELL_F64)
        at = write_real_means(at, &listing, count);
    else if (listing.counts)
        for (size_t i = first; i < first + count; i++, *at++ = ',')
            at = write_listed(at, fs_listing_value(&listing, i), &listing);
    else if (!is_digit_run(&listing) && !listing.means)
        at = write_wide_sums(at, &listing, first, first + count);
    else if (!is_digit_run(&listing))
        at = write_fixed_means(at, listing, count);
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
        return fs_write_derived(at, figure->values[0]);
    case FS_SHAPE_LIST:
        *at++ = '[';
        for (uint32_t i = 0; i < figure->count; i++, *at++ = ',')
            at = fs_write_derived(at, figure->values[i]);
        return close_list(at, ']');
    case FS_SHAPE_RECORD:
        return close_list(write_members(at, figure->fields, figure->values, figure->count), '}');
    case FS_SHAPE_SPOTS:
        return write_spots(at, figure);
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
    const struct fs_sample_type *type = &fs_samples[plan->sample];
    uint64_t largest = (uint64_t)fmax(type->largest, -type->least);
    if (shape != FS_SHAPE_MEANS)
        return type->is_signed + digits_of(cells->samples * largest);
    return cells->need == FS_NEED_LABELS ? SMALL_MEAN_TEXT
                                         : type->is_signed + digits_of(largest) + strlen(".0001");
}

static uint64_t list_bound(uint64_t count, uint64_t item)
{
    return strlen("[]") + count * (item + strlen(","));
}

static uint64_t record_bound(const struct fs_field *fields, uint32_t count)
{
    uint64_t bound = list_bound(count, MAX_VALUE_TEXT);
    for (uint32_t i = 0; i < count; i++)
        bound += fs_string_bound(fields[i].key) + strlen(":");
    return bound;
}

uint64_t fs_spot_list_bound(const struct fs_window *window)
{
    return strlen("\"list\":") +
           list_bound(window->spot_capacity, record_bound(fs_spot_fields, FS_SPOT_FIELDS));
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
    uint32_t count = fs_value_count(statistic, plan, window);
    if (statistic->shape == FS_SHAPE_SPOTS)
        return record_bound(statistic->fields, count) + fs_spot_list_bound(window);
    return statistic->shape == FS_SHAPE_RECORD ? record_bound(statistic->fields, count)
                                               : list_bound(count, MAX_VALUE_TEXT);
}
