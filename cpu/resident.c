#include "cpu/resident.h"

#include <stdlib.h>

static bool is_masked(float value)
{
    return value != 0;
}

static bool is_unlabelled(float value)
{
    return fs_label_of(value) < 0;
}

/* The last byte reads into the values' slack. */
static inline void fill_bits(const float *values, size_t count, bool (*test)(float), uint8_t *bits)
{
    for (size_t i = 0; i < count; i += 8) {
        unsigned byte = 0;
        for (size_t bit = 0; bit < 8; bit++)
            byte |= (unsigned)test(values[i + bit]) << bit;
        bits[i / 8] = byte;
    }
}

static void fill_labels(const float *values, size_t count, uint16_t none, uint16_t *labels)
{
    for (size_t i = 0; i < count; i++) {
        int32_t label = fs_label_of(values[i]);
        labels[i] = label < 0 ? none : label;
    }
}

static bool all_moderate(const float *values, size_t count)
{
    unsigned extreme = 0;
    for (size_t i = 0; i < count; i++)
        extreme |= !fs_is_moderate(values[i]) & (fabsf(values[i]) < INFINITY);
    return !extreme;
}

struct fs_resident *fs_resident_create(const struct fs_reference *reference)
{
    size_t count = (size_t)reference->width * reference->height, bit_bytes = fs_ceil_div(count, 8);
    size_t label_bytes = reference->label_count ? count * sizeof(uint16_t) + FS_RESIDENT_SLACK : 0;
    bool all_labels = reference->label_count > FS_MAX_LABEL;
    struct fs_resident *resident =
        calloc(1, sizeof *resident + label_bytes + (1 + all_labels) * bit_bytes + FS_RESIDENT_SLACK);
    if (!resident)
        return NULL;
    uint16_t *labels = (uint16_t *)(resident + 1);
    uint8_t *mask = (uint8_t *)labels + label_bytes, *unlabelled = mask + bit_bytes;
    fill_bits(reference->values, count, is_masked, mask);
    if (label_bytes)
        fill_labels(reference->values, count, FS_MIN(reference->label_count, FS_MAX_LABEL), labels);
    if (all_labels)
        fill_bits(reference->values, count, is_unlabelled, unlabelled);
    *resident = (struct fs_resident){mask, label_bytes ? labels : NULL, all_labels ? unlabelled : NULL,
                                     all_moderate(reference->values, count)};
    return resident;
}
