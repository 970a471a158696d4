/* The cuts that both engines use, against the definitions of an ellipse and a polygon. */
#include "tests/unit/cpu/random_case.h"
#include "tests/unit/cpu/random_settings.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static bool inside_by_cuts(const struct fs_outline *outline, int64_t x, uint32_t y)
{
    bool odd = false;
    for (uint32_t edge = 0; edge < fs_outline_edges(outline); edge++)
        odd ^= fs_outline_cut(outline, edge, y) > x;
    return odd;
}

static void compare_pixel(const struct fs_outline *outline, int64_t x, uint32_t y)
{
    if (x < 0 || x >= FS_MAX_SIDE || inside_by_cuts(outline, x, y) == fs_expected_inside(outline, x, y))
        return;
    fs_region_describe(&(struct fs_region){.outline = *outline});
    fail_msg("pixel %d,%u is on the wrong side", (int)x, y);
}

static void every_pixel_of_small_frames(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 4000; seed++) {
        uint64_t random = seed;
        struct fs_outline outline;
        fs_random_outline(&random, 20, 20, &outline);
        for (uint32_t i = 0; outline.kind != FS_RECTANGLE && i < 20 * 20; i++)
            compare_pixel(&outline, i % 20, i / 20);
    }
}

static void both_sides_of_each_cut_in_the_largest_frame(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 40000; seed++) {
        uint64_t random = seed;
        struct fs_outline outline;
        fs_random_outline(&random, FS_MAX_SIDE, FS_MAX_SIDE, &outline);
        uint32_t y = fs_random_in(&random, 0, FS_MAX_SIDE - 1);
        if (outline.kind == FS_RECTANGLE)
            continue;
        compare_pixel(&outline, fs_random_in(&random, 0, FS_MAX_SIDE - 1), y);
        for (uint32_t edge = 0; edge < fs_outline_edges(&outline); edge++) {
            compare_pixel(&outline, fs_outline_cut(&outline, edge, y) - 1, y);
            compare_pixel(&outline, fs_outline_cut(&outline, edge, y), y);
        }
    }
}

static void assert_picture(const struct fs_outline *outline, uint32_t width, const char *picture)
{
    for (uint32_t i = 0; picture[i]; i++) {
        assert_int_equal(inside_by_cuts(outline, i % width, i / width), picture[i] == '#');
        assert_int_equal(fs_expected_inside(outline, i % width, i / width), picture[i] == '#');
    }
}

static void a_circle_lacks_its_corners(void **state)
{
    (void)state;
    assert_picture(&(struct fs_outline){.kind = FS_ELLIPSE, .bounds = {0, 0, 4, 4}}, 5,
                   ".##.."
                   "####."
                   "####."
                   ".##.."
                   ".....");
}

static void a_centre_on_an_edge_belongs_to_the_polygon_on_its_right(void **state)
{
    (void)state;
    assert_picture(
        &(struct fs_outline){.kind = FS_POLYGON, .corner_count = 3, .corners = {{0, 0}, {3, 3}, {0, 3}}}, 3,
        "..."
        "#.."
        "##.");
    assert_picture(
        &(struct fs_outline){.kind = FS_POLYGON, .corner_count = 3, .corners = {{0, 0}, {3, 3}, {3, 0}}}, 3,
        "###"
        ".##"
        "..#");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pixel_of_small_frames),
        cmocka_unit_test(both_sides_of_each_cut_in_the_largest_frame),
        cmocka_unit_test(a_circle_lacks_its_corners),
        cmocka_unit_test(a_centre_on_an_edge_belongs_to_the_polygon_on_its_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
