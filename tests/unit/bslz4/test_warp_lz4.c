/* The card's LZ4 decoder against liblz4. */
#include "tests/unit/bslz4/chunks.h"
#include "tests/unit/bslz4/warp_lz4.h"
#include "tests/unit/cpu/random.h"

#include <lz4.h>
#include <lz4hc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define MOST 4096

struct block {
    uint8_t bytes[2 * MOST];
    uint32_t size, made;
};

static void put_length(struct block *block, uint32_t length)
{
    for (int64_t left = (int64_t)length - 15; left >= 0; left -= 255)
        block->bytes[block->size++] = FS_MIN(left, 255);
}

/* A `match` of 0 ends the block. */
static void put_sequence(struct block *block, uint32_t literals, uint32_t period, uint32_t match)
{
    block->bytes[block->size++] = FS_MIN(literals, 15) << 4 | (match ? FS_MIN(match - 4, 15) : 0);
    put_length(block, literals);
    for (uint64_t random = block->size, end = block->size + literals; block->size < end;)
        block->bytes[block->size++] = fs_random(&random);
    block->made += literals + match;
    if (!match)
        return;
    block->bytes[block->size++] = period;
    block->bytes[block->size++] = period >> 8;
    put_length(block, match - 4);
}

static bool accepts(uint32_t literals, uint32_t period, uint32_t match, uint32_t last_literals, int extra)
{
    struct block block;
    block.size = block.made = 0;
    put_sequence(&block, literals, period, match);
    put_sequence(&block, last_literals, 0, 0);
    return decode_both_ways(block.bytes, block.size, block.made + extra, (literals + match) % 4).warp;
}

static void copies_every_period_at_every_alignment(void **state)
{
    static const uint32_t matches[] = {7, 18, 19, 32, 33, 159, 160, 161, 162, 163, 164, 274, 1000};
    for (uint32_t period = 1; period <= 300; period++)
        for (uint32_t literals = period; literals < period + 4; literals++)
            for (size_t i = 0; i < FS_COUNT(matches); i++)
                assert_true(accepts(literals, period, matches[i], 5, 0));
}

static void keeps_the_rules_of_the_format(void **state)
{
    assert_true(accepts(20, 20, 4, 8, 0));
    assert_false(accepts(20, 21, 4, 8, 0)); /* from before the block */
    assert_false(accepts(20, 0, 4, 8, 0));
    assert_false(accepts(20, 20, 4, 7, 0));  /* a match starts in the last 12 bytes */
    assert_false(accepts(20, 20, 40, 4, 0)); /* a match reaches the last 5 */
    assert_false(accepts(20, 20, 40, 20, 1));
    assert_false(accepts(20, 20, 40, 20, -1));

    uint8_t endless[300];
    memset(endless, 0xFF, sizeof endless);
    for (uint32_t size = 0; size <= sizeof endless; size++)
        assert_false(decode_both_ways(endless, size, MOST, 0).warp);
}

static void takes_what_liblz4_writes_and_nothing_that_it_refuses(void **state)
{
    uint64_t random = 1;
    unsigned refused = 0, accepted = 0;
    for (unsigned round = 0; round < 400; round++) {
        uint8_t samples[MOST], planes[MOST];
        char packed[LZ4_COMPRESSBOUND(MOST)];
        int wanted = 16 * (int)fs_random_in(&random, 1, fs_one_in(&random, 2) ? 8 : MOST / 16);
        fill_samples(&random, samples, wanted / 2, 2);
        shuffle_bits(samples, wanted / 2, 2, planes);
        int size = round % 2 ? LZ4_compress_default((char *)planes, packed, wanted, sizeof packed)
                             : LZ4_compress_HC((char *)planes, packed, wanted, sizeof packed, 4);
        assert_true(decode_both_ways((uint8_t *)packed, size, wanted, round % 4).warp);
        for (unsigned trial = 0; trial < 40; trial++) {
            struct chunk copy = {memcpy(fs_test_memory(size, 1), packed, size), size};
            damage_chunk(&random, &copy);
            struct lz4_verdicts verdicts = decode_both_ways(copy.bytes, copy.size, wanted, trial % 4);
            refused += !verdicts.liblz4;
            accepted += verdicts.warp;
            free(copy.bytes);
        }
    }
    assert_true(refused > 1000 && accepted > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_every_period_at_every_alignment),
        cmocka_unit_test(keeps_the_rules_of_the_format),
        cmocka_unit_test(takes_what_liblz4_writes_and_nothing_that_it_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
