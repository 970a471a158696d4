#include "decode/jpeg.h"
#include "tests/unit/protocol/checks.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#define WIDTH 43
#define HEIGHT 29

struct recipe {
    unsigned width, height; /* WIDTH and HEIGHT by default */
    bool gray, progressive, arithmetic, own_tables, scan_for_each_component;
    int restart_interval;
};

static struct {
    uint8_t bytes[1 << 20];
    size_t size;
} sample;

static uint8_t pixels[2048 * 1024 * 3];
static struct fs_jpeg_shape shape;

static uint8_t scene(unsigned x, unsigned y, unsigned component)
{
    return 20 + component * 30 + x % 64 * 2 + y % 32;
}

static void set_options(struct jpeg_compress_struct *jpeg, const struct recipe *recipe)
{
    static const jpeg_scan_info scans[] = {
        {1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}};
    jpeg->image_width = recipe->width ? recipe->width : WIDTH;
    jpeg->image_height = recipe->height ? recipe->height : HEIGHT;
    jpeg->input_components = recipe->gray ? 1 : 3;
    jpeg->in_color_space = recipe->gray ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, 95, TRUE);
    jpeg->optimize_coding = recipe->own_tables;
    jpeg->arith_code = recipe->arithmetic;
    jpeg->restart_interval = recipe->restart_interval;
    if (recipe->progressive)
        jpeg_simple_progression(jpeg);
    if (recipe->scan_for_each_component) {
        jpeg->scan_info = scans;
        jpeg->num_scans = FS_COUNT(scans);
    }
}

static void encode(struct recipe recipe)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    unsigned char *destination = sample.bytes;
    unsigned long size = sizeof sample.bytes;
    jpeg_mem_dest(&jpeg, &destination, &size);
    set_options(&jpeg, &recipe);
    jpeg_start_compress(&jpeg, TRUE);
    while (jpeg.next_scanline < jpeg.image_height) {
        for (unsigned i = 0, n = jpeg.input_components; i < jpeg.image_width * n; i++)
            pixels[i] = scene(i / n, jpeg.next_scanline, i % n);
        jpeg_write_scanlines(&jpeg, (JSAMPROW[]){pixels}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    assert_ptr_equal(destination, sample.bytes);
    sample.size = size;
}

/* The first marker of a kind from an offset on; `sample.size` if there is none. */
static size_t find(uint8_t marker, size_t from)
{
    uint8_t *at = memmem(sample.bytes + from, sample.size - from, (uint8_t[]){0xFF, marker}, 2);
    return at ? (size_t)(at - sample.bytes) : sample.size;
}

static void splice(size_t at, size_t removed, const void *inserted, size_t bytes)
{
    memmove(sample.bytes + at + bytes, sample.bytes + at + removed, sample.size - at - removed);
    memcpy(sample.bytes + at, inserted, bytes);
    sample.size += bytes - removed;
}

/* "ok", "ok: WARNING" or "CODE: MESSAGE". */
static const char *decode(bool colour)
{
    static char outcome[1200];
    char warning[FS_MAX_WARNING];
    struct fs_error error;
    memset(pixels, 0, (size_t)WIDTH * HEIGHT * 3);
    if (fs_jpeg_probe(sample.bytes, sample.size, colour, &shape, &error) &&
        fs_jpeg_decode(sample.bytes, sample.size, &shape, pixels, warning, &error))
        snprintf(outcome, sizeof outcome, "ok%s%s", warning[0] ? ": " : "", warning);
    else
        snprintf(outcome, sizeof outcome, "%s: %s", fs_code_name(error.code), error.message);
    return outcome;
}

static void assert_scene(unsigned components)
{
    assert_int_equal(fs_frame_bytes(&shape.frame), WIDTH * HEIGHT * components);
    for (unsigned i = 0; i < WIDTH * HEIGHT * components; i++) {
        unsigned expected = scene(i / components % WIDTH, i / components / WIDTH, i % components);
        assert_in_range(pixels[i], expected - 3, expected + 3);
    }
}

static void every_kind_of_scan_gives_the_scene(void **state)
{
    static const struct recipe recipes[] = {{.gray = true},
                                            {.own_tables = true},
                                            {.progressive = true},
                                            {.scan_for_each_component = true},
                                            {.restart_interval = 1}};
    for (size_t i = 0; i < FS_COUNT(recipes); i++) {
        encode(recipes[i]);
        assert_string_equal(decode(true), "ok");
        assert_scene(recipes[i].gray ? 1 : 3);
        assert_string_equal(decode(false), "ok");
        assert_int_equal(shape.frame.format.colour, FS_MONO);
    }
}

static void missing_huffman_tables_are_the_standard_ones(void **state)
{
    encode((struct recipe){.own_tables = true});
    assert_string_equal(decode(true), "ok");
    encode((struct recipe){0});
    splice(find(0xC4, 0), find(0xDA, 0) - find(0xC4, 0), "", 0);
    assert_string_equal(decode(true), "ok");
    assert_scene(3);
}

static void lesser_complaints_are_warnings(void **state)
{
    encode((struct recipe){0});
    splice(find(0xC0, 0), 0, "abc", 3);
    assert_like(decode(true), "ok: *3 extraneous bytes*");
    assert_scene(3);
}

static void a_cut_frame_is_measured_only_if_it_has_every_pixel(void **state)
{
    static const struct recipe recipes[] = {{0},
                                            {.own_tables = true},
                                            {.progressive = true},
                                            {.scan_for_each_component = true},
                                            {.restart_interval = 1},
                                            {.arithmetic = true}};
    static const size_t paddings[] = {0, 2, 5, 300};
    for (size_t i = 0; i < FS_COUNT(recipes) * FS_COUNT(paddings); i++) {
        struct recipe recipe = recipes[i / FS_COUNT(paddings)];
        encode(recipe);
        for (size_t whole = sample.size - 2, kept = whole + 1; kept--;) {
            sample.size = kept + paddings[i % FS_COUNT(paddings)];
            memset(sample.bytes + kept, 0, sample.size - kept);
            bool complete = kept == whole && !recipe.arithmetic;
            assert_like(decode(true), complete ? "ok: *no end marker*" : "bad_frame: *");
            if (complete)
                assert_scene(3);
        }
    }
}

static void lost_data_is_refused(void **state)
{
    encode((struct recipe){0});
    splice(sample.size - 42, 40, "", 0);
    assert_like(decode(false), "bad_frame: *premature end of data*");
    encode((struct recipe){0});
    memset(sample.bytes + sample.size - 40, 0, 4000);
    sample.size += 3000;
    assert_like(decode(false), "bad_frame: *no end marker*");
    encode((struct recipe){.restart_interval = 1});
    splice(find(0xD1, 0), find(0xD2, 0) - find(0xD1, 0), "", 0);
    assert_like(decode(false), "bad_frame: *instead of RST1");
    encode((struct recipe){.scan_for_each_component = true});
    size_t first = find(0xDA, 0);
    splice(first, find(0xC4, first) - first, "", 0);
    assert_like(decode(false), "bad_frame: *no pixel data");
}

static void a_bad_code_far_from_the_end_is_refused(void **state)
{
    encode((struct recipe){.width = 1024, .height = 512});
    for (size_t at = 2000; at < 2040; at++) {
        static const uint8_t ones[] = {0x11, 0xFF, 0, 0xFF, 0, 0xFF, 0, 0xFF, 0, 0xFF, 0, 0xFF, 0};
        splice(at, 0, ones, sizeof ones);
        assert_like(decode(false),
                    sample.bytes[at - 1] == 0xFF ? "bad_frame: *" : "bad_frame: *bad Huffman code");
        splice(at, sizeof ones, "", 0);
    }
}

static void unsupported_kinds_are_named(void **state)
{
    static const struct {
        size_t offset; /* in the frame header */
        uint8_t value;
        const char *outcome;
    } cases[] = {{4, 12, "bad_frame: *12-bit*"},      {9, 4, "bad_frame: *CMYK*"},
                 {9, 2, "bad_frame: *2 components*"}, {1, 0xC3, "bad_frame: *lossless*"},
                 {6, 0, "bad_frame: *43x0*DNL*"},     {11, 0x10, "bad_frame: *sampling*"}};
    for (size_t i = 0; i < FS_COUNT(cases); i++) {
        encode((struct recipe){0});
        sample.bytes[find(0xC0, 0) + cases[i].offset] = cases[i].value;
        assert_like(decode(false), cases[i].outcome);
    }
}

static void scans_are_capped(void **state)
{
    encode((struct recipe){.scan_for_each_component = true});
    size_t last = find(0xDA, find(0xDA, find(0xDA, 0) + 2) + 2), bytes = sample.size - 2 - last;
    for (int i = 0; i < 100; i++)
        splice(sample.size - 2, 0, sample.bytes + last, bytes);
    assert_like(decode(false), "bad_frame: *over 100 scans*");
}

static void the_probe_allows_for_a_frame_held_whole(void **state)
{
    const uint64_t coefficients = 2048 * 1024 * 3; /* 4:2:0, two bytes each */
    encode((struct recipe){.width = 2048, .height = 1024, .progressive = true});
    assert_string_equal(decode(true), "ok");
    assert_in_range(shape.decoder_bytes, coefficients, coefficients + FS_MIB);
    encode((struct recipe){.width = 2048, .height = 1024});
    assert_string_equal(decode(true), "ok");
    assert_in_range(shape.decoder_bytes, 1, FS_MIB);
}

static uint64_t cost_of(struct recipe recipe)
{
    encode(recipe);
    assert_string_equal(decode(false), "ok");
    return shape.cost;
}

static void the_cost_grows_with_pixels_bytes_and_scans(void **state)
{
    uint64_t small = cost_of((struct recipe){.width = 256, .height = 128});
    assert_in_range(cost_of((struct recipe){.width = 2048, .height = 1024}), 32 * small, 64 * small);
    assert_true(cost_of((struct recipe){.width = 256, .height = 128, .arithmetic = true}) > 2 * small);
    assert_true(cost_of((struct recipe){.width = 256, .height = 128, .progressive = true}) > 2 * small);

    /* Scans of a few bytes each count too. */
    encode((struct recipe){.width = 256, .height = 128, .progressive = true});
    struct fs_error error;
    uint64_t ordinary = shape.cost;
    for (int i = 0; i < 90; i++)
        splice(sample.size - 2, 0, "\xFF\xDA\0\2", 4);
    assert_true(fs_jpeg_probe(sample.bytes, sample.size, false, &shape, &error));
    assert_true(shape.cost > 2 * ordinary);
}

static void the_search_for_headers_is_bounded(void **state)
{
    static const uint8_t zeros[70000];
    static uint8_t comment[60002] = {0xFF, 0xFE, 60000 >> 8, 60000 & 255};
    encode((struct recipe){0});
    for (int i = 0; i < 10; i++)
        splice(2, 0, comment, sizeof comment);
    assert_string_equal(decode(false), "ok");
    splice(2, 0, zeros, sizeof zeros);
    assert_like(decode(false), "bad_frame: *doesn't follow its headers");
}

static void a_jpeg_that_changed_since_the_probe_is_refused(void **state)
{
    static const struct recipe replacements[] = {{.width = 2048, .height = 1032},
                                                 {.width = 2048, .height = 1024, .progressive = true}};
    encode((struct recipe){.width = 2048, .height = 1024});
    assert_string_equal(decode(false), "ok");
    for (size_t i = 0; i < FS_COUNT(replacements); i++) {
        char warning[FS_MAX_WARNING];
        struct fs_error error;
        encode(replacements[i]);
        assert_false(fs_jpeg_decode(sample.bytes, sample.size, &shape, pixels, warning, &error));
        assert_int_equal(error.code, FS_BAD_FRAME);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_scan_gives_the_scene),
        cmocka_unit_test(missing_huffman_tables_are_the_standard_ones),
        cmocka_unit_test(lesser_complaints_are_warnings),
        cmocka_unit_test(a_cut_frame_is_measured_only_if_it_has_every_pixel),
        cmocka_unit_test(lost_data_is_refused),
        cmocka_unit_test(a_bad_code_far_from_the_end_is_refused),
        cmocka_unit_test(unsupported_kinds_are_named),
        cmocka_unit_test(scans_are_capped),
        cmocka_unit_test(the_probe_allows_for_a_frame_held_whole),
        cmocka_unit_test(the_cost_grows_with_pixels_bytes_and_scans),
        cmocka_unit_test(the_search_for_headers_is_bounded),
        cmocka_unit_test(a_jpeg_that_changed_since_the_probe_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
