/* What the gathers in AVX2 share. Byte shuffles made for the source do the work, so a few loops serve every
 * format. */
#pragma once

#include "cpu/x86/simd.h"

#define HALF ((size_t)16)
#define ZERO_BYTE 0x80

VECTOR_INLINE vector load_halves(const uint8_t *low, const uint8_t *high)
{
    return _mm256_inserti128_si256(_mm256_castsi128_si256(load_half(low)), load_half(high), 1);
}

VECTOR_INLINE vector load_twice(const void *from)
{
    return _mm256_broadcastsi128_si256(load_half(from));
}

static inline size_t sample_bytes(const struct fs_gather *gather)
{
    return fs_sample_bytes(gather->sample);
}

static inline int64_t row_bit(const struct fs_gather *gather, uint32_t y)
{
    return gather->source.start_bit + y * gather->source.stride_bits;
}

static inline const uint8_t *source_at(const struct fs_gather *gather, int64_t offset)
{
    return fs_workspace_at(gather->workspace, gather->source.space, offset);
}

/* The first sample of row `y`, or the element that lies `distance` bytes from it. */
static inline const uint8_t *first_sample(const struct fs_gather *gather, uint32_t y, int64_t distance)
{
    return source_at(gather, row_bit(gather, y) / 8 + (int64_t)(gather->source.first * sample_bytes(gather)) +
                                 distance);
}

static inline size_t elements_spanned(const struct fs_gather *gather)
{
    return gather->source.first + (size_t)(gather->width - 1) * gather->source.pitch + 1;
}

/* Makes the shuffles with which fs_gather_pick() takes every `pitch`th element of `size` bytes. */
void fs_gather_prepare_picking(struct fs_gather *gather, size_t size, size_t pitch);

/* Copies a row's elements from the first, at `from`, and makes them little-endian and low-aligned. */
void fs_gather_pick(const struct fs_gather *gather, const uint8_t *from, int64_t ahead, uint8_t *out);

/* These set `row`: for grey samples that share bytes, and for RGB that is mixed or shares bytes. */
void fs_gather_prepare_packed(struct fs_gather *gather);
void fs_gather_prepare_colours(struct fs_gather *gather);
