/* Adds a row to a recording. Memory bounds the speed, so each loop touches as few bytes as it can. */
#include "cpu/analysis/loops/loop.h"

#define CHUNK 64
#define PIXELS_AHEAD 1024

/* `count` samples, and where their totals are. */
struct chunk {
    enum fs_sample sample;
    const uint8_t *samples;
    const uint8_t *left_out; /* NULL for floats too, where it only repeats what NaN says */
    size_t x, count;
};

/* The chunk's part of an array of totals, while a later part is fetched. */
#define PART(array, chunk)                                                                                   \
    (prefetch_bytes((array) + (chunk).x + PIXELS_AHEAD, CHUNK * sizeof *(array)), (array) + (chunk).x)

/* The arrays never overlap each other or the samples. Unrolling would only make the program larger. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

FS_ANALYSIS_INLINE bool all_count(struct chunk chunk)
{
    return !fs_sample_is_float(chunk.sample) && !chunk.left_out;
}

FS_ANALYSIS_INLINE bool counts(struct chunk chunk, size_t i, float value)
{
    return fs_sample_is_float(chunk.sample) ? is_finite(value) : !chunk.left_out || !chunk.left_out[i];
}

FS_ANALYSIS_INLINE void count_missed(struct chunk chunk, uint32_t *missed)
{
    if (all_count(chunk))
        return;
    uint32_t any = 0;
    for (size_t i = 0; i < chunk.count; i++)
        any |= !counts(chunk, i, float_at(chunk.sample, chunk.samples, i));
    if (!any)
        return;
    INDEPENDENT
    for (size_t i = 0; i < chunk.count; i++)
        missed[chunk.x + i] += !counts(chunk, i, float_at(chunk.sample, chunk.samples, i));
}

FS_ANALYSIS_INLINE void add_sums(struct chunk chunk, const struct fs_pixel_totals *totals)
{
    double *sums = PART(totals->sums, chunk);
    INDEPENDENT
    for (size_t i = 0; i < chunk.count; i++) {
        float value = float_at(chunk.sample, chunk.samples, i), kept = is_finite(value) ? value : 0;
        sums[i] += fs_sample_is_float(chunk.sample) ? kept : double_at(chunk.sample, chunk.samples, i);
    }
    count_missed(chunk, totals->missed);
}

FS_ANALYSIS_INLINE void add_squares(struct chunk chunk, const struct fs_pixel_totals *totals)
{
    double *sums = PART(totals->sums, chunk), *squares = PART(totals->squares, chunk);
    float *pivots = PART(totals->pivots, chunk);
    INDEPENDENT
    for (size_t i = 0; i < chunk.count; i++) {
        float value = float_at(chunk.sample, chunk.samples, i), pivot = pivots[i];
        double exact = fs_sample_is_float(chunk.sample) ? value : double_at(chunk.sample, chunk.samples, i);
        bool counted = counts(chunk, i, value);
        pivot = counted & __builtin_isnan(pivot) ? value : pivot;
        double difference = exact - pivot;
        difference = counted ? difference : 0;
        pivots[i] = pivot;
        sums[i] += difference;
        squares[i] += difference * difference;
    }
    count_missed(chunk, totals->missed);
}

FS_ANALYSIS_INLINE void add_extremes(struct chunk chunk, const struct fs_pixel_totals *totals, bool least)
{
    float *extremes = PART(totals->extremes, chunk);
    INDEPENDENT
    for (size_t i = 0; i < chunk.count; i++) {
        float value = float_at(chunk.sample, chunk.samples, i), extreme = extremes[i];
        extremes[i] = counts(chunk, i, value) & (least ? value < extreme : value > extreme) ? value : extreme;
    }
}

FS_ANALYSIS_INLINE void add_minima(struct chunk chunk, const struct fs_pixel_totals *totals)
{
    add_extremes(chunk, totals, true);
}

FS_ANALYSIS_INLINE void add_maxima(struct chunk chunk, const struct fs_pixel_totals *totals)
{
    add_extremes(chunk, totals, false);
}

FS_ANALYSIS_INLINE void add_compact_sums(struct chunk chunk, const struct fs_pixel_totals *totals)
{
    uint16_t *low = PART(totals->low_sums, chunk);
    uint8_t *high = PART(totals->high_sums, chunk);
    INDEPENDENT
    for (size_t i = 0; i < chunk.count; i++) {
        uint16_t key = key_at(chunk.sample, chunk.samples, i), sum = low[i] + key;
        low[i] = sum;
        high[i] += sum < key;
    }
}

FS_ANALYSIS_INLINE void add_compact_squares(struct chunk chunk, const struct fs_pixel_totals *totals)
{
    uint64_t *packed = PART(totals->packed_sums, chunk);
    INDEPENDENT
    for (size_t i = 0; i < chunk.count; i++) {
        uint32_t key = key_at(chunk.sample, chunk.samples, i);
        packed[i] += (uint64_t)(key * key) << FS_PACKED_SUM_BITS | key;
    }
}

typedef void chunk_adder(struct chunk chunk, const struct fs_pixel_totals *totals);

/* The loops are compiled apart for whole chunks, and for rows where nothing is marked. */
FS_ANALYSIS_INLINE void add_row(chunk_adder *add, enum fs_sample sample, struct fs_row row,
                                struct fs_pixel_totals totals)
{
    for (size_t x = 0; x < row.width; x += CHUNK) {
        prefetch_samples(sample, &row, x, CHUNK);
        const uint8_t *samples = row.samples + x * fs_sample_bytes(sample);
        bool marked = !fs_sample_is_float(sample) && row.left_out;
        if (row.width - x >= CHUNK && marked)
            add((struct chunk){sample, samples, row.left_out + x, x, CHUNK}, &totals);
        else if (row.width - x >= CHUNK)
            add((struct chunk){sample, samples, NULL, x, CHUNK}, &totals);
        else if (marked)
            add((struct chunk){sample, samples, row.left_out + x, x, row.width - x}, &totals);
        else
            add((struct chunk){sample, samples, NULL, x, row.width - x}, &totals);
    }
}

#define SPECIALIZE_ONE(adder, type)                                                                          \
    static void adder##_##type(const struct fs_row *row, const struct fs_pixel_totals *totals)               \
    {                                                                                                        \
        add_row(adder, FS_##type, *row, *totals);                                                            \
    }
#define SPECIALIZE(type, ...)                                                                                \
    SPECIALIZE_ONE(add_sums, type)                                                                           \
    SPECIALIZE_ONE(add_squares, type)                                                                        \
    SPECIALIZE_ONE(add_minima, type)                                                                         \
    SPECIALIZE_ONE(add_maxima, type)                                                                         \
    SPECIALIZE_ONE(add_compact_sums, type)                                                                   \
    SPECIALIZE_ONE(add_compact_squares, type)
FS_SAMPLES(SPECIALIZE)

#define IF_COMPACT(Type, kind, adder) ((kind) != FS_FLOAT && sizeof(Type) <= 2 ? (adder) : NULL)
#define ENTRY(type, Type, kind, ...)                                                                         \
    {.general = {[FS_KEEP_MEAN] = add_sums_##type,                                                           \
                 [FS_KEEP_SUM] = add_sums_##type,                                                            \
                 [FS_KEEP_VARIANCE] = add_squares_##type,                                                    \
                 [FS_KEEP_MIN] = add_minima_##type,                                                          \
                 [FS_KEEP_MAX] = add_maxima_##type},                                                         \
     .compact = {[FS_KEEP_MEAN] = IF_COMPACT(Type, kind, add_compact_sums_##type),                           \
                 [FS_KEEP_SUM] = IF_COMPACT(Type, kind, add_compact_sums_##type),                            \
                 [FS_KEEP_VARIANCE] = IF_COMPACT(Type, kind, add_compact_squares_##type)}},
const struct fs_record_kernels FOR_THIS_SET(fs_record_kernels)[] = {FS_SAMPLES(ENTRY)};
