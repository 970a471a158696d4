/* The reference for the kernels that write rows: each as a plain loop. */
#include "cpu/specialize.h"

FS_GENERIC void put_sample(enum fs_sample sample, uint8_t *out, size_t x, uint32_t bits)
{
    memcpy(out + x * fs_sample_bytes(sample), &bits, fs_sample_bytes(sample));
}

#define GATHER(type, ...)                                                                                    \
    case FS_##type:                                                                                          \
        for (uint32_t x = 0, width = gather->width; x < width; x++)                                          \
            put_sample(FS_##type, out, x, fs_source_sample(&source, base, x, y));                            \
        break;

void fs_scalar_gather(const struct fs_gather *gather, uint32_t y, uint8_t *out)
{
    const struct fs_source source = gather->source;
    const uint8_t *base = source.space == FS_INPUT ? gather->workspace->pixels : gather->workspace->scratch;
    switch (gather->sample) {
        FS_SAMPLES(GATHER)
    }
}

static void prepare_gather(struct fs_gather *gather)
{
    gather->row = fs_scalar_gather;
}

static double middle_of(double a, double b, double c)
{
    double low = FS_MIN(a, b), high = FS_MAX(a, b), capped = FS_MIN(high, c);
    return FS_MAX(low, capped);
}

struct sorted_column {
    double low, middle, high;
};

FS_GENERIC struct sorted_column sort_column(enum fs_sample sample, const struct fs_row rows[3], size_t x)
{
    double v[3];
    for (size_t i = 0; i < 3; i++) {
        v[i] = fs_row_value(sample, &rows[i], x);
        v[i] = isfinite(v[i]) ? v[i] : INFINITY;
    }
    double low = FS_MIN(v[0], v[1]), high = FS_MAX(v[0], v[1]);
    return (struct sorted_column){FS_MIN(low, v[2]), middle_of(v[0], v[1], v[2]), FS_MAX(high, v[2])};
}

/* With each column sorted, the median lies among the highest low, the middle middle and the lowest high. */
FS_GENERIC void median_of(enum fs_sample sample, const uint8_t *above, const uint8_t *middle,
                          struct fs_row below, uint8_t *out, const uint8_t *destination)
{
    (void)destination;
    const struct fs_row rows[3] = {fs_row_like(&below, above), fs_row_like(&below, middle), below};
    struct sorted_column left = sort_column(sample, rows, 0), centre = left;
    for (size_t x = 0; x < rows[0].width; x++) {
        struct sorted_column right = x + 1 < rows[0].width ? sort_column(sample, rows, x + 1) : centre;
        double low = FS_MAX(left.low, centre.low), high = FS_MIN(left.high, centre.high);
        double median = middle_of(FS_MAX(low, right.low), middle_of(left.middle, centre.middle, right.middle),
                                  FS_MIN(high, right.high));
        put_sample(sample, out, x,
                   fs_sample_is_float(sample) ? fs_float_bits((float)median) : (uint32_t)(int64_t)median);
        left = centre;
        centre = right;
    }
}

FS_GENERIC void subtract_from(enum fs_sample sample, struct fs_row row, double offset, float *out,
                              const uint8_t *destination)
{
    (void)destination;
    for (size_t x = 0; x < row.width; x++)
        out[x] = (float)(fs_row_value(sample, &row, x) - offset);
}

FS_GENERIC void correct_row(enum fs_sample sample, struct fs_row row, struct fs_correction by, float *out,
                            const uint8_t *destination)
{
    (void)destination;
    for (size_t x = 0; x < row.width; x++) {
        double dark = by.dark ? by.dark[x] : by.dark_level, flat = by.flat ? by.flat[x] : 1;
        float value = (float)((fs_row_value(sample, &row, x) - dark) * by.gain / flat);
        out[x] = fs_can_correct(&by, x) ? value : NAN;
    }
}

FS_GENERIC void blank_row(enum fs_sample sample, const uint8_t *left_out, uint32_t width, uint8_t *out)
{
    for (size_t x = 0; x < width; x++)
        if (left_out[x])
            put_sample(sample, out, x, fs_blank_bits(sample));
}

FS_GENERIC uint32_t sift_row(enum fs_sample sample, struct fs_row row, struct fs_sieve sieve, bool ranged,
                             uint8_t *out, uint8_t *left_out)
{
    const struct fs_row copy = fs_row_like(&row, out);
    uint32_t count = 0;
    memcpy(out, row.samples, (size_t)row.width * fs_sample_bytes(sample));
    for (size_t x = 0; x < row.width; x++) {
        uint32_t key = fs_row_key(sample, &copy, x);
        bool leaves = sieve.bits[x / 64] >> x % 64 & 1;
        if (ranged && !isnan(fs_row_value(sample, &copy, x)))
            leaves |= key < sieve.low_key || key > sieve.high_key;
        if (leaves)
            put_sample(sample, out, x, sieve.fill);
        left_out[x] = leaves ? UINT8_MAX : 0;
        count += leaves;
    }
    return count;
}

static void pack_bits(const uint8_t *bytes, uint32_t count, uint64_t *bits)
{
    memset(bits, 0, fs_ceil_div(count, 64) * sizeof *bits);
    for (size_t i = 0; i < count; i++)
        bits[i / 64] |= (uint64_t)(bytes[i] != 0) << i % 64;
}

static uint32_t count_bits(const uint64_t *bits, uint32_t words)
{
    uint32_t count = 0;
    for (size_t i = 0; i < words; i++)
        count += __builtin_popcountll(bits[i]);
    return count;
}

FS_SAMPLES(FS_SPECIALIZE_FILTERS)
FS_SAMPLES(FS_SPECIALIZE_CORRECT)
FS_SAMPLES(FS_SPECIALIZE_SIEVE)

void fs_use_scalar_filters(struct fs_kernels *kernels)
{
    kernels->prepare_gather = prepare_gather;
    kernels->pack_bits = pack_bits;
    kernels->count_bits = count_bits;
    FS_SAMPLES(FS_USE_FILTERS)
    FS_SAMPLES(FS_USE_CORRECT)
    FS_SAMPLES(FS_USE_SIEVE)
}
