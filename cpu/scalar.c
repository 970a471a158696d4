/* The reference: every kernel as a plain loop. */
#include "cpu/kernels.h"

#include <math.h>

static void put_sample(uint8_t *out, enum fs_sample sample, size_t x, uint32_t bits)
{
    if (sample == FS_U8)
        out[x] = bits;
    else if (sample == FS_U16)
        ((uint16_t *)out)[x] = bits;
    else
        ((float *)out)[x] = fs_float_from_bits(bits);
}

void fs_scalar_gather(const struct fs_gather *gather, uint32_t y, uint8_t *out)
{
    const struct fs_source source = gather->source;
    const uint8_t *base = source.space == FS_INPUT ? gather->workspace->pixels : gather->workspace->scratch;
    for (uint32_t x = 0, width = gather->width; x < width; x++)
        put_sample(out, fs_coding_sample(source.coding), x, fs_source_sample(&source, base, x, y));
}

static void prepare_gather(struct fs_gather *gather)
{
    gather->row = fs_scalar_gather;
}

static struct fs_row row_like(const struct fs_row *row, const uint8_t *samples)
{
    return (struct fs_row){samples, samples, row->width, row->sample};
}

static float middle_of(float a, float b, float c)
{
    float low = FS_MIN(a, b), high = FS_MAX(a, b), capped = FS_MIN(high, c);
    return FS_MAX(low, capped);
}

struct sorted_column {
    float low, middle, high;
};

static struct sorted_column sort_column(const struct fs_row rows[3], size_t x)
{
    float v[3];
    for (size_t i = 0; i < 3; i++) {
        v[i] = fs_row_value(&rows[i], x);
        v[i] = isfinite(v[i]) ? v[i] : INFINITY;
    }
    float low = FS_MIN(v[0], v[1]), high = FS_MAX(v[0], v[1]);
    return (struct sorted_column){FS_MIN(low, v[2]), middle_of(v[0], v[1], v[2]), FS_MAX(high, v[2])};
}

/* With each column sorted, the median lies among the highest low, the middle middle and the lowest high. */
static void median3(const uint8_t *above, const uint8_t *middle, const struct fs_row *below, uint8_t *out,
                    const uint8_t *destination)
{
    (void)destination;
    const struct fs_row rows[3] = {row_like(below, above), row_like(below, middle), *below};
    struct sorted_column left = sort_column(rows, 0), centre = left;
    for (size_t x = 0; x < rows[0].width; x++) {
        struct sorted_column right = x + 1 < rows[0].width ? sort_column(rows, x + 1) : centre;
        float low = FS_MAX(left.low, centre.low), high = FS_MIN(left.high, centre.high);
        float median = middle_of(FS_MAX(low, right.low), middle_of(left.middle, centre.middle, right.middle),
                                 FS_MIN(high, right.high));
        put_sample(out, rows[0].sample, x,
                   rows[0].sample == FS_F32 ? fs_float_bits(median) : (uint32_t)median);
        left = centre;
        centre = right;
    }
}

static void subtract(const struct fs_row *row, double offset, float *out, const uint8_t *destination)
{
    (void)destination;
    for (size_t x = 0; x < row->width; x++)
        out[x] = (float)(fs_row_value(row, x) - offset);
}

static void add_to_column(void *columns, enum fs_sample sample, size_t x, uint32_t value)
{
    if (sample == FS_U8)
        ((uint16_t *)columns)[x] += value;
    else
        ((uint32_t *)columns)[x] += value;
}

static struct fs_row_sum sum_whole(const struct fs_row *restrict row, float threshold, void *columns)
{
    uint32_t sum = 0, above = 0;
    for (size_t x = 0; x < row->width; x++) {
        uint32_t value = fs_row_whole(row, x);
        sum += value;
        above += (int32_t)value > (int32_t)threshold;
        if (columns)
            add_to_column(columns, row->sample, x, value);
    }
    return (struct fs_row_sum){.sum.whole = sum, .above = above};
}

static union fs_total weigh_whole(const struct fs_row *restrict row, float threshold, void *columns)
{
    uint32_t sum = 0;
    for (size_t x = 0; x < row->width; x++) {
        uint32_t value = fs_row_whole(row, x), weight = (int32_t)value > (int32_t)threshold ? value : 0;
        sum += weight;
        add_to_column(columns, row->sample, x, weight);
    }
    return (union fs_total){.whole = sum};
}

static void square_whole(const struct fs_row *row, struct fs_totals *restrict totals)
{
    for (size_t x = 0; x < row->width; x++) {
        uint64_t value = fs_row_whole(row, x);
        totals->squares.whole += value * value;
    }
}

static void bound_whole(const struct fs_row *row, struct fs_totals *restrict totals)
{
    for (size_t x = 0; x < row->width; x++) {
        uint32_t value = fs_row_whole(row, x);
        fs_totals_bound(totals, value, value);
    }
}

static void laplace_whole(const uint8_t *above, const uint8_t *middle, const struct fs_row *below,
                          struct fs_totals *totals)
{
    const struct fs_row up = row_like(below, above), row = row_like(below, middle);
    int64_t sum = 0, squares = 0;
    for (size_t x = 1; x + 1 < row.width; x++) {
        int64_t value = (int32_t)(fs_row_whole(&up, x) + fs_row_whole(below, x) + fs_row_whole(&row, x - 1) +
                                  fs_row_whole(&row, x + 1) - 4 * fs_row_whole(&row, x));
        sum += value;
        squares += value * value;
    }
    fs_totals_add_laplacian(totals, sum, squares);
}

static struct fs_row_sum sum_real(const struct fs_row *row, float threshold, void *columns)
{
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

static union fs_total weigh_real(const struct fs_row *row, float threshold, void *columns)
{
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

static void accumulate(const void *columns, enum fs_sample sample, uint32_t width, uint32_t block_width,
                       uint32_t *running)
{
    uint32_t sum = 0;
    for (size_t x = 0; x < width; *running++ = sum)
        for (size_t end = FS_MIN(x + block_width, width); x < end; x++)
            sum += fs_column_whole(columns, sample, x);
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

void fs_scalar_bin(const struct fs_row *row, const struct fs_binning *binning, uint32_t *restrict bins)
{
    for (size_t x = 0; x < row->width; x++) {
        float value = fs_row_value(row, x);
        if (isfinite(value))
            bins[fs_bin(binning, value)]++;
    }
}

void fs_kernels_scalar(struct fs_kernels *kernels)
{
    *kernels = (struct fs_kernels){
        .prepare_gather = prepare_gather,
        .median3 = median3,
        .subtract = subtract,
        .whole = {sum_whole, weigh_whole, square_whole, bound_whole, laplace_whole},
        .real = {sum_real, weigh_real, square_real, bound_real, laplace_real},
        .accumulate = accumulate,
        .count_invalid = count_invalid,
        .bin = fs_scalar_bin,
    };
}
