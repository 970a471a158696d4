/* The reference for the kernels that total rows: each as a plain loop. */
#include "cpu/specialize.h"

FS_GENERIC bool counts(enum fs_sample sample, const struct fs_row *row, size_t x, bool leaves_out)
{
    return fs_sample_is_float(sample) ? isfinite(fs_row_real(row, x)) : !leaves_out || !row->left_out[x];
}

FS_GENERIC void bins_of(enum fs_sample sample, struct fs_row row, struct fs_binning binning,
                        uint32_t *restrict bins)
{
    for (size_t x = 0; x < row.width; x++) {
        double value = fs_row_value(sample, &row, x);
        if (isfinite(value))
            bins[fs_bin(&binning, value)]++;
    }
}

FS_GENERIC struct fs_bounds bounds_of(enum fs_sample sample, struct fs_row row, bool leaves_out)
{
    struct fs_bounds bounds = {UINT32_MAX, 0};
    for (size_t x = 0; x < row.width; x++) {
        uint32_t key = fs_row_key(sample, &row, x);
        if (counts(sample, &row, x, leaves_out))
            bounds = (struct fs_bounds){FS_MIN(bounds.min_key, key), FS_MAX(bounds.max_key, key)};
    }
    return bounds;
}

FS_GENERIC uint32_t position_of(enum fs_sample sample, struct fs_row row, uint32_t key)
{
    double value = fs_key_value(sample, key);
    for (uint32_t x = 0; x < row.width; x++)
        if (fs_row_value(sample, &row, x) == value && counts(sample, &row, x, row.left_out))
            return x;
    return 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define COLUMN_AT(name, Type, kind, Column, ...)                                                             \
    case FS_##name:                                                                                          \
        return (uint32_t)((const Column *)columns)[x];
#define ADD_TO_COLUMN(name, Type, kind, Column, ...)                                                         \
    case FS_##name:                                                                                          \
        ((Column *)columns)[x] += (Column)value;                                                             \
        break;
// NOLINTEND(bugprone-macro-parentheses)

FS_GENERIC uint32_t column_at(enum fs_sample sample, const void *columns, size_t x)
{
    switch (sample) {
        FS_SAMPLES(COLUMN_AT)
    }
    __builtin_unreachable();
}

FS_GENERIC void add_to_column(enum fs_sample sample, void *columns, size_t x, int64_t value)
{
    switch (sample) {
        FS_SAMPLES(ADD_TO_COLUMN)
    }
}

/* Narrow samples are compared and added in 32 bits, of which the compiler fits more into a vector. */
FS_GENERIC bool is_above(enum fs_sample sample, int64_t value, int64_t threshold)
{
    int64_t limit = threshold - fs_zero_key(sample);
    return fs_sample_bytes(sample) < 4 ? (int32_t)value > (int32_t)limit : value > limit;
}

FS_GENERIC uint64_t row_total(enum fs_sample sample, uint32_t narrow, uint64_t wide)
{
    if (fs_sample_bytes(sample) == 4)
        return wide;
    return fs_samples[sample].is_signed ? (uint64_t)(int32_t)narrow : narrow;
}

FS_GENERIC struct fs_row_sum sum_of(enum fs_sample sample, struct fs_row row, int64_t threshold,
                                    void *columns, bool by_column)
{
    uint32_t narrow = 0, above = 0;
    uint64_t wide = 0;
    for (size_t x = 0; x < row.width; x++) {
        int64_t value = fs_row_whole(sample, &row, x);
        narrow += value;
        wide += value;
        above += is_above(sample, value, threshold);
        if (by_column)
            add_to_column(sample, columns, x, value);
    }
    return (struct fs_row_sum){.sum.whole = row_total(sample, narrow, wide), .above = above};
}

FS_GENERIC uint64_t weight_of(enum fs_sample sample, struct fs_row row, int64_t threshold, void *columns)
{
    uint32_t narrow = 0;
    uint64_t wide = 0;
    for (size_t x = 0; x < row.width; x++) {
        int64_t value = fs_row_whole(sample, &row, x),
                weight = is_above(sample, value, threshold) ? value : 0;
        narrow += weight;
        wide += weight;
        add_to_column(sample, columns, x, weight);
    }
    return row_total(sample, narrow, wide);
}

FS_GENERIC fs_uint128 squares_of(enum fs_sample sample, struct fs_row row)
{
    uint64_t narrow = 0;
    fs_uint128 wide = 0;
    for (size_t x = 0; x < row.width; x++) {
        uint64_t value = fs_row_whole(sample, &row, x), square = value * value;
        narrow += square;
        wide += square;
    }
    return fs_sample_bytes(sample) < 4 ? narrow : wide;
}

FS_GENERIC void laplacian_of(enum fs_sample sample, const uint8_t *above, const uint8_t *middle,
                             struct fs_row below, const uint8_t *skip, struct fs_totals *totals)
{
    const struct fs_row up = fs_row_like(&below, above), row = fs_row_like(&below, middle);
    bool is_narrow = fs_sample_bytes(sample) < 4;
    int64_t sum = 0;
    uint64_t narrow = 0;
    fs_uint128 wide = 0;
    for (size_t x = 1; x + 1 < row.width; x++) {
        int64_t vertical = fs_row_whole(sample, &up, x) + fs_row_whole(sample, &below, x);
        int64_t horizontal = fs_row_whole(sample, &row, x - 1) + fs_row_whole(sample, &row, x + 1);
        int64_t value = skip && skip[x - 1] ? 0 : vertical + horizontal - 4 * fs_row_whole(sample, &row, x);
        value = is_narrow ? (int32_t)value : value;
        sum += value;
        narrow += (uint64_t)value * (uint64_t)value;
        wide += (fs_int128)value * value;
    }
    fs_totals_add_laplacian(totals, sum, is_narrow ? narrow : wide);
}

FS_GENERIC void running_sums_of(enum fs_sample sample, const void *columns, uint32_t width,
                                uint32_t block_width, uint32_t *running)
{
    uint32_t sum = 0;
    for (size_t x = 0; x < width; *running++ = sum)
        for (size_t end = FS_MIN(x + block_width, width); x < end; x++)
            sum += column_at(sample, columns, x);
}

static struct fs_row_sum sum_real(const struct fs_row *row, int64_t key, void *columns)
{
    float threshold = fs_key_float(key);
    struct fs_row_sum result = {.sum.real = 0};
    for (size_t x = 0; x < row->width; x++) {
        float value = fs_row_real(row, x);
        if (!isfinite(value)) {
            result.invalid++;
            continue;
        }
        result.sum.real += value;
        result.above += value > threshold;
        if (columns)
            ((double *)columns)[x] += value;
    }
    return result;
}

static union fs_total weigh_real(const struct fs_row *row, int64_t key, void *columns)
{
    float threshold = fs_key_float(key);
    double sum = 0;
    for (size_t x = 0; x < row->width; x++) {
        float value = fs_row_real(row, x), weight = isfinite(value) && value > threshold ? value : 0;
        sum += weight;
        ((double *)columns)[x] += weight;
    }
    return (union fs_total){.real = sum};
}

static void square_real(const struct fs_row *row, struct fs_totals *totals)
{
    double pivot = fs_key_float(totals->pivot_key), sum = 0, squares = 0;
    for (size_t x = 0; x < row->width; x++) {
        float value = fs_row_real(row, x);
        double centred = isfinite(value) ? value - pivot : 0;
        sum += centred;
        squares += centred * centred;
    }
    totals->centred_sum += sum;
    totals->squares.real += squares;
}

static void laplace_real(const uint8_t *above, const uint8_t *middle, const struct fs_row *below,
                         const uint8_t *skip, struct fs_totals *restrict totals)
{
    (void)skip;
    const struct fs_row up = fs_row_like(below, above), row = fs_row_like(below, middle);
    for (size_t x = 1; x + 1 < row.width; x++) {
        double vertical = (double)fs_row_real(&up, x) + fs_row_real(below, x);
        double horizontal = (double)fs_row_real(&row, x - 1) + fs_row_real(&row, x + 1);
        double value = vertical + horizontal - 4.0 * fs_row_real(&row, x);
        if (isfinite(value)) { /* in doubles, exactly when all five are */
            totals->laplacian_count++;
            totals->laplacian_sum.real += value;
            totals->laplacian_squares.real += value * value;
        }
    }
}

FS_GENERIC uint32_t invalid_of(enum fs_sample sample, struct fs_row row, void *restrict columns)
{
    uint32_t count = 0;
    for (size_t x = 0; x < row.width; x++) {
        uint32_t invalid = !counts(sample, &row, x, true);
        count += invalid;
        if (columns)
            add_to_column(fs_invalid_columns_like(sample), columns, x, invalid);
    }
    return count;
}

static uint32_t count_invalid_real(const struct fs_row *row, void *columns)
{
    return invalid_of(FS_F32, *row, columns);
}

static uint32_t count_invalid_whole(const struct fs_row *row, void *columns)
{
    return invalid_of(FS_U8, *row, columns);
}

FS_SAMPLES(FS_SPECIALIZE_EXTREMES)
FS_SAMPLES(FS_SPECIALIZE_BINS)
FS_SPECIALIZE_WHOLE(U8)
FS_SPECIALIZE_WHOLE(U16)
FS_SPECIALIZE_WHOLE(S16)
FS_SPECIALIZE_WHOLE(U32)
FS_SPECIALIZE_WHOLE(S32)
FS_SPECIALIZE_BLOCKS(U8)
FS_SPECIALIZE_BLOCKS(U16)
FS_SPECIALIZE_BLOCKS(S16)

static void use_scans(struct fs_kernels *kernels, enum fs_sample sample)
{
    kernels->of[sample].count_invalid = fs_sample_is_float(sample) ? count_invalid_real : count_invalid_whole;
    switch (sample) {
    case FS_U8:
        use_whole_U8(kernels);
        use_blocks_U8(kernels);
        break;
    case FS_U16:
        use_whole_U16(kernels);
        use_blocks_U16(kernels);
        break;
    case FS_S16:
        use_whole_S16(kernels);
        use_blocks_S16(kernels);
        break;
    case FS_U32:
        use_whole_U32(kernels);
        break;
    case FS_S32:
        use_whole_S32(kernels);
        break;
    case FS_F32:
        kernels->of[FS_F32].scan = (struct fs_scan_kernels){sum_real, weigh_real, square_real, laplace_real};
    }
}

static bool has_bits(const uint8_t *words, uint32_t count, uint16_t bits)
{
    const struct fs_row row = {.samples = words};
    uint16_t all = 0;
    for (size_t x = 0; x < count; x++)
        all |= fs_row_whole(FS_U16, &row, x);
    return all & bits;
}

void fs_use_scalar_scans(struct fs_kernels *kernels)
{
    kernels->has_bits = has_bits;
    FS_SAMPLES(FS_USE_EXTREMES)
    FS_SAMPLES(FS_USE_BINS)
    for (enum fs_sample sample = 0; sample < FS_SAMPLE_TYPES; sample++)
        use_scans(kernels, sample);
}
