/* The card's LZ4 decoder, on the host. */
#pragma once

#include "stats/util.h"

struct lz4_verdicts {
    bool warp, liblz4;
};

/* Says who accepts the block as `wanted` bytes. It aborts if the warp does, and liblz4 doesn't or differs.
 * The `alignment` of the input is from 0 to 3. */
struct lz4_verdicts decode_both_ways(const uint8_t *packed, uint32_t size, uint32_t wanted,
                                     unsigned alignment);
