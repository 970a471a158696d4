#include "config/flags.h"
#include "config/load.h"
#include "tests/unit/protocol/checks.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct fs_config config;

/* "ok" or the error, for flags between spaces and, unless it is NULL, a file with this text. */
static const char *load_bytes(const char *flags, const char *text, size_t bytes)
{
    static struct fs_error error;
    char line[512], *argv[32];
    int argc = 0, file = memfd_create("config", 0);
    assert_int_equal(write(file, text ? text : "", bytes), bytes);
    snprintf(line, sizeof line, text ? "framestatd %s --config /proc/self/fd/%d" : "framestatd %s", flags,
             file);
    for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
        argv[argc++] = word;
    argv[argc] = NULL;
    fs_config_destroy(&config);
    bool ok = fs_config_load(&config, argc, argv, &error);
    close(file);
    return ok ? "ok" : error.message;
}

static const char *load(const char *flags, const char *text)
{
    return load_bytes(flags, text, text ? strlen(text) : 0);
}

static void assert_defaults(void)
{
    const struct fs_limits limits = {.line_bytes = 64 * FS_KIB,
                                     .frame_bytes = 256 * FS_MIB,
                                     .reply_bytes = 256 * FS_MIB,
                                     .memory_bytes = 2 * FS_GIB,
                                     .attached_bytes = 2 * FS_GIB,
                                     .attached_total_bytes = 8 * FS_GIB,
                                     .reference_bytes = FS_GIB,
                                     .reference_total_bytes = 4 * FS_GIB,
                                     .watcher_bytes = 16 * FS_MIB,
                                     .watcher_total_bytes = 256 * FS_MIB,
                                     .connections = 1024,
                                     .unread_bytes = 16 * FS_MIB,
                                     .stall_seconds = 30};
    assert_memory_equal(&config.limits, &limits, sizeof limits);
    assert_int_equal(config.backend, FS_BACKEND_AUTO);
    assert_int_equal(config.cuda_streams, 4);
    assert_true(config.gpu_decode && !config.busy_poll_us);
    assert_in_range(config.threads, 1, 256);
    assert_true(config.default_listener);
    assert_int_equal(config.listener_count, 1);
    assert_string_equal(config.listeners[0].path, "/run/framestat/framestat.sock");
    assert_int_equal(config.listeners[0].mode, 0660);
    assert_int_equal(config.listeners[0].settings.stats, 7);
    assert_int_equal(config.listeners[0].settings.thresholds.count, 0);
    assert_int_equal(config.listeners[0].settings.block_width, 16);
}

static void nothing_given_means_the_defaults(void **state)
{
    assert_string_equal(load("", NULL), "ok");
    assert_defaults();
    assert_string_equal(load("", "// all commented out\n"), "ok");
    assert_defaults();
}

static void the_state_folder_and_control(void **state)
{
    assert_string_equal(
        load("", "{\"state\":\"a\",\"listeners\":[{\"path\":\"1\"},{\"path\":\"2\",\"control\":false}]}"),
        "ok");
    assert_string_equal(config.state, "a");
    assert_int_equal(config.listeners[0].control, FS_CONTROL_OWNER);
    assert_int_equal(config.listeners[1].control, FS_CONTROL_NONE);
    assert_string_equal(load("--state b", "{\"state\":\"a\"}"), "ok");
    assert_string_equal(config.state, "b");
    assert_like(load("", "{\"state\":\"\"}"), "*\"state\" is empty");
    assert_like(load("--state=", NULL), "--state: *");
    assert_like(load("", "{\"listeners\":[{\"path\":\"1\",\"control\":1}]}"), "*\"control\" must be *");
}

static void the_example_holds_the_defaults(void **state)
{
    const char *example = getenv("FRAMESTAT_EXAMPLE_CONFIG");
    if (!example) {
        print_message("FRAMESTAT_EXAMPLE_CONFIG is not set\n");
        skip();
    }
    struct fs_error error;
    fs_config_destroy(&config);
    assert_true(
        fs_config_load(&config, 3, (char *[]){"framestatd", "--config", (char *)example, NULL}, &error));
    assert_defaults();
}

static const char layered[] =
    "{\"backend\":\"cuda\",\"device\":1,\"cuda_streams\":2,\"threads\":3,"
    "\"gpu_decode\":false,\"busy_poll_us\":50,"
    "\"listeners\":[{\"path\":\"/a\"},"
    "{\"path\":\"/b\",\"mode\":\"600\",\"watch\":false,\"settings\":{\"threshold\":2,\"bins\":5}}],"
    "\"limits\":{\"stall_seconds\":0.25,\"memory_bytes\":8e9},\"settings\":{\"threshold\":1,\"block\":4}}";

static void listeners_build_on_the_files_settings(void **state)
{
    assert_string_equal(load("", layered), "ok");
    assert_true(config.backend == FS_BACKEND_CUDA && config.device == 1 && config.cuda_streams == 2 &&
                config.threads == 3 && !config.gpu_decode && config.busy_poll_us == 50);
    assert_true(config.limits.stall_seconds == 0.25 && config.limits.memory_bytes == 8000000000);
    assert_true(config.listener_count == 2 && !config.default_listener);
    const struct fs_listener_config *a = &config.listeners[0], *b = &config.listeners[1];
    assert_true(a->mode == 0660 && a->watch && a->settings.thresholds.values[0] == 1 &&
                a->settings.bins == 256);
    assert_true(b->mode == 0600 && !b->watch && b->settings.thresholds.values[0] == 2 &&
                b->settings.block_width == 4);
}

static void flags_win_over_the_file(void **state)
{

    assert_string_equal(
        load("--backend=cpu --threshold 8 --threshold -.5,9 --block 2x3 --stats count", layered), "ok");
    const struct fs_settings *settings = &config.listeners[1].settings;
    assert_true(config.backend == FS_BACKEND_CPU && config.device == 1 && config.settings.block_height == 3);
    assert_true(settings->thresholds.count == 2 && settings->thresholds.values[0] == -0.5 &&
                settings->bins == 5);
    assert_true(settings->block_width == 2 && settings->block_height == 3 && settings->stats == 1);

    assert_string_equal(load("--socket /c --check-config", layered), "ok");
    assert_true(config.action == FS_CHECK_CONFIG && config.listener_count == 1 && !config.default_listener);
    assert_string_equal(config.listeners[0].path, "/c");
    assert_int_equal(config.listeners[0].settings.block_width, 4);
}

static void help_needs_no_good_file(void **state)
{
    assert_string_equal(load("--help --check-config", "nonsense"), "ok");
    assert_int_equal(config.action, FS_SHOW_HELP);
    char text[4096] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    fs_config_print_help(out);
    fclose(out);
    assert_like(text, "Usage: *--cuda-streams*sharpness*");
}

static void bad_flags_are_named(void **state)
{
    assert_like(load("--threads 2 --sokcet /a", NULL), "unknown flag --sokcet;*");
    assert_like(load("-xy", NULL), "unknown flag -xy;*");
    assert_like(load("--block", NULL), "--block needs a value");
    assert_like(load("extra", NULL), "unexpected argument \"extra\"*");
    assert_like(load("--backend gpu", NULL), "--backend: *auto, cuda, cpu*");
    assert_like(load("--cuda-streams 17", NULL), "--cuda-streams: *1 to 16*");
    assert_like(load("--threshold 12abc", NULL), "--threshold: *12abc*");
    assert_like(load("--threshold nan", NULL), "--threshold: *finite*");
    assert_like(load("--block 0x3", NULL), "--block: *not 0");
    assert_like(load("--threshold 1,2,3,4,5,6,7,8,9,10", NULL), "--threshold: *1 to 8*");
    assert_like(load("--stats mean,meen", NULL), "--stats: *\"meen\"*");
    assert_like(load("--socket=", NULL), "--socket: *1 to 107*");
    assert_like(load("--config /nonexistent/x", NULL), "/nonexistent/x: No such file*");
    assert_like(load("--config /", NULL), "/: Is a directory");
}

static void files_load_as_editors_save_them(void **state)
{
    assert_string_equal(
        load("", "\xEF\xBB\xBF# caf\xE9 \"\r\n{/* a\r\nb */\"settings\":{\"stream\":\"\\\"//#/*\"}}// end"),
        "ok");
    assert_string_equal(config.settings.stream, "\"//#/*");
    assert_like(load_bytes("", "\xFF\xFE{\0}\0", 6), "*UTF-16*save it as UTF-8");
}

static void bad_files_name_the_line_or_key(void **state)
{
    static const char *const cases[][2] = {
        {"{/*\r\n*/\r\n\"device\":1\r\n\"threads\":1}", "/proc/*: line 4: expected ','*"},
        {"{\r\"device\":1,\r}", "*: line 3: a comma *"},
        {"{}\n/* open", "*: line 2: a comment is not closed"},
        {"", "*: the file is empty*"},
        {"{}\n{}", "*: line 2: more follows*"},
        {"{\"listeners\":[{\"path\":\"/a\\u0000b\"}]}", "*: line 1: *u0000"},
        {"{\"listeners\":[{\"path\":\"/a\",\"mode\":0660}]}", "*: line 1: *quotes*mode"},
        {"{\"threshold\":1}", "*: unknown key \"threshold\"*settings*"},
        {"{\"device\":1,\"device\":2}", "*\"device\" is repeated*"},
        {"{\"settings\":{\"block\":0}}", "*: \"block\" must be *"},
        {"{\"limits\":{\"frame_byte\":1}}", "*\"frame_byte\" in \"limits\"*"},
        {"{\"limits\":{\"memory_bytes\":\"2G\"}}", "*\"memory_bytes\" must be *\"2G\""},
        {"{\"limits\":{\"stall_seconds\":0}}", "*\"stall_seconds\" must be *"},
        {"{\"listeners\":{\"path\":\"/a\"}}", "*\"listeners\" must be a list*"},
        {"{\"listeners\":[{}]}", "*listeners?0?: \"path\" is missing*"},
        {"{\"listeners\":[{\"path\":\"/a\"},{\"path\":\"/a\"}]}", "*listeners?1?: *earlier*"},
        {"{\"listeners\":[{\"path\":\"/a\",\"mode\":660}]}", "*listeners?0?: \"mode\" must be *"},
        {"{\"listeners\":[{\"path\":\"/a\",\"mode\":\"0680\"}]}", "*listeners?0?: \"mode\" must be *"},
    };
    for (size_t i = 0; i < FS_COUNT(cases); i++)
        assert_like(load("", cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_given_means_the_defaults),
        cmocka_unit_test(the_state_folder_and_control),
        cmocka_unit_test(the_example_holds_the_defaults),
        cmocka_unit_test(listeners_build_on_the_files_settings),
        cmocka_unit_test(flags_win_over_the_file),
        cmocka_unit_test(help_needs_no_good_file),
        cmocka_unit_test(bad_flags_are_named),
        cmocka_unit_test(files_load_as_editors_save_them),
        cmocka_unit_test(bad_files_name_the_line_or_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
