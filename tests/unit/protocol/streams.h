/* Assertions on what a parser makes of a stream. */
#pragma once

#include "tests/unit/protocol/checks.h"
#include "tests/unit/protocol/transcript.h"

extern const struct fs_limits test_limits;

/* The transcript, once it has proved the same for several splits. It lasts until the next call. */
const char *parsed(const void *input, size_t bytes);

#define assert_parsed(literal, pattern) assert_like(parsed(literal, sizeof(literal) - 1), pattern)

/* The same for a stream with a long run of one byte in its middle. */
const char *parsed_with_run(const char *before, char byte, size_t count, const char *after);
