#include "cpu/select.h"

#define DIGIT_BITS 8
#define DIGITS (1U << DIGIT_BITS)

/* A tree of tables, whose root is at the start of `cells`. The deepest tables count one digit of the keys.
 * The others give, for each digit, the position of the next table, or 0 if no percentile lies that way. */
struct tree {
    uint32_t *cells;
    uint32_t root_shift; /* bits of a key below the root's digit */
    uint32_t shift;      /* and below the digit being counted */
};

uint32_t fs_find_rank(const uint32_t *counters, uint32_t count, uint64_t *rank)
{
    uint32_t index = 0;
    for (; index + FS_COUNTER_GROUP < count; index += FS_COUNTER_GROUP) {
        uint32_t total = fs_group_total(counters + index);
        if (total >= *rank)
            break;
        *rank -= total;
    }
    for (; index + 1 < count && counters[index] < *rank; index++)
        *rank -= counters[index];
    return index;
}

static inline void count_key(struct tree tree, uint32_t key, uint32_t times)
{
    uint32_t cell = key >> tree.root_shift;
    for (uint32_t shift = tree.root_shift; shift > tree.shift;) {
        if (__builtin_expect(!tree.cells[cell], 1))
            return;
        shift -= DIGIT_BITS;
        cell = tree.cells[cell] + (key >> shift) % DIGITS;
    }
    tree.cells[cell] += times;
}

static inline void count_floats(struct tree tree, struct fs_row row)
{
    for (size_t x = 0; x < row.width; x++) {
        uint32_t key = fs_float_key(fs_row_real(&row, x));
        if (key > fs_float_key(-INFINITY) && key < fs_float_key(INFINITY))
            count_key(tree, key, 1);
    }
}

/* The passes over large planes get loops with constant shifts. */
static void count_float_row(struct tree tree, struct fs_row row)
{
    if (tree.root_shift != 16)
        count_floats(tree, row);
    else if (tree.shift == 16)
        count_floats((struct tree){tree.cells, 16, 16}, row);
    else if (tree.shift == 8)
        count_floats((struct tree){tree.cells, 16, 8}, row);
    else
        count_floats((struct tree){tree.cells, 16, 0}, row);
}

/* Keys count from the least, and none may pass the greatest even if the frame changes. */
static inline uint32_t bounded_key(struct fs_bounds bounds, uint32_t key)
{
    return FS_MIN(key - bounds.min_key, bounds.max_key - bounds.min_key);
}

/* Those that are left out are counted as zeros, and taken out again. */
static inline void count_integers(struct tree tree, enum fs_sample sample, struct fs_bounds bounds,
                                  struct fs_row row)
{
    if (!tree.root_shift)
        for (size_t x = 0; x < row.width; x++)
            tree.cells[bounded_key(bounds, fs_row_key(sample, &row, x))]++;
    else
        for (size_t x = 0; x < row.width; x++)
            count_key(tree, bounded_key(bounds, fs_row_key(sample, &row, x)), 1);
    count_key(tree, bounded_key(bounds, fs_zero_key(sample)), -row.left_out_count);
}

static void count_row(struct tree tree, enum fs_sample sample, struct fs_bounds bounds, struct fs_row row)
{
    switch (sample) {
    case FS_U8: /* always tallied instead */
        break;
    case FS_U16:
        count_integers(tree, FS_U16, (struct fs_bounds){0, UINT16_MAX}, row);
        break;
    case FS_S16:
        count_integers(tree, FS_S16, (struct fs_bounds){0, UINT16_MAX}, row);
        break;
    case FS_U32:
        count_integers(tree, FS_U32, bounds, row);
        break;
    case FS_S32:
        count_integers(tree, FS_S32, bounds, row);
        break;
    case FS_F32:
        count_float_row(tree, row);
    }
}

/* A key past the bounds ranks as the greatest. */
static void select_within(struct fs_scan *scan, struct fs_bounds bounds)
{
    const struct fs_plane *plane = &scan->window->plane;
    const struct fs_settings *settings = scan->plan->settings;
    uint64_t samples = (uint64_t)plane->width * plane->height, ranks[FS_MAX_PERCENTILES];
    uint32_t *keys = scan->totals->ranked_keys, count = settings->percentile_count;
    uint32_t places[FS_MAX_PERCENTILES] = {0}; /* each percentile's table, then its cell in that */
    for (uint32_t i = 0; i < count; i++) {
        ranks[i] = fs_rank(settings->percentiles[i], samples - fs_scan_left_out(scan));
        keys[i] = bounds.min_key;
    }

    uint32_t root_bits = samples >= FS_MANY_SAMPLES ? 2 * DIGIT_BITS : DIGIT_BITS, root_shift = 0;
    while ((bounds.max_key - bounds.min_key) >> root_shift >> root_bits)
        root_shift += DIGIT_BITS;
    struct tree tree = {scan->workspace->counters, root_shift, root_shift};
    uint32_t start = 0, end = 1U << root_bits; /* of the deepest tables */
    for (;; tree.shift -= DIGIT_BITS) {
        memset(tree.cells + start, 0, (end - start) * sizeof(uint32_t));
        for (uint32_t y = 0; y < plane->height; y++)
            count_row(tree, plane->sample, bounds, fs_window_row(&scan->rows, y));
        for (uint32_t i = 0; i < count; i++) {
            uint32_t digit = fs_find_rank(tree.cells + places[i], start ? DIGITS : end, &ranks[i]);
            keys[i] += digit << tree.shift;
            places[i] += digit;
        }
        if (!tree.shift)
            return;

        memset(tree.cells + start, 0, (end - start) * sizeof(uint32_t));
        start = end;
        for (uint32_t i = 0; i < count; i++) {
            if (!tree.cells[places[i]]) {
                tree.cells[places[i]] = end;
                end += DIGITS;
            }
            places[i] = tree.cells[places[i]];
        }
    }
}

/* A few hot pixels stretch the bounds of counts that are mostly small. If the mean suggests so, one pass over
 * the least values is tried first. */
static bool select_among_least(struct fs_scan *scan, struct fs_bounds bounds, uint64_t samples)
{
    const struct fs_totals *totals = scan->totals;
    enum fs_sample sample = scan->plan->sample;
    double mean = fs_total_value(sample, totals->sum) / (double)samples;
    if (samples < FS_MANY_SAMPLES || bounds.max_key - bounds.min_key <= UINT16_MAX ||
        mean - fs_key_value(sample, bounds.min_key) > UINT16_MAX / 8.0)
        return false;
    bounds.max_key = bounds.min_key + UINT16_MAX;
    select_within(scan, bounds);
    for (uint32_t i = 0; i < scan->plan->settings->percentile_count; i++)
        if (totals->ranked_keys[i] == bounds.max_key)
            return false;
    return true;
}

void fs_select_ranks(struct fs_scan *scan)
{
    const struct fs_plane *plane = &scan->window->plane;
    uint64_t samples = (uint64_t)plane->width * plane->height - fs_scan_left_out(scan);
    const struct fs_bounds extremes = {~scan->totals->inverted_min_key, scan->totals->max_key};
    if (!samples)
        return;
    if (!fs_select_needs(scan->window))
        select_within(scan, (struct fs_bounds){0, UINT32_MAX >> (32 - 8 * fs_sample_bytes(plane->sample))});
    else if (!select_among_least(scan, extremes, samples))
        select_within(scan, extremes);
}
