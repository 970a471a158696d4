/* What the card's JPEG decoder takes and declines. The model itself compares all that it takes with libjpeg.
 */
#include "gpu/jpeg/task.h"
#include "tests/unit/cpu/random.h"
#include "tests/unit/gpu/jpeg_model.h"
#include "tests/unit/gpu/random_jpeg.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static unsigned cases = 400;
static uint64_t seed = 1;
static struct fs_jpeg_effort effort;

/* Frees the JPEG. */
static enum fs_jpeg_verdict judge(struct jpeg jpeg)
{
    enum fs_jpeg_verdict verdict = fs_jpeg_model_check(jpeg.bytes, jpeg.size, 4 * FS_MIB, &effort);
    free(jpeg.bytes);
    return verdict;
}

/* Noise at the highest qualities fills every block, so no end of a block puts a wrong guess into step. */
static void takes_every_usual_kind(void **state)
{
    for (unsigned i = 0; i < cases; i++) {
        struct jpeg_options options = random_jpeg_options(&seed, 96);
        enum fs_jpeg_verdict verdict = judge(encode_jpeg(&seed, &options));
        if (verdict != FS_JPEG_SLOW || options.quality < 95)
            assert_int_equal(verdict, FS_JPEG_DECODED);
    }
}

static void leaves_unusual_kinds_by_their_headers(void **state)
{
    for (enum oddity oddity = USUAL + 1; oddity < ODDITIES; oddity++) {
        struct jpeg_options options = {40, 24, 85, .oddity = oddity};
        assert_int_equal(judge(encode_jpeg(&seed, &options)), FS_JPEG_BAD_HEADER);
    }
}

static void takes_damage_only_where_libjpeg_sees_none(void **state)
{
    unsigned verdicts[FS_JPEG_VERDICTS] = {0};
    for (unsigned i = 0; i < 10 * cases; i++) {
        struct jpeg_options options = random_jpeg_options(&seed, 40);
        struct jpeg jpeg = encode_jpeg(&seed, &options);
        do
            damage_jpeg(&seed, &jpeg);
        while (fs_one_in(&seed, 4));
        verdicts[judge(jpeg)]++;
    }
    for (enum fs_jpeg_verdict verdict = 0; verdict < FS_JPEG_VERDICTS; verdict++)
        assert_true(verdicts[verdict] || verdict == FS_JPEG_SLOW);
}

static enum fs_jpeg_verdict judge_with_trailer(size_t zeros, const char *trailer)
{
    struct jpeg jpeg = encode_jpeg(&seed, &(struct jpeg_options){8, 8, 85, 0x11, .picture = FLAT});
    struct jpeg longer = {.size = jpeg.size + zeros + strlen(trailer)};
    longer.bytes = fs_test_memory(longer.size, 1);
    memset(mempcpy(longer.bytes, jpeg.bytes, jpeg.size), 0, zeros);
    memcpy(longer.bytes + jpeg.size + zeros, trailer, longer.size - jpeg.size - zeros);
    free(jpeg.bytes);
    return judge(longer);
}

static void takes_padding_but_no_start_of_another_jpeg(void **state)
{
    for (size_t zeros = 0; zeros <= FS_JPEG_PIECE_BYTES; zeros++) {
        assert_int_equal(judge_with_trailer(zeros, "\xFF\xD0\xFF\xD9\xFF\xD8x\xFF\xD8"), FS_JPEG_DECODED);
        assert_int_equal(judge_with_trailer(zeros, "\xFF\xD8\xFF"), FS_JPEG_BAD_MARKERS);
    }
}

static enum fs_jpeg_verdict judge_amplified(enum picture picture, uint8_t gain)
{
    struct jpeg jpeg = encode_jpeg(&seed, &(struct jpeg_options){8, 8, 100, 0x11, .picture = picture});
    memset((uint8_t *)memmem(jpeg.bytes, jpeg.size, "\xFF\xDB", 2) + 5, gain, FS_JPEG_COEFFICIENTS);
    return judge(jpeg);
}

static void declines_where_libjpegs_idcts_would_differ(void **state)
{
    assert_int_equal(judge_amplified(DOT, 3), FS_JPEG_DECODED);    /* a pixel of 128 + 381 saturates */
    assert_int_equal(judge_amplified(DOT, 5), FS_JPEG_OVERFLOW);   /* one of 128 + 635 may wrap */
    assert_int_equal(judge_amplified(FLAT, 67), FS_JPEG_OVERFLOW); /* in 16 bits, its DC would be small */
}

static void settles_in_a_few_passes_also_in_flat_areas(void **state)
{
    static const uint32_t samplings[] = {0x11, 0x111111, 0x211111, 0x221111, 0x221212};
    for (enum picture picture = WAVES; picture <= FLAT; picture++) {
        for (size_t i = 0; i < FS_COUNT(samplings); i++) {
            struct jpeg_options options = {1000, 600, 85, samplings[i], .picture = picture};
            assert_int_equal(judge(encode_jpeg(&seed, &options)), FS_JPEG_DECODED);
            assert_in_range(effort.walks, effort.spans, 3 * effort.spans);
        }
    }
}

/* Its scan is all zeros, so nothing shows where an MCU starts. */
static void gives_up_on_a_flat_picture_with_codes_of_one_bit(void **state)
{
    struct jpeg_options options = {1600, 1200, 85, 0x221111, .picture = FLAT, .optimised = true};
    assert_int_equal(judge(encode_jpeg(&seed, &options)), FS_JPEG_SLOW);
}

static void refuses_a_size_that_its_bytes_cannot_fill(void **state)
{
    struct jpeg jpeg = encode_jpeg(&seed, &(struct jpeg_options){8, 8, 85, 0x11, .picture = FLAT});
    uint8_t *frame = memmem(jpeg.bytes, jpeg.size, "\xFF\xC0", 2);
    frame[5] = frame[7] = 1;
    assert_int_equal(judge(jpeg), FS_JPEG_BAD_HEADER);
}

/* The arguments are the number of random cases, and their seed. */
int main(int argc, char **argv)
{
    if (argc > 1)
        cases = strtoul(argv[1], NULL, 10);
    if (argc > 2)
        seed = strtoull(argv[2], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(takes_every_usual_kind),
                                       cmocka_unit_test(leaves_unusual_kinds_by_their_headers),
                                       cmocka_unit_test(takes_damage_only_where_libjpeg_sees_none),
                                       cmocka_unit_test(takes_padding_but_no_start_of_another_jpeg),
                                       cmocka_unit_test(declines_where_libjpegs_idcts_would_differ),
                                       cmocka_unit_test(settles_in_a_few_passes_also_in_flat_areas),
                                       cmocka_unit_test(gives_up_on_a_flat_picture_with_codes_of_one_bit),
                                       cmocka_unit_test(refuses_a_size_that_its_bytes_cannot_fill)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
