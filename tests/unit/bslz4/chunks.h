/* Chunks for tests. They are written a bit at a time, so they share nothing with the decoders. */
#pragma once

#include "stats/util.h"

struct chunk {
    uint8_t *bytes; /* the caller frees it; it is exactly `size` long */
    size_t size;
};

/* Counts, gaps, repeats and noise, so that LZ4 makes literals and matches of every length. */
void fill_samples(uint64_t *random, uint8_t *samples, size_t count, unsigned sample_bytes);

/* The planes of a multiple of 8 samples. */
void shuffle_bits(const uint8_t *samples, size_t count, unsigned sample_bytes, uint8_t *planes);

/* A `block_bytes` of 0 stands for the default. */
struct chunk encode_chunk(const uint8_t *samples, size_t count, unsigned sample_bytes, uint32_t block_bytes);

/* Changes a few bytes, or the size. The result may still be a sound chunk. */
void damage_chunk(uint64_t *random, struct chunk *chunk);
