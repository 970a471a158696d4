/* The compact forms of a reference that the CPU engine keeps, so that a frame reads less than its floats. */
#pragma once

#include "stats/reference.h"

#include <math.h>

/* Vector code may read this many bytes past the end of each array. */
#define FS_RESIDENT_SLACK 128

/* Each array has an entry for each value, in the same order: see fs_reference_index(). Entry i of an array of
 * bits is bit i % 8 of byte i / 8. */
struct fs_resident {
    const uint8_t *mask; /* bits: the value isn't 0 */
    /* NULL if `label_count` is 0. A value that is no label has `label_count` here, so a table with one more
     * entry needs no test. Where that doesn't fit, it has 65,535 and its bit in `unlabelled` is set. */
    const uint16_t *labels;
    const uint8_t *unlabelled; /* bits; NULL unless `label_count` is 65,536 */
    bool moderate;             /* each of its finite values is */
};

/* Products and quotients of three such numbers stay far from the ends of a float's range. */
static inline bool fs_is_moderate(float value)
{
    return (value == 0) | ((fabsf(value) >= 0x1p-24F) & (fabsf(value) < 0x1p24F));
}

/* NULL if there is no memory. Release it with free(). */
struct fs_resident *fs_resident_create(const struct fs_reference *reference);

static inline const struct fs_resident *fs_resident_of(const struct fs_reference *reference)
{
    return reference->resident;
}

static inline bool fs_bit_at(const uint8_t *bits, size_t index)
{
    return bits[index / 8] >> index % 8 & 1;
}
