#include "tests/unit/bslz4/warp_lz4.h"

#include "tests/unit/cpu/random.h"

#include <lz4.h>
#include <string.h>

/* Out of order, so that a lane that relied on another's work would show it. */
#define FS_EACH_LANE(statement)                                                                              \
    for (uint32_t turn = 0; turn < FS_GPU_WARP; turn++) {                                                    \
        uint32_t lane = (turn * 13 + 5) % FS_GPU_WARP;                                                       \
        statement;                                                                                           \
    }
#include "gpu/bslz4/lz4.h"

/* The buffers are as small as the decoder allows, for the address sanitizer. */
struct lz4_verdicts decode_both_ways(const uint8_t *packed, uint32_t size, uint32_t wanted,
                                     unsigned alignment)
{
    uint8_t *input = fs_test_memory(alignment + size + 4, 1);
    uint8_t *ours = fs_test_memory(wanted, 1), *theirs = fs_test_memory(wanted, 1);
    memcpy(input + alignment, packed, size);
    memset(ours, 0xA5, wanted);
    struct lz4_verdicts verdicts = {.warp = fs_lz4_decode(input + alignment, size, ours, wanted),
                                    .liblz4 = LZ4_decompress_safe((const char *)packed, (char *)theirs,
                                                                  (int)size, (int)wanted) == (int)wanted};
    if (verdicts.warp && (!verdicts.liblz4 || memcmp(ours, theirs, wanted) != 0))
        abort();
    free(input);
    free(ours);
    free(theirs);
    return verdicts;
}
