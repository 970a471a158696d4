/* Compressed frames through the CUDA engine, against the host's decoders. */
#include "decode/bslz4/bslz4.h"
#include "decode/jpeg.h"
#include "gpu/engine.h"
#include "stats/measured.h"
#include "stats/statistics.h"
#include "tests/unit/bslz4/chunks.h"
#include "tests/unit/cpu/random.h"
#include "tests/unit/gpu/jpeg_model.h"
#include "tests/unit/gpu/random_jpeg.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define MOST_FRAMES 12
#define PINNED_BYTES (8 * FS_MIB)
#define LANES 2

struct frame {
    struct fs_compressed compressed; /* FS_UNCOMPRESSED for plain pixels */
    struct fs_frame shape;
    uint8_t *bytes;
    uint8_t *expected; /* NULL if it must be declined */
    bool may_decline;
};

static unsigned batches = 60;
static uint64_t seed = 1;
static struct fs_engine *engine;
static struct fs_error error;
static uint8_t *pinned;
static struct fs_settings with_image, with_sum;

static struct frame frame_of(enum fs_compression kind, uint8_t *bytes, size_t size)
{
    return (struct frame){.compressed = {kind, bytes, size, fs_one_in(&seed, 2)}, .bytes = bytes};
}

/* The card must decline just what its model does. */
static struct frame jpeg_frame(const struct jpeg_options *options, bool damaged)
{
    struct jpeg jpeg = encode_jpeg(&seed, options);
    if (damaged)
        damage_jpeg(&seed, &jpeg);
    struct frame frame = frame_of(FS_JPEG, jpeg.bytes, jpeg.size);
    fs_frame_init(&frame.shape, "gray8", options->width, options->height);
    struct fs_jpeg_shape shape;
    struct fs_jpeg_effort effort;
    if (fs_jpeg_model_check(jpeg.bytes, jpeg.size, UINT64_MAX, &effort) == FS_JPEG_DECODED) {
        char warning[FS_MAX_WARNING];
        assert_true(fs_jpeg_probe(jpeg.bytes, jpeg.size, false, &shape, &error));
        frame.shape = shape.frame;
        frame.expected = fs_test_memory(fs_frame_bytes(&frame.shape), 1);
        assert_true(fs_jpeg_decode(jpeg.bytes, jpeg.size, &shape, frame.expected, warning, &error));
    }
    return frame;
}

static struct frame chunk_frame(const char *format, uint32_t width, uint32_t height, uint32_t block_bytes,
                                bool damaged)
{
    struct fs_frame shape;
    fs_frame_init(&shape, format, width, height);
    unsigned sample_bytes = fs_sample_bytes(fs_coding_sample(shape.format.coding));
    uint8_t *pixels = fs_test_memory(width * height, sample_bytes);
    fill_samples(&seed, pixels, width * height, sample_bytes);
    struct chunk chunk = encode_chunk(pixels, width * height, sample_bytes, block_bytes);
    if (damaged)
        damage_chunk(&seed, &chunk);
    struct frame frame = frame_of(FS_BSLZ4, chunk.bytes, chunk.size);
    frame.shape = shape;
    frame.may_decline = damaged;
    struct fs_bslz4_shape probed;
    if (!damaged || (fs_bslz4_probe(chunk.bytes, chunk.size, &shape, &probed, &error) &&
                     fs_bslz4_decode(chunk.bytes, chunk.size, &probed, pixels, &error)))
        frame.expected = pixels;
    else
        free(pixels);
    return frame;
}

static struct frame random_chunk_frame(bool damaged)
{
    static const char *const formats[] = {"gray8", "gray16", "gray32"};
    static const uint32_t block_sizes[] = {0, 1024, 2080, 10016, 16384, 32768};
    uint32_t width = fs_random_in(&seed, 8, 180), height = fs_random_in(&seed, 1, 150);
    const char *format = FS_ONE_OF(&seed, formats);
    return chunk_frame(format, width, height, FS_ONE_OF(&seed, block_sizes), damaged);
}

/* Its blocks are all literals, which read as a chain of lengths of their own. */
static struct frame misleading_chunk_frame(void)
{
    enum { WIDTH = 1024, HEIGHT = 300, FALSE_LENGTH = 12 };
    static const uint8_t header[] = {0, 0, 0, 0,          0, WIDTH * HEIGHT >> 16, WIDTH * HEIGHT >> 8 & 255,
                                     0, 0, 0, WIDTH >> 8, 0};
    static const uint8_t block_start[] = {0, 0, 4, 5, 0xF0, 255, 255, 255, WIDTH - 15 - 3 * 255};
    size_t size = sizeof header + HEIGHT * (sizeof block_start + WIDTH);
    struct frame frame = frame_of(FS_BSLZ4, fs_test_memory(size, 1), size);
    uint8_t *at = mempcpy(frame.bytes, header, sizeof header);
    for (unsigned block = 0; block < HEIGHT; block++) {
        at = mempcpy(at, block_start, sizeof block_start);
        for (unsigned i = 0; i < WIDTH; i++) {
            unsigned place = i % (FS_BSLZ4_LENGTH_BYTES + FALSE_LENGTH);
            *at++ = place < 3 ? 0 : place == 3 ? FALSE_LENGTH : fs_random_in(&seed, 0, 255);
        }
    }
    fs_frame_init(&frame.shape, "gray8", WIDTH, HEIGHT);
    frame.expected = fs_test_memory(WIDTH, HEIGHT);
    struct fs_bslz4_shape probed;
    assert_true(fs_bslz4_probe(frame.bytes, size, &frame.shape, &probed, &error) &&
                fs_bslz4_decode(frame.bytes, size, &probed, frame.expected, &error));
    return frame;
}

static struct frame plain_frame(void)
{
    enum { WIDTH = 37, HEIGHT = 11, BYTES = WIDTH * HEIGHT };
    struct frame frame = frame_of(FS_UNCOMPRESSED, fs_test_memory(BYTES, 1), BYTES);
    fs_frame_init(&frame.shape, "gray8", WIDTH, HEIGHT);
    fill_samples(&seed, frame.bytes, BYTES, 1);
    frame.expected = memcpy(fs_test_memory(BYTES, 1), frame.bytes, BYTES);
    return frame;
}

static struct fs_work work_for(struct frame *frame, const struct fs_settings *settings)
{
    const struct fs_plan *plan = fs_plan_create(&frame->shape, settings, NULL, &error);
    bool plain = frame->compressed.kind == FS_UNCOMPRESSED;
    return (struct fs_work){.plan = plan,
                            .pixels = plain ? frame->compressed.bytes : NULL,
                            .compressed = plain ? NULL : &frame->compressed,
                            .mapping = frame->compressed.bytes == frame->bytes ? NULL : pinned,
                            .totals = fs_test_memory(plan->totals_bytes, 1),
                            .image = fs_test_memory(plan->image_bytes, 1)};
}

static void free_work(const struct fs_work *work)
{
    free((void *)work->plan);
    free(work->totals);
    free(work->image);
}

static uint64_t sum_of(const struct frame *frame)
{
    uint64_t sum = 0, sample_bytes = fs_sample_bytes(fs_coding_sample(frame->shape.format.coding));
    for (uint64_t i = 0, bytes = fs_frame_bytes(&frame->shape); i < bytes; i++)
        sum += (uint64_t)frame->expected[i] << i % sample_bytes * 8;
    return sum;
}

static void check_work(const struct frame *frame, const struct fs_work *work)
{
    bool declined = work->compressed && work->compressed->declined;
    if (!frame->expected || !frame->may_decline)
        assert_int_equal(declined, !frame->expected);
    if (declined || !frame->expected)
        return;
    if (work->plan->settings == &with_image)
        assert_memory_equal(work->image, frame->expected, fs_frame_bytes(&frame->shape));
    else
        assert_int_equal(fs_measured_totals(&(struct fs_measured){work->plan, work->totals, 0, 0})->sum.whole,
                         sum_of(frame));
}

/* Runs the frames as one batch, and frees them. `can_decode` isn't asked, as if they had changed since. */
static void check_batch(struct frame *frames, size_t count)
{
    struct fs_work works[2 * MOST_FRAMES];
    const struct frame *owners[2 * MOST_FRAMES];
    size_t work_count = 0, used = 0;
    for (struct frame *frame = frames; frame < frames + count; frame++) {
        if (!fs_one_in(&seed, 3)) {
            used = fs_one_in(&seed, 2) ? fs_round_up(used, 16) : used + fs_random_in(&seed, 0, 3);
            assert_true(used + frame->compressed.size <= PINNED_BYTES);
            frame->compressed.bytes = memcpy(pinned + used, frame->bytes, frame->compressed.size);
            used += frame->compressed.size;
        }
        for (uint32_t i = 0, shares = 1 + fs_one_in(&seed, 3); i < shares; i++) {
            owners[work_count] = frame;
            works[work_count++] = work_for(frame, i ? &with_sum : &with_image);
        }
    }
    unsigned lane = fs_random_in(&seed, 0, FS_COST_CLASSES * LANES - 1);
    assert_int_equal(engine->run(engine, lane, works, work_count, &error), FS_MEASURED);
    for (size_t i = 0; i < work_count; i++) {
        check_work(owners[i], &works[i]);
        free_work(&works[i]);
    }
    for (size_t i = 0; i < count; i++) {
        free(frames[i].bytes);
        free(frames[i].expected);
    }
}

static void need_gpu(void)
{
    if (!engine) {
        print_message("no GPU to test: %s\n", error.message);
        skip();
    }
}

static void check_mixed_batches(bool with_damage)
{
    need_gpu();
    for (unsigned batch = 0; batch < batches; batch++) {
        struct frame frames[MOST_FRAMES];
        size_t count = fs_random_in(&seed, 1, MOST_FRAMES);
        for (size_t i = 0; i < count; i++) {
            struct jpeg_options options = random_jpeg_options(&seed, fs_one_in(&seed, 6) ? 320 : 80);
            if (with_damage && fs_one_in(&seed, 10))
                options.oddity = fs_random_in(&seed, 0, ODDITIES - 1);
            bool damaged = with_damage && !fs_one_in(&seed, 4);
            frames[i] = fs_one_in(&seed, 8)   ? plain_frame()
                        : fs_one_in(&seed, 3) ? random_chunk_frame(damaged)
                                              : jpeg_frame(&options, damaged);
        }
        check_batch(frames, count);
    }
}

static void sound_frames_give_the_hosts_pixels(void **state)
{
    check_mixed_batches(false);
}

static void sound_jpegs_of_many_tiles_do_too(void **state)
{
    need_gpu();
    static const struct jpeg_options options[] = {
        {720, 540, 85, 0x221111, .picture = WAVES_WITH_BARS},
        {721, 401, 75, 0x11, .picture = NOISE, .optimised = true},
        {640, 360, 75, 0x211111, .restart_mcus = 40, .picture = WAVES, .without_codes = true},
    };
    struct frame frames[FS_COUNT(options)];
    for (size_t i = 0; i < FS_COUNT(options); i++) {
        frames[i] = jpeg_frame(&options[i], false);
        assert_non_null(frames[i].expected);
    }
    check_batch(frames, FS_COUNT(options));
}

static void sound_chunks_of_many_blocks_do_too(void **state)
{
    need_gpu();
    struct frame frames[] = {chunk_frame("gray32", 601, 403, 1024, false), misleading_chunk_frame()};
    check_batch(frames, FS_COUNT(frames));
}

static void damaged_frames_are_declined_and_harm_no_other(void **state)
{
    check_mixed_batches(true);
}

/* Its totals are too large to come back together with the flags. */
static void a_slow_jpeg_is_declined_and_its_image_shows_no_other_frame(void **state)
{
    need_gpu();
    static struct fs_settings settings;
    settings = with_image;
    settings.stats |= 1U << FS_STAT_BLOCK_SUMS;
    settings.block_width = settings.block_height = 1;
    struct jpeg_options options = {1280, 880, 85, 0x221111, .picture = FLAT};
    for (unsigned slow = 0; slow < 2; slow++) {
        options.optimised = slow;
        struct frame frame = jpeg_frame(&options, false);
        struct fs_work work = work_for(&frame, &settings);
        assert_int_equal(engine->run(engine, 0, &work, 1, &error), FS_MEASURED);
        assert_int_equal(frame.compressed.declined, slow);
        assert_int_equal(work.image[0], slow ? 0 : 250);
        assert_memory_equal(work.image, work.image + 1, work.plan->image_bytes - 1);
        free_work(&work);
        free(frame.bytes);
        free(frame.expected);
    }
}

static void it_offers_to_decode_only_luma_of_the_right_size(void **state)
{
    need_gpu();
    struct frame frame = jpeg_frame(&(struct jpeg_options){64, 48, 85, 0x221111, .picture = WAVES}, false);
    struct fs_decoding decoding;
    assert_true(engine->can_decode(&frame.compressed, &frame.shape, &decoding));
    assert_true(decoding.cost && decoding.work && decoding.bytes > frame.compressed.size + 64 * 48);
    fs_frame_init(&frame.shape, "rgb24", 64, 48);
    assert_false(engine->can_decode(&frame.compressed, &frame.shape, &decoding));
    fs_frame_init(&frame.shape, "gray8", 48, 64);
    assert_false(engine->can_decode(&frame.compressed, &frame.shape, &decoding));
    free(frame.bytes);
    free(frame.expected);
}

/* The arguments are the number of batches, a pattern for the names of the tests to run, and a seed. */
int main(int argc, char **argv)
{
    if (argc > 1)
        batches = strtoul(argv[1], NULL, 10);
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    if (argc > 3)
        seed = strtoull(argv[3], NULL, 10);
    fs_settings_init(&with_image);
    with_image.stats = 1U << FS_STAT_IMAGE;
    fs_settings_init(&with_sum);
    with_sum.stats = 1U << FS_STAT_SUM;
    engine = fs_gpu_engine_create(0, LANES, &error);
    pinned = aligned_alloc(4096, PINNED_BYTES);
    if (!pinned || (engine && !engine->pin(engine, pinned, PINNED_BYTES)))
        errx(EXIT_FAILURE, "no pinned memory");

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_frames_give_the_hosts_pixels),
        cmocka_unit_test(sound_jpegs_of_many_tiles_do_too),
        cmocka_unit_test(sound_chunks_of_many_blocks_do_too),
        cmocka_unit_test(damaged_frames_are_declined_and_harm_no_other),
        cmocka_unit_test(a_slow_jpeg_is_declined_and_its_image_shows_no_other_frame),
        cmocka_unit_test(it_offers_to_decode_only_luma_of_the_right_size)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    if (engine) {
        engine->unpin(engine, pinned);
        engine->destroy(engine);
    }
    free(pinned);
    return failed;
}
