/* Messages, containers and JPEG framing: the parser keeps its promises, and no split changes its messages. */
#include "tests/fuzz/target.h"
#include "tests/unit/protocol/transcript.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Small enough for short inputs to reach. */
    static const struct fs_limits limits = {.line_bytes = 600, .frame_bytes = 1500};
    char *whole = transcribe(&limits, data, size, SIZE_MAX, 1);
    char *split = transcribe(&limits, data, size, 1 + size % 16, size);
    if (strcmp(whole, split) != 0) {
        fprintf(stderr, "whole:\n%s\nsplit:\n%s\n", whole, split);
        abort();
    }
    free(whole);
    free(split);
    return 0;
}
