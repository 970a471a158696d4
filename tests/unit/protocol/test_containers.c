/* Netpbm, Y4M, bare JPEG and MJPEG, and any mixture of them, split anywhere. */
#include "tests/unit/protocol/streams.h"

#include <stdlib.h>

#define STATUS "{\"op\":\"status\"}\n"
#define REFUSED "fatal bad_message frame: "
#define SOI "\xFF\xD8"
#define EOI "\xFF\xD9"
#define SCAN "\xFF\xDA\0\2"
#define JPEG SOI "\xFF\xD0" EOI
#define VIDEO "\0\0\0\014ftypisom\0\0\0\017mdat" JPEG "\1"
#define CUT_VIDEO "\0\0\0\014ftypisom\0\0\0\016mdat" /* the rest is as long as JPEG */
/* A photograph whose index names a preview of 8 bytes, and that preview. */
#define INDEXED                                                                                              \
    SOI "\xFF\xE2\0\074MPF\0MM\0*\0\0\0\10\0\1\xB0\2\0\7\0\0\0\40\0\0\0\26"                                  \
        "0123456789abcdef"                                                                                   \
        "\0\1\0\1\0\0\0\10\0\0\0\074\0\0\0\0" SCAN EOI
#define PREVIEW SOI SCAN EOI
#define ITS_LINE "jpeg 0x0 6 bytes ffd8ffd0ffd9\n"

static void netpbm_headers_take_any_space_and_comments(void **state)
{
    assert_parsed("P5 2 1 255 ab", "raw 2x1 2 bytes 6162\n");
    assert_parsed("P5#a 9\n\t2#b\r1\f\v0255#c\n#b", "raw 2x1 2 bytes 2362\n");
    assert_parsed("P6\n1 1\n4095\nabcdef", "raw 1x1 scale=4095 big-endian 6 bytes 616263646566\n");
    assert_parsed("P5\n1 1\n100\na", "raw 1x1 scale=100 1 bytes 61\n");
    assert_parsed("Pf\n1 1\n-2.5\nabcd", "raw 1x1 scale=1 bottom-up 4 bytes 61626364\n");
    assert_parsed("PF\n1 1\n1\nabcdabcdabcd", "raw 1x1 scale=1 big-endian bottom-up 12 bytes *");
}

static void earlier_lines_tell_a_line_end_from_a_sample(void **state)
{
    assert_parsed("P5\r\n2 1\r\n255\r\n\r\n", "raw 2x1 2 bytes d0a\n");
    assert_parsed("P5\n2 1\n255\n\r\n", "raw 2x1 2 bytes d0a\n");
    assert_parsed("P5\r2 1\r255\r\nb", "raw 2x1 2 bytes a62\n");
    assert_parsed("P5\r\n2 1\r\n255\rab", "raw 2x1 2 bytes 6162\n");
}

static void bad_netpbm_headers_name_the_field(void **state)
{
    assert_parsed("P52 1 255 ab", REFUSED "*white space*");
    assert_parsed("P5 2x1 255 ab", REFUSED "*width, not \"2x1\"\n");
    assert_parsed("P5 0 1 255 ", REFUSED "*at least 1\n");
    assert_parsed("P5 1 1 65536 ", REFUSED "*maxval*");
    assert_parsed("Pf 1 1 0.0 ", REFUSED "*scale*");
    assert_parsed("Pf 1 1 nan ", REFUSED "*scale*");
    assert_parsed("P5 65536 1 255 ", "fatal too_large frame: *65535*");
    assert_parsed("P6 1000 1000 255 ", "fatal too_large frame: *frame_bytes*");
    assert_parsed("P5 1 1", "fatal truncated frame: *6 bytes\n");
    assert_like(parsed_with_run("P5 #", 'x', 2048, "\n1 1 255 a"), "fatal too_large frame: *line_bytes*");
}

static void plain_samples_come_out_binary(void **state)
{
    assert_parsed("P2 3 1 255\n1 #9\n 002\r\n255", "raw 3x1 3 bytes 102ff\n");
    assert_parsed("P3 1 1 65535 1 256 65535\n" STATUS, "raw 1x1 * 6 bytes 10100ffff\nstatus\n");
    assert_parsed("P2 1 1 9 7P2 1 1 9 8", "raw 1x1 scale=9 1 bytes 7\nraw 1x1 scale=9 1 bytes 8\n");
    assert_parsed("P2 2 1 9 7 10", "raw 2x1 scale=9 " REFUSED "sample 2 of 2 *maxval, 9\n");
    assert_parsed("P2 1 1 9 7.5", "raw 1x1 scale=9 " REFUSED "sample 1 of 1 *");
    assert_parsed("P2 3 1 9 7 8", "raw 3x1 scale=9 fatal truncated frame: *2 of 3 samples*");
}

static void y4m_colour_spaces_give_the_size(void **state)
{
    assert_parsed("YUV4MPEG2 H3 Xyz W5\nFRAME\n", "raw 5x3 lacks 27 bytes\n");
    assert_parsed("YUV4MPEG2 W5 H3 C420paldv\r\nFRAME Ip\r\n", "raw 5x3 lacks 27 bytes\n");
    assert_parsed("YUV4MPEG2 W5 H3 C411\nFRAME\n", "raw 5x3 lacks 27 bytes\n");
    assert_parsed("YUV4MPEG2 W5 H3 C422p10\nFRAME\n", "raw 5x3 scale=1023 lacks 66 bytes\n");
    assert_parsed("YUV4MPEG2 W5 H3 C444alpha\nFRAME\n", "raw 5x3 lacks 60 bytes\n");
    assert_parsed("YUV4MPEG2 W5 H3 Cmono9\nFRAME\n", "raw 5x3 scale=511 lacks 30 bytes\n");
}

static void y4m_frames_mix_with_other_messages(void **state)
{
    assert_parsed("YUV4MPEG2 W1 H1 Cmono\nFRAME\na{\"width\":2,\"height\":1,\"id\":1}\nbcFRAME\nd",
                  "raw 1x1 1 bytes 61\nraw 2x1 id=1 2 bytes 6263\nraw 1x1 1 bytes 64\n");
    assert_parsed("FRAME\n", REFUSED "*YUV4MPEG2*");
    assert_parsed("YUV4MPEG2 W1 H1\nFRAMES\n", REFUSED "*FRAME\n");
    assert_parsed("YUV4MPEG2 W1\n", REFUSED "*height*");
    assert_parsed("YUV4MPEG2 W1 H-1\n", REFUSED "*H-1*");
    assert_parsed("YUV4MPEG2 W1 H1 C420p17\n", REFUSED "*C420p17*");
    assert_parsed("YUV4MPEG2 W1 H1\nFRAME", "fatal truncated frame: *");
}

static void a_jpeg_ends_where_its_markers_say(void **state)
{
    assert_parsed(JPEG JPEG, ITS_LINE ITS_LINE);
    assert_parsed(SOI "\xFF\xE1\0\6" SOI EOI SCAN "\xFF\0\xFF\xD3\xFF" EOI, "jpeg 0x0 21 bytes *");
    assert_parsed(SOI SCAN "\xFF\xFE\0\4" EOI EOI, "jpeg 0x0 14 bytes *");
    assert_parsed(SOI "ab" JPEG, "jpeg 0x0 bad_frame frame: *after 4 bytes\n" ITS_LINE);
    assert_parsed(SOI "ab", "jpeg 0x0 fatal truncated frame: *4 bytes came*");
    assert_parsed(SOI SCAN "ab" JPEG SOI SCAN "ab", "jpeg 0x0 10 bytes *\n" ITS_LINE "jpeg 0x0 8 bytes *");
    assert_like(parsed_with_run(SOI, 'x', 100000 - 4, EOI), "jpeg 0x0 100000 bytes *");
    assert_like(parsed_with_run(SOI, 'x', 100000 - 3, EOI), "jpeg 0x0 fatal too_large frame: *frame_bytes*");
}

static void a_false_marker_in_pixel_data_spares_the_next_frame(void **state)
{
    assert_parsed(SOI SCAN "\xFF\x7F\x7F\x7F" EOI JPEG, "jpeg 0x0 12 bytes *\n" ITS_LINE);
    assert_parsed(SOI SCAN "\xFF\xC4\x7F\x7F" EOI JPEG, "jpeg 0x0 12 bytes *\n" ITS_LINE);
    assert_parsed(SOI SCAN "\xFF\xC0" EOI JPEG, "jpeg 0x0 10 bytes *\n" ITS_LINE);
}

static void any_message_may_follow_a_jpeg(void **state)
{
    assert_parsed(JPEG "\0\0\r\n" STATUS JPEG "P5 1 1 255 a",
                  ITS_LINE "status\n" ITS_LINE "raw 1x1 1 bytes 61\n");
    assert_parsed(JPEG STATUS "x", ITS_LINE "status\nfatal bad_message command: *");
    assert_parsed(JPEG "\xFF", ITS_LINE);
}

static void in_mjpeg_only_jpegs_count(void **state)
{
    assert_parsed(JPEG "{x" STATUS JPEG STATUS, ITS_LINE ITS_LINE);
    assert_parsed(JPEG "\xFF" JPEG "P" JPEG, ITS_LINE ITS_LINE ITS_LINE);
    assert_parsed("--b\r\nContent-Length: 2\r\n\r\n" JPEG "\r\n--b\r\n\r\n" STATUS "--b--\r\n", ITS_LINE);
    assert_parsed("CONTENT-type: audio/basic\n\nab" SOI "cd" JPEG, ITS_LINE);
    assert_parsed("--b\r\n\r\n" SOI "x" EOI, "jpeg 0x0 5 bytes ffd878ffd9\n");
    assert_parsed("--b\r\n\r\n" SOI, "fatal truncated frame: *");
}

static void previews_and_videos_are_no_frames(void **state)
{
    assert_parsed(INDEXED PREVIEW VIDEO STATUS, "jpeg 0x0 70 bytes ????????????????\nstatus\n");
    assert_parsed(INDEXED STATUS PREVIEW, "jpeg 0x0 70 bytes *\nstatus\njpeg 0x0 8 bytes *");
    assert_parsed(INDEXED PREVIEW PREVIEW,
                  "jpeg 0x0 70 bytes ????????????????\njpeg 0x0 8 bytes ffd8ffda0002ffd9\n");
    assert_parsed(INDEXED SOI "a", "jpeg 0x0 70 bytes *\njpeg 0x0 fatal truncated frame: *3 bytes came*");
    assert_parsed(JPEG VIDEO "\0\0" JPEG VIDEO "\0\0" STATUS JPEG VIDEO "\0",
                  ITS_LINE ITS_LINE "status\n" ITS_LINE);
    assert_parsed(JPEG VIDEO "\0\xFF\xD8", ITS_LINE "jpeg 0x0 fatal truncated frame: *");
    assert_parsed("YUV4MPEG2 W1 H1 Cmono\n" JPEG VIDEO "\0FRAME\na", ITS_LINE "raw 1x1 1 bytes 61\n");
    assert_parsed(JPEG CUT_VIDEO JPEG STATUS, ITS_LINE "bad_frame frame: *video*26 bytes*\nstatus\n");
}

static void long_skips_are_reported(void **state)
{
    assert_like(parsed_with_run("--", 'x', 4094, JPEG), ITS_LINE);
    assert_like(parsed_with_run("--", 'x', 4095, JPEG JPEG), "jpeg 0x0 skipped=4097 6 bytes *\n" ITS_LINE);
    assert_like(parsed_with_run("--", 0, 9000, JPEG), ITS_LINE);
    assert_like(parsed_with_run(JPEG, 'x', 4096, ""), ITS_LINE);
    assert_like(parsed_with_run(JPEG, 'x', 4097, ""), ITS_LINE "bad_frame frame: *4097 bytes*");
}

static void foreign_bytes_get_a_remedy(void **state)
{
    assert_parsed("\x89PNG\r\n", "fatal bad_message command: *PNG*framestat send*");
    assert_parsed("\0\0\0\x20"
                  "ftypisom",
                  "fatal bad_message command: *MP4*ffmpeg*");
    assert_parsed("\0\0\0\1\x67", "fatal bad_message command: *H.264*ffmpeg*");
    assert_parsed("\0\0\0\0\0\0", "fatal bad_message command: *00 00 00 00 00;*Raw pixels*\"width\"*");
}

static size_t append_fragment(char *at, unsigned *seed)
{
#define FRAGMENT(literal)                                                                                    \
    {                                                                                                        \
        literal, sizeof(literal) - 1                                                                         \
    }
    static const struct {
        const char *text;
        size_t bytes;
    } fragments[] = {
        FRAGMENT(STATUS),
        FRAGMENT(JPEG),
        FRAGMENT(JPEG VIDEO),
        FRAGMENT(INDEXED PREVIEW),
        FRAGMENT("\r\n"),
        FRAGMENT("P5\r\n2 1\r\n255\r\nab"),
        FRAGMENT("P3 1 1 999 # c\n1 22 333\n"),
        FRAGMENT("Pf 1 1 -1 abcd"),
        FRAGMENT("YUV4MPEG2 W1 H1\nFRAME\nabcFRAME\ndef"),
        FRAGMENT("{\"op\":\"set\",\"block\":[2,3]}\r\n"),
        FRAGMENT("{\"width\":1,\"height\":2,\"frames\":2,\"id\":\"é\"}\nabcd"),
        FRAGMENT("{\"width\":1,\"height\":1,\"buffer\":70}\n"),
        FRAGMENT(SOI "\xFF\xE1\0\6" SOI EOI SCAN "\xFF\0" EOI "\0\0"),
        FRAGMENT(JPEG "\r\n--b\r\n\r\n"),
    };
    size_t index = rand_r(seed) % FS_COUNT(fragments), bytes = fragments[index].bytes;
    memcpy(at, fragments[index].text, bytes);
    if (rand_r(seed) % 12 == 0)
        at[rand_r(seed) % bytes] = (char)rand_r(seed);
    return rand_r(seed) % 12 ? bytes : rand_r(seed) % bytes;
}

/* parsed() holds the assertion about splits. */
static void any_split_of_any_mixture_gives_the_same_messages(void **state)
{
    size_t lines = 0;
    for (unsigned round = 0; round < 2000; round++) {
        char input[1024];
        size_t bytes = 0;
        for (unsigned seed = round, i = 0; i < 10; i++)
            bytes += append_fragment(input + bytes, &seed);
        for (const char *text = parsed(input, bytes); *text; text++)
            lines += *text == '\n';
    }
    assert_in_range(lines, 6000, 40000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(netpbm_headers_take_any_space_and_comments),
        cmocka_unit_test(earlier_lines_tell_a_line_end_from_a_sample),
        cmocka_unit_test(bad_netpbm_headers_name_the_field),
        cmocka_unit_test(plain_samples_come_out_binary),
        cmocka_unit_test(y4m_colour_spaces_give_the_size),
        cmocka_unit_test(y4m_frames_mix_with_other_messages),
        cmocka_unit_test(a_jpeg_ends_where_its_markers_say),
        cmocka_unit_test(a_false_marker_in_pixel_data_spares_the_next_frame),
        cmocka_unit_test(any_message_may_follow_a_jpeg),
        cmocka_unit_test(in_mjpeg_only_jpegs_count),
        cmocka_unit_test(previews_and_videos_are_no_frames),
        cmocka_unit_test(long_skips_are_reported),
        cmocka_unit_test(foreign_bytes_get_a_remedy),
        cmocka_unit_test(any_split_of_any_mixture_gives_the_same_messages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
