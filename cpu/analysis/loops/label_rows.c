/* Adds a row's samples to their labels. Vector code prepares what each sample adds and where, which leaves
 * one addition in memory for each; or one for a whole chunk that has a single label. */
#include "cpu/analysis/loops/loop.h"

#define CHUNK 64
#define LABELS_AHEAD 2048

typedef double pair __attribute__((vector_size(16)));

/* Element i belongs to element i % FS_LABEL_COPIES of an entry. */
union addends {
    uint64_t whole[CHUNK];
    double real[2 * CHUNK];
    pair pairs[CHUNK];
};

/* It may read past the row, into the slack. */
FS_ANALYSIS_INLINE void prepare(enum fs_sample sample, const uint8_t *restrict samples,
                                const uint8_t *restrict left_out, union addends *restrict addends)
{
    if (fs_sample_is_float(sample)) {
        for (size_t i = 0; i < CHUNK; i++) {
            float value = float_at(sample, samples, i);
            bool counts = is_finite(value) & !(left_out && left_out[i]);
            float kept = counts ? value : 0, count = counts ? 1 : 0;
            addends->real[2 * i] = kept;
            addends->real[2 * i + 1] = count;
        }
        return;
    }
    for (size_t i = 0; i < CHUNK; i++) {
        uint64_t addend = (uint64_t)1 << FS_LABEL_COUNT_SHIFT | key_at(sample, samples, i);
        addends->whole[i] = left_out ? addend & ~(int64_t)(int8_t)left_out[i] : addend;
    }
}

FS_ANALYSIS_INLINE bool any_marked(const uint8_t *left_out)
{
    uint64_t any = 0;
    for (size_t i = 0; i < CHUNK; i += sizeof any) {
        uint64_t bytes;
        memcpy(&bytes, left_out + i, sizeof bytes);
        any |= bytes;
    }
    return any;
}

FS_ANALYSIS_INLINE bool all_alike(const uint16_t *labels)
{
    if (labels[0] != labels[CHUNK - 1])
        return false;
    uint16_t differences = 0;
    for (size_t i = 0; i < CHUNK; i++)
        differences |= labels[i] ^ labels[0];
    return !differences;
}

/* Adds the second half of `count` elements to the first. */
FS_ANALYSIS_INLINE void fold(bool floats, union addends *addends, size_t count)
{
    for (size_t i = 0; i < count / 2; i++)
        if (floats)
            addends->real[i] += addends->real[count / 2 + i];
        else
            addends->whole[i] += addends->whole[count / 2 + i];
}

FS_ANALYSIS_INLINE void add_to_one(bool floats, union addends *addends, union fs_label_entry *entry)
{
#pragma GCC unroll 8
    for (size_t count = floats ? 2 * CHUNK : CHUNK; count > FS_LABEL_COPIES; count /= 2)
        fold(floats, addends, count);
    for (size_t i = 0; i < FS_LABEL_COPIES; i++)
        if (floats)
            entry->real[i] += addends->real[i];
        else
            entry->whole[i] += addends->whole[i];
}

FS_ANALYSIS_INLINE void scatter(bool floats, const union addends *addends, const uint16_t *labels,
                                size_t count, union fs_label_entry *entries)
{
    uint32_t offsets[CHUNK], size = floats ? sizeof(pair) : sizeof(uint64_t);
    for (uint32_t i = 0; i < CHUNK; i++)
        offsets[i] = labels[i] * (uint32_t)sizeof *entries + i * size % (uint32_t)sizeof *entries;
    /* Loading each again is cheaper than the compiler's way of taking them out of their vectors. */
    __asm__("" : : "r"(offsets), "r"(addends) : "memory");
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++) {
        void *copy = (uint8_t *)entries + offsets[i];
        if (floats)
            *(pair *)copy += addends->pairs[i];
        else
            *(uint64_t *)copy += addends->whole[i];
    }
}

FS_ANALYSIS_INLINE void add(enum fs_sample sample, struct fs_row row, const uint16_t *labels,
                            union fs_label_entry *entries)
{
    bool floats = fs_sample_is_float(sample);
    _Alignas(FS_CACHE_LINE) union addends addends;
    for (size_t x = 0; x < row.width; x += CHUNK) {
        prefetch_samples(sample, &row, x, CHUNK);
        prefetch_bytes(labels + x + LABELS_AHEAD, CHUNK * sizeof *labels);
        const uint8_t *samples = row.samples + x * fs_sample_bytes(sample);
        if (row.left_out && any_marked(row.left_out + x))
            prepare(sample, samples, row.left_out + x, &addends);
        else
            prepare(sample, samples, NULL, &addends);
        if (row.width - x < CHUNK)
            scatter(floats, &addends, labels + x, row.width - x, entries);
        else if (all_alike(labels + x))
            add_to_one(floats, &addends, &entries[labels[x]]);
        else
            scatter(floats, &addends, labels + x, CHUNK, entries);
    }
}

#define SPECIALIZE(type, ...)                                                                                \
    static void add_##type(const struct fs_row *row, const uint16_t *labels, union fs_label_entry *entries)  \
    {                                                                                                        \
        add(FS_##type, *row, labels, entries);                                                               \
    }
FS_SAMPLES(SPECIALIZE)

#define ENTRY(type, ...) {add_##type},
const struct fs_label_kernels FOR_THIS_SET(fs_label_kernels)[] = {FS_SAMPLES(ENTRY)};
