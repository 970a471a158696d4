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

static struct fs_bounds key_bounds(const struct fs_scan *scan)
{
    if (fs_select_needs(scan->window))
        return (struct fs_bounds){~scan->totals->inverted_min_key, scan->totals->max_key};
    return (struct fs_bounds){0, UINT32_MAX >> (32 - 8 * fs_sample_bytes(scan->plan->sample))};
}

void fs_select_ranks(struct fs_scan *scan)
{
    const struct fs_plane *plane = &scan->window->plane;
    const struct fs_settings *settings = scan->plan->settings;
    const struct fs_bounds bounds = key_bounds(scan);
    uint64_t samples = (uint64_t)plane->width * plane->height, ranks[FS_MAX_PERCENTILES];
    uint32_t *keys = scan->totals->ranked_keys, count = settings->percentile_count;
    uint32_t places[FS_MAX_PERCENTILES] = {0}; /* each percentile's table, then its cell in that */
    if (fs_scan_left_out(scan) == samples)
        return;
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
