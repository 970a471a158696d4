/* JSON lines: frame headers and commands. */
#include "tests/unit/protocol/streams.h"

#define ONE_PIXEL "{\"width\":1,\"height\":1"
#define STATUS "{\"op\":\"status\"}\n"
#define REFUSED "fatal bad_message frame: "
#define BAD_JSON "fatal bad_message command: bad JSON at byte "

static void headers_give_geometry(void **state)
{
    assert_parsed("{\"width\":2,\"height\":2}\n\1\2\3\4", "raw 2x2 4 bytes 1020304\n");
    assert_parsed(" \r\n\xEF\xBB\xBF{ \"height\" : 1e0, \"\\u0077idth\": 2.0, \"id\": null }\r\n\n{",
                  "raw 2x1 2 bytes a7b\n");
    assert_parsed("{\"width\":1,\"height\":2,\"stride\":3}\nabcdef", "raw 1x2 6 bytes 616263646566\n");
    assert_parsed("{\"width\":1,\"height\":2,\"stride\":3,\"size\":4}\nabcd", "raw 1x2 4 bytes 61626364\n");
    assert_parsed(ONE_PIXEL ",\"format\":\"MONO12\"}\nab" ONE_PIXEL "}\nc",
                  "raw 1x1 scale=4095 2 bytes 6162\nraw 1x1 1 bytes 63\n");
    assert_parsed(ONE_PIXEL ",\"bayer\":\"grbg\"}\na" ONE_PIXEL "}\nb",
                  "raw 1x1 bayer=3 1 bytes 61\nraw 1x1 1 bytes 62\n");
    assert_parsed("{\"format\":\"MJPEG\",\"size\":3,\"width\":9}\nabc", "jpeg 9x0 3 bytes 616263\n");
}

static void ids_come_back_exactly(void **state)
{
    assert_parsed(ONE_PIXEL ",\"id\":18446744073709551615}\na", "raw 1x1 id=18446744073709551615 1 *");
    assert_parsed(ONE_PIXEL ",\"id\":-9223372036854775808}\na", "raw 1x1 id=-9223372036854775808 1 *");
    assert_parsed(ONE_PIXEL ",\"id\":\"é\\u0000\\ud83d\\ude00\"}\na",
                  "raw 1x1 id=\"é\\u0000\\ud83d\\ude00\" 1 *");
    assert_parsed(ONE_PIXEL ",\"id\":18446744073709551616}\na", REFUSED "\"id\" must be *");
    assert_parsed(ONE_PIXEL ",\"id\":-9223372036854775809}\na", REFUSED "\"id\" must be *");
    assert_parsed(ONE_PIXEL ",\"id\":1.5}\na", REFUSED "\"id\" must be *");
    assert_like(parsed_with_run(ONE_PIXEL ",\"id\":\"\\u00e9", 'x', 254, "\"}\na"), "raw 1x1 id=*");
    assert_like(parsed_with_run(ONE_PIXEL ",\"id\":\"\\u00e9", 'x', 255, "\"}\na"),
                REFUSED "\"id\" must be *");
}

static void a_stamp_and_a_full_scale_are_their_own_headers(void **state)
{
    assert_parsed(ONE_PIXEL ",\"number\":7.0,\"captured\":1.5,\"full_scale\":9}\na" ONE_PIXEL "}\nb",
                  "raw 1x1 scale=9 number=7 captured=1500000 1 bytes 61\nraw 1x1 1 bytes 62\n");
    assert_parsed("{\"number\":3}\n", "fatal bad_message frame number=3: *");
    assert_parsed(ONE_PIXEL ",\"number\":9007199254740993.0}\na", REFUSED "\"number\" must be *");
}

static void commands_for_references(void **state)
{
    assert_parsed(
        "{\"op\":\"record\",\"name\":\"a\",\"frames\":3,\"keep\":\"sum\",\"shared\":true,\"stream\":\"s\"}\n"
        "{\"op\":\"record\",\"name\":\"b\",\"measure\":false,\"stream\":null}\n"
        "{\"op\":\"fetch\",\"name\":\"c\"}\n{\"op\":\"forget\",\"name\":\"d\"}",
        "record a frames=3 keep=2 shared from s within 10\nrecord b frames=1 keep=0 upload\nfetch c\nforget "
        "d\n");
    assert_parsed("{\"op\":\"fetch\"}\n", "bad_request command: \"name\" is missing*");
}

static void a_header_can_stand_for_many_frames(void **state)
{
    assert_parsed(ONE_PIXEL ",\"frames\":2,\"id\":7}\n \n" STATUS,
                  "raw 1x1 id=7 index=0 1 bytes 20\nraw 1x1 id=7 index=1 1 bytes a\nstatus\n");
    assert_parsed(ONE_PIXEL ",\"frames\":\"all\"}\n{}",
                  "raw 1x1 index=0 1 bytes 7b\nraw 1x1 index=1 1 bytes 7d\n");
    assert_parsed(ONE_PIXEL ",\"frames\":\"all\"}\n", "");
    assert_parsed(ONE_PIXEL ",\"frames\":3}\na", "raw *\nfatal truncated frame index=1: *1 of 3 frames*");
    assert_parsed(ONE_PIXEL ",\"frames\":0}\n", REFUSED "\"frames\" must be *");
}

static void bad_headers_are_fatal_and_name_the_key(void **state)
{
    assert_parsed("{\"width\":1}\n" STATUS, REFUSED "\"height\" is missing*up\n");
    assert_parsed("{\"width\":\"1\",\"height\":1}\n", REFUSED "\"width\" must be *, not \"1\"\n");
    assert_parsed("{\"width\":-1,\"height\":1}\n", REFUSED "\"width\" must be *, not -1\n");
    assert_parsed("{\"width\":1.5,\"height\":1}\n", REFUSED "\"width\" must be *, not 1.5\n");
    assert_parsed(ONE_PIXEL ",\"Width\":1,\"id\":3}\n",
                  "fatal bad_message frame id=3: unknown key \"Width\"*");
    assert_parsed(ONE_PIXEL ",\"stream\":\"a\"}\n", REFUSED "unknown key \"stream\"*\"op\":\"set\"*");
    assert_parsed(ONE_PIXEL ",\"width\":1}\n", REFUSED "the key \"width\" is repeated\n");
    assert_parsed(ONE_PIXEL ",\"format\":\"rgb8\"}\n", REFUSED "*\"rgb8\" has more than one meaning*");
    assert_parsed(ONE_PIXEL ",\"format\":\"\"}\n", REFUSED "\"format\" must be *");
    assert_parsed(ONE_PIXEL ",\"format\":\"gray8\\u0000x\"}\n", REFUSED "\"format\" must be *");
    assert_parsed(ONE_PIXEL ",\"format\":\"rgb\",\"stride\":2}\n", REFUSED "\"stride\" is 2 *needs 3\n");
    assert_parsed(ONE_PIXEL ",\"format\":\"rgb\",\"size\":2}\n", REFUSED "\"size\" is 2 *needs 3\n");
    assert_parsed(ONE_PIXEL ",\"format\":\"rgb\",\"bayer\":\"rggb\"}\n", REFUSED "\"bayer\" needs *");
    assert_parsed(ONE_PIXEL ",\"format\":\"BayerBG8\",\"bayer\":\"rggb\"}\n",
                  REFUSED "\"bayer\" contradicts *");
    assert_parsed(ONE_PIXEL ",\"offset\":0}\n", REFUSED "\"offset\" needs \"buffer\"\n");
    assert_parsed("{\"format\":\"jpeg\"}\n", REFUSED "\"size\" is missing*");
}

static void limits_are_checked_in_the_header(void **state)
{
    assert_parsed("{\"width\":1000,\"height\":100}\n", "raw 1000x100 lacks 100000 bytes\n");
    assert_parsed(ONE_PIXEL ",\"size\":100001}\n", "fatal too_large frame: *100001*frame_bytes, 100000\n");
    assert_parsed("{\"width\":4294967297,\"height\":1}\n", "fatal too_large frame: *65535*");
    assert_parsed("{\"width\":1e999,\"height\":1}\n", "fatal too_large frame: *65535*");
    assert_parsed("{\"width\":1,\"height\":3,\"stride\":9223372036854775808}\n", "fatal too_large frame: *");
    assert_like(parsed_with_run("{\"op\":\"status\"", ' ', 2048 - 15, "}\n"), "status\n");
    assert_like(parsed_with_run("{\"op\":\"status\"", ' ', 2048 - 14, "}\n"),
                "fatal too_large command: *line_bytes*");
}

static void headers_that_name_a_buffer_are_never_fatal(void **state)
{
    assert_parsed(ONE_PIXEL ",\"buffer\":63,\"offset\":9,\"frames\":4}\n",
                  "raw 1x1 index=0 4 of 1 bytes at 63+9\n");
    assert_parsed(ONE_PIXEL ",\"buffer\":0,\"out\":{\"buffer\":1,\"offset\":8}}\n",
                  "raw 1x1 out=1+8 1 of 1 bytes at 0+0\n");
    assert_parsed(ONE_PIXEL ",\"buffer\":0,\"arrays\":{\"buffer\":1,\"size\":8.0,\"spill\":true}}\n",
                  "raw 1x1 arrays=1+0+8 spill 1 of 1 bytes at 0+0\n");
    assert_parsed(ONE_PIXEL ",\"buffer\":0,\"compression\":\"BSLZ4\",\"size\":13}\n",
                  "raw 1x1 bslz4 1 of 13 bytes at 0+0\n");
    assert_parsed(ONE_PIXEL ",\"buffer\":64}\n" STATUS, "bad_request frame: \"buffer\" must be *\nstatus\n");
    assert_parsed(ONE_PIXEL ",\"buffer\":0,\"size\":100001}\n" STATUS, "too_large frame: *\nstatus\n");
    assert_parsed(ONE_PIXEL ",\"buffer\":0,\"frames\":\"all\"}\n", "bad_request frame: \"frames\" must be *");
    assert_parsed(ONE_PIXEL ",\"buffer\":0,\"offset\":18446744073709551615}\n",
                  "bad_request frame: *past the end*");
    assert_parsed(ONE_PIXEL ",\"buffer\":0,\"size\":4,\"frames\":4611686018427387904}\n",
                  "bad_request frame: *past the end*");
    assert_parsed(ONE_PIXEL ",\"buffer\":0,\"out\":1}\n", "bad_request frame: \"out\" must be *");
    assert_parsed(ONE_PIXEL ",\"buffer\":0,\"out\":{\"buffer\":1,\"ofset\":8}}\n",
                  "bad_request frame: unknown key \"ofset\"*");
    assert_parsed(ONE_PIXEL ",\"buffer\":0,\"frames\":2,\"out\":{\"buffer\":1}}\n",
                  "bad_request frame: \"out\" *");
}

static void commands_are_read(void **state)
{
    assert_parsed("\n{\"op\":\"attach\",\"buffer\":3}\n{\"buffer\":3,\"op\":\"detach\"}",
                  "attach 3 line=27\ndetach 3\n");
    assert_parsed("{\"op\":\"watch\",\"stream\":\"t\\u00fcr\"}\n", "watch tür\n");
    assert_string_equal(parsed("{\"op\":\"watch\"}", 14), "watch *\n");
    assert_parsed("{\"block\":8,\"op\":\"set\"}\n", "set {*\"block\":8,*}\n");
}

static void bad_commands_are_not_fatal(void **state)
{
    assert_parsed("{\"op\":\"stats\"}\n" STATUS,
                  "bad_request command: \"op\" must be set, *\"stats\"\nstatus\n");
    assert_parsed("{\"op\":null}\n", "bad_request command: \"op\" *");
    assert_parsed("{\"op\":\"status\",\"width\":1}\n",
                  "bad_request command: unknown key \"width\" in status*");
    assert_parsed("{\"op\":\"set\",\"op\":\"set\"}\n", "bad_request command: the key \"op\" is repeated\n");
    assert_parsed("{\"op\":\"attach\"}\n", "bad_request command: \"buffer\" is missing*");
    assert_parsed("{\"op\":\"watch\",\"stream\":1}\n", "bad_request command: \"stream\" must be *");
    assert_parsed("{\"op\":\"set\",\"regions\":[{\"name\":\"a\\u0000\"}]}\n",
                  "bad_request command: \"regions\" must not hold *");
}

static void only_real_json_passes(void **state)
{
    assert_parsed("{\"op\":\"status\"}x\n", BAD_JSON "16 *more follows*");
    assert_parsed("{\"op\":\"status\",}\n", BAD_JSON "16 *comma*");
    assert_parsed("{'op':'status'}\n", BAD_JSON "2 *double quotes*");
    assert_parsed("{\n\"op\":\"status\"}\n", BAD_JSON "*on one line*");
    assert_parsed("{\"id\":01}\n", BAD_JSON "*");
    assert_parsed("{\"id\":1.}\n", BAD_JSON "*");
    assert_parsed("{\"id\":NaN}\n", BAD_JSON "*");
    assert_parsed("{\"id\":\"a\0b\"}\n", BAD_JSON "*control*");
    assert_parsed("{\"id\":\"\\ud800\"}\n", BAD_JSON "*escape*");
    assert_parsed("{\"id\":\"\\udc00\"}\n", BAD_JSON "*escape*");
    assert_parsed("{\"id\":\"caf\xE9\"}\n", BAD_JSON "*UTF-8*");
    assert_parsed("{\"id\":\"\xC0\xAF\"}\n", BAD_JSON "*UTF-8*");
    assert_parsed("{\"id\":\"\xED\xA0\x80\"}\n", BAD_JSON "*UTF-8*");
    assert_parsed("{\"id\":\"\xF4\x90\x80\x80\"}\n", BAD_JSON "*UTF-8*");
    assert_like(parsed_with_run("{\"id\":", '[', 1000, "\n"), BAD_JSON "*nested*");
}

static void input_that_ends_inside_a_line_is_refused(void **state)
{
    assert_parsed(ONE_PIXEL, "fatal truncated frame: *after 21 bytes\n");
    assert_parsed(ONE_PIXEL ",\"id\":5}", "fatal truncated frame id=5: *newline*");
    assert_parsed(ONE_PIXEL ",\"frames\":\"all\"}", "fatal truncated frame*");
    assert_parsed("{\"op\":\"status\"", BAD_JSON "*");
    assert_parsed("YUV4", "fatal bad_message command: no message starts with the bytes 59 55 56 34;*");
}

static void feed(struct fs_parser *parser, const char *text)
{
    struct fs_message message;
    do
        text += fs_parser_feed(parser, (const uint8_t *)text, strlen(text), &message);
    while (message.kind != FS_MESSAGE_NONE);
}

static void waiting_between_frames_is_not_inside_a_message(void **state)
{
    static const struct {
        const char *input;
        bool inside;
        size_t line_bytes;
    } cases[] = {
        {" \n", false, 0},
        {" {\"op", true, 4},
        {"P", true, 0},
        {"P5 1", true, 0},
        {"P2 1 1 9 ", true, 0},
        {"\xFF\xD8", true, 0},
        {"\xFF\xD8\xFF\xD9", false, 0},
        {"\xFF\xD8\xFF\xD9{", true, 1},
        {"--frame\r\n", false, 0},
        {"YUV4MPEG2 W1 H1\n", false, 0},
        {ONE_PIXEL ",\"frames\":2}\n", false, 0},
    };
    for (size_t i = 0; i < FS_COUNT(cases); i++) {
        struct fs_parser *parser = fs_parser_create(&test_limits);
        feed(parser, cases[i].input);
        assert_int_equal(fs_parser_inside_message(parser), cases[i].inside);
        assert_int_equal(fs_parser_line_bytes(parser), cases[i].line_bytes);
        fs_parser_destroy(parser);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(headers_give_geometry),
        cmocka_unit_test(ids_come_back_exactly),
        cmocka_unit_test(a_stamp_and_a_full_scale_are_their_own_headers),
        cmocka_unit_test(commands_for_references),
        cmocka_unit_test(a_header_can_stand_for_many_frames),
        cmocka_unit_test(bad_headers_are_fatal_and_name_the_key),
        cmocka_unit_test(limits_are_checked_in_the_header),
        cmocka_unit_test(headers_that_name_a_buffer_are_never_fatal),
        cmocka_unit_test(commands_are_read),
        cmocka_unit_test(bad_commands_are_not_fatal),
        cmocka_unit_test(only_real_json_passes),
        cmocka_unit_test(input_that_ends_inside_a_line_is_refused),
        cmocka_unit_test(waiting_between_frames_is_not_inside_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
