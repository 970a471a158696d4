/* The reference: every kernel as a plain loop. */
#include "cpu/specialize.h"

#include <math.h>

FS_GENERIC void put_sample(enum fs_sample sample, uint8_t *out, size_t x, uint32_t bits)
{
    switch (sample) {
    case FS_U8:
        out[x] = bits;
        break;
    case FS_U16:
        ((uint16_t *)out)[x] = bits;
        break;
    case FS_S16:
    case FS_U32:
    case FS_S32:
    case FS_F32:
        ((float *)out)[x] = fs_float_from_bits(bits);
    }
}

/* A float holds any sample of these types exactly. */
FS_GENERIC float value_at(enum fs_sample sample, const struct fs_row *row, size_t x)
{
    switch (sample) {
    case FS_U8:
    case FS_U16:
        return (float)fs_row_whole(sample, row, x);
    case FS_S16:
    case FS_U32:
    case FS_S32:
    case FS_F32:
        return fs_row_real(row, x);
    }
    __builtin_unreachable();
}

void fs_scalar_gather(const struct fs_gather *gather, uint32_t y, uint8_t *out)
{
    const struct fs_source source = gather->source;
    const uint8_t *base = source.space == FS_INPUT ? gather->workspace->pixels : gather->workspace->scratch;
    for (uint32_t x = 0, width = gather->width; x < width; x++)
        put_sample(fs_coding_sample(source.coding), out, x, fs_source_sample(&source, base, x, y));
}

static void prepare_gather(struct fs_gather *gather)
{
    gather->row = fs_scalar_gather;
}

static struct fs_row row_like(const struct fs_row *row, const uint8_t *samples)
{
    return (struct fs_row){.samples = samples, .ahead = samples, .width = row->width};
}

static float middle_of(float a, float b, float c)
{
    float low = FS_MIN(a, b), high = FS_MAX(a, b), capped = FS_MIN(high, c);
    return FS_MAX(low, capped);
}

struct sorted_column {
    float low, middle, high;
};

FS_GENERIC struct sorted_column sort_column(enum fs_sample sample, const struct fs_row rows[3], size_t x)
{
    float v[3];
    for (size_t i = 0; i < 3; i++) {
        v[i] = value_at(sample, &rows[i], x);
        v[i] = isfinite(v[i]) ? v[i] : INFINITY;
    }
    float low = FS_MIN(v[0], v[1]), high = FS_MAX(v[0], v[1]);
    return (struct sorted_column){FS_MIN(low, v[2]), middle_of(v[0], v[1], v[2]), FS_MAX(high, v[2])};
}

/* With each column sorted, the median lies among the highest low, the middle middle and the lowest high. */
FS_GENERIC void median_of(enum fs_sample sample, const uint8_t *above, const uint8_t *middle,
                          struct fs_row below, uint8_t *out, const uint8_t *destination)
{
    (void)destination;
    const struct fs_row rows[3] = {row_like(&below, above), row_like(&below, middle), below};
    struct sorted_column left = sort_column(sample, rows, 0), centre = left;
    for (size_t x = 0; x < rows[0].width; x++) {
        struct sorted_column right = x + 1 < rows[0].width ? sort_column(sample, rows, x + 1) : centre;
        float low = FS_MAX(left.low, centre.low), high = FS_MIN(left.high, centre.high);
        float median = middle_of(FS_MAX(low, right.low), middle_of(left.middle, centre.middle, right.middle),
                                 FS_MIN(high, right.high));
        put_sample(sample, out, x, fs_sample_is_float(sample) ? fs_float_bits(median) : (uint32_t)median);
        left = centre;
        centre = right;
    }
}

FS_GENERIC void subtract_from(enum fs_sample sample, struct fs_row row, double offset, float *out,
                              const uint8_t *destination)
{
    (void)destination;
    for (size_t x = 0; x < row.width; x++)
        out[x] = (float)(value_at(sample, &row, x) - offset);
}

FS_GENERIC void bins_of(enum fs_sample sample, struct fs_row row, const struct fs_binning *binning,
                        uint32_t *restrict bins)
{
    for (size_t x = 0; x < row.width; x++) {
        float value = value_at(sample, &row, x);
        if (isfinite(value))
            bins[fs_bin(binning, value)]++;
    }
}

FS_GENERIC uint32_t column_at(enum fs_sample sample, const void *columns, size_t x)
{
    switch (sample) {
    case FS_U8:
        return ((const uint16_t *)columns)[x];
    case FS_U16:
        return ((const uint32_t *)columns)[x];
    case FS_S16:
    case FS_U32:
    case FS_S32:
    case FS_F32:
        break;
    }
    __builtin_unreachable();
}

FS_GENERIC void add_to_column(enum fs_sample sample, void *columns, size_t x, uint32_t value)
{
    switch (sample) {
    case FS_U8:
        ((uint16_t *)columns)[x] += value;
        break;
    case FS_U16:
        ((uint32_t *)columns)[x] += value;
        break;
    case FS_S16:
    case FS_U32:
    case FS_S32:
    case FS_F32:
        __builtin_unreachable();
    }
}

FS_GENERIC struct fs_row_sum sum_of(enum fs_sample sample, struct fs_row row, int64_t threshold,
                                    void *columns, bool by_column)
{
    uint32_t sum = 0, above = 0;
    for (size_t x = 0; x < row.width; x++) {
        uint32_t value = fs_row_whole(sample, &row, x);
        sum += value;
        above += (int32_t)value > (int32_t)threshold;
        if (by_column)
            add_to_column(sample, columns, x, value);
    }
    return (struct fs_row_sum){.sum.whole = sum, .above = above};
}

FS_GENERIC uint64_t weight_of(enum fs_sample sample, struct fs_row row, int64_t threshold, void *columns)
{
    uint32_t sum = 0;
    for (size_t x = 0; x < row.width; x++) {
        uint32_t value = fs_row_whole(sample, &row, x),
                 weight = (int32_t)value > (int32_t)threshold ? value : 0;
        sum += weight;
        add_to_column(sample, columns, x, weight);
    }
    return sum;
}

FS_GENERIC uint64_t squares_of(enum fs_sample sample, struct fs_row row)
{
    uint64_t squares = 0;
    for (size_t x = 0; x < row.width; x++) {
        uint64_t value = fs_row_whole(sample, &row, x);
        squares += value * value;
    }
    return squares;
}

FS_GENERIC void bounds_of(enum fs_sample sample, struct fs_row row, struct fs_totals *totals)
{
    uint32_t least = UINT32_MAX, greatest = 0;
    for (size_t x = 0; x < row.width; x++) {
        uint32_t value = fs_row_whole(sample, &row, x);
        least = FS_MIN(least, value);
        greatest = FS_MAX(greatest, value);
    }
    fs_totals_bound(totals, least, greatest);
}

FS_GENERIC void laplacian_of(enum fs_sample sample, const uint8_t *above, const uint8_t *middle,
                             struct fs_row below, struct fs_totals *totals)
{
    const struct fs_row up = row_like(&below, above), row = row_like(&below, middle);
    int64_t sum = 0, squares = 0;
    for (size_t x = 1; x + 1 < row.width; x++) {
        uint32_t vertical = fs_row_whole(sample, &up, x) + fs_row_whole(sample, &below, x);
        uint32_t horizontal = fs_row_whole(sample, &row, x - 1) + fs_row_whole(sample, &row, x + 1);
        int64_t value = (int32_t)(vertical + horizontal - 4 * fs_row_whole(sample, &row, x));
        sum += value;
        squares += value * value;
    }
    fs_totals_add_laplacian(totals, sum, squares);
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

static void bound_real(const struct fs_row *row, struct fs_totals *restrict totals)
{
    for (size_t x = 0; x < row->width; x++) {
        float value = fs_row_real(row, x);
        if (isfinite(value))
            fs_totals_bound(totals, fs_float_key(value), fs_float_key(value));
    }
}

static void laplace_real(const uint8_t *above, const uint8_t *middle, const struct fs_row *below,
                         struct fs_totals *restrict totals)
{
    const struct fs_row up = row_like(below, above), row = row_like(below, middle);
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

static uint32_t count_invalid(const struct fs_row *restrict row, uint32_t *columns)
{
    uint32_t count = 0;
    for (size_t x = 0; x < row->width; x++) {
        uint32_t invalid = !isfinite(fs_row_real(row, x));
        count += invalid;
        if (columns)
            columns[x] += invalid;
    }
    return count;
}

/* What every type has. */
#define SPECIALIZE(type, ...)                                                                                \
    FS_SPECIALIZE_FILTERS(type)                                                                              \
    static void bin_##type(const struct fs_row *row, const struct fs_binning *binning, uint32_t *bins)       \
    {                                                                                                        \
        bins_of(FS_##type, *row, binning, bins);                                                             \
    }
#define USE(type, ...)                                                                                       \
    use_filters_##type(kernels);                                                                             \
    kernels->of[FS_##type].bin = bin_##type;                                                                 \
    use_scans(kernels, FS_##type);

FS_SAMPLES(SPECIALIZE)
FS_SPECIALIZE_WHOLE(U8)
FS_SPECIALIZE_WHOLE(U16)

static void use_scans(struct fs_kernels *kernels, enum fs_sample sample)
{
    switch (sample) {
    case FS_U8:
        use_whole_U8(kernels);
        break;
    case FS_U16:
        use_whole_U16(kernels);
        break;
    case FS_S16:
    case FS_U32:
    case FS_S32:
    case FS_F32:
        kernels->of[FS_F32].scan =
            (struct fs_scan_kernels){sum_real, weigh_real, square_real, bound_real, laplace_real};
        kernels->of[FS_F32].count_invalid = count_invalid;
    }
}

void fs_kernels_scalar(struct fs_kernels *kernels)
{
    *kernels = (struct fs_kernels){.prepare_gather = prepare_gather};
    FS_SAMPLES(USE)
}
