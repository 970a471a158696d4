/* The host's decoder of chunks. */
#include "decode/bslz4/bslz4.h"
#include "decode/bslz4/unshuffle.h"
#include "tests/unit/bslz4/chunks.h"
#include "tests/unit/cpu/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static const char *const formats[] = {[1] = "gray8", [2] = "gray16", [4] = "gray32s"};
static const unsigned sample_sizes[] = {1, 2, 4};

/* The pixels, which the caller frees, or NULL. */
static uint8_t *decode(struct chunk chunk, const char *format, uint32_t width, uint32_t height,
                       struct fs_error *error)
{
    struct fs_frame frame;
    struct fs_bslz4_shape shape;
    assert_true(fs_frame_init(&frame, format, width, height));
    uint8_t *pixels = fs_test_memory(fs_frame_bytes(&frame), 1);
    if (fs_bslz4_probe(chunk.bytes, chunk.size, &frame, &shape, error) &&
        fs_bslz4_decode(chunk.bytes, chunk.size, &shape, pixels, error))
        return pixels;
    assert_int_equal(error->code, FS_BAD_FRAME);
    free(pixels);
    return NULL;
}

static void each_unshuffler_takes_every_size(void **state)
{
    fs_unshuffler *unshufflers[] = {fs_unshuffle_plain, fs_best_unshuffler()};
    uint64_t random = 1;
    for (unsigned sample_bytes = 1; sample_bytes <= 4; sample_bytes *= 2) {
        for (size_t count = 8; count <= 800; count += 8) {
            size_t bytes = count * sample_bytes;
            uint8_t *samples = fs_test_memory(bytes, 1), *planes = fs_test_memory(bytes, 1);
            for (size_t i = 0; i < bytes; i++)
                samples[i] = fs_random(&random);
            shuffle_bits(samples, count, sample_bytes, planes);
            for (size_t i = 0; i < FS_COUNT(unshufflers); i++) {
                uint8_t *got = fs_test_memory(1 + bytes, 1);
                unshufflers[i](planes, bytes, sample_bytes, got + 1);
                assert_memory_equal(got + 1, samples, bytes);
                free(got);
            }
            free(samples);
            free(planes);
        }
    }
}

static void sound_chunks_give_their_pixels_and_damaged_ones_do_no_harm(void **state)
{
    static const uint32_t block_sizes[] = {0, 32, 96, 2080, 8192, 65536, 0xFFFFFFE0};
    uint64_t random = 2;
    unsigned refused = 0;
    for (unsigned round = 0; round < 300; round++) {
        unsigned sample_bytes = FS_ONE_OF(&random, sample_sizes), side = round % 3 ? 150 : 5;
        uint32_t width = fs_random_in(&random, 1, side), height = fs_random_in(&random, 1, side);
        size_t count = (size_t)width * height;
        uint8_t *samples = fs_test_memory(count, sample_bytes);
        fill_samples(&random, samples, count, sample_bytes);
        struct chunk chunk = encode_chunk(samples, count, sample_bytes, FS_ONE_OF(&random, block_sizes));
        struct fs_error error;
        uint8_t *pixels = decode(chunk, formats[sample_bytes], width, height, &error);
        assert_non_null(pixels);
        assert_memory_equal(pixels, samples, count * sample_bytes);
        free(pixels);

        damage_chunk(&random, &chunk);
        pixels = decode(chunk, formats[sample_bytes], width, height, &error);
        refused += !pixels;
        free(pixels);
        free(chunk.bytes);
        free(samples);
    }
    assert_true(refused > 100);
}

/* 19 samples of 8 bits: two blocks of literals, and three samples as they are. */
static const uint8_t sound[] = {
    0, 0, 0, 0, 0,    0,    0,    19, 0, 0, 0, 8,       /* the header */
    0, 0, 0, 9, 0x80, 0x01, 0x03, 0,  0, 0, 0, 0, 0x80, /* at 12 */
    0, 0, 0, 9, 0x80, 0xFF, 0,    0,  0, 0, 0, 0, 0,    /* at 25 */
    7, 8, 9,
};

static void assert_refused(struct chunk chunk, const char *format, uint32_t width, const char *cause)
{
    struct fs_error error;
    assert_null(decode(chunk, format, width, 1, &error));
    if (!strstr(error.message, cause))
        fail_msg("\"%s\" lacks \"%s\"", error.message, cause);
}

static void assert_change_refused(size_t size, size_t at, uint8_t value, const char *cause)
{
    uint8_t bytes[sizeof sound + 1] = {0};
    memcpy(bytes, sound, sizeof sound);
    bytes[at] = value;
    assert_refused((struct chunk){bytes, size}, "gray8", 19, cause);
}

static void a_chunk_written_by_the_definition(void **state)
{
    static const uint8_t expected[] = {3, 2, 0, 0, 0, 0, 0, 128, 1, 1, 1, 1, 1, 1, 1, 1, 7, 8, 9};
    struct fs_error error;
    uint8_t *pixels = decode((struct chunk){(uint8_t *)sound, sizeof sound}, "gray8", 19, 1, &error);
    assert_non_null(pixels);
    assert_memory_equal(pixels, expected, sizeof expected);
    free(pixels);
}

static void refusals_name_their_causes(void **state)
{
    struct chunk chunk = {(uint8_t *)sound, sizeof sound};
    assert_refused(chunk, "gray8", 20, "holds 19 bytes, but 20x1 of this format needs 20");
    assert_refused(chunk, "gray16", 19, "needs 38");
    assert_refused(chunk, "rgb24", 19, "one channel");
    assert_refused(chunk, "Mono12p", 19, "one channel");
    assert_change_refused(11, 0, 0, "don't hold the header");
    assert_change_refused(sizeof sound, 3, 1, "holds 4294967315 bytes");
    assert_change_refused(sizeof sound, 11, 12, "block size of 12");
    assert_change_refused(20, 0, 0, "20 bytes can't hold 19");
    assert_change_refused(27, 0, 0, "block 2 of 2 is missing");
    assert_change_refused(35, 0, 0, "block 2 of 2 is cut short");
    assert_change_refused(sizeof sound, 12, 0x80, "block 1 of 2 has an impossible length");
    assert_change_refused(sizeof sound, 29, 0x90, "block 2 of 2 is not LZ4");
    assert_change_refused(sizeof sound, 11, 16, "block 1 of 1 has too few samples");
    assert_change_refused(sizeof sound - 1, 0, 0, "2 bytes follow its last block, instead of 3");
    assert_change_refused(sizeof sound + 1, 0, 0, "4 bytes follow");
}

static void the_smallest_chunk_of_a_large_frame_is_taken(void **state)
{
    enum { SIDE = 1024 };
    uint8_t *zeros = fs_test_memory(SIDE, SIDE);
    struct chunk chunk = encode_chunk(zeros, (size_t)SIDE * SIDE, 1, SIDE * SIDE);
    struct fs_error error;
    uint8_t *pixels = decode(chunk, "gray8", SIDE, SIDE, &error);
    assert_non_null(pixels);
    free(pixels);
    free(chunk.bytes);
    free(zeros);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_unshuffler_takes_every_size),
        cmocka_unit_test(sound_chunks_give_their_pixels_and_damaged_ones_do_no_harm),
        cmocka_unit_test(a_chunk_written_by_the_definition),
        cmocka_unit_test(refusals_name_their_causes),
        cmocka_unit_test(the_smallest_chunk_of_a_large_frame_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
