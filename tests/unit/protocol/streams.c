#include "tests/unit/protocol/streams.h"

#include <stdlib.h>

const struct fs_limits test_limits = {.line_bytes = 2048, .frame_bytes = 100000};

const char *parsed(const void *input, size_t bytes)
{
    static const size_t longest_reads[] = {1, 2, 5, 17, 300};
    static char *whole;
    free(whole);
    whole = transcribe(&test_limits, input, bytes, SIZE_MAX, 1);
    for (unsigned i = 0; i < FS_COUNT(longest_reads); i++) {
        char *split = transcribe(&test_limits, input, bytes, longest_reads[i], i + bytes);
        assert_string_equal(split, whole);
        free(split);
    }
    return whole;
}

const char *parsed_with_run(const char *before, char byte, size_t count, const char *after)
{
    char *input = test_malloc(strlen(before) + count + strlen(after) + 1);
    char *run = memset(stpcpy(input, before), byte, count);
    const char *text = parsed(input, stpcpy(run + count, after) - input);
    test_free(input);
    return text;
}
