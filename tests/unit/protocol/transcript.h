/* Drives a parser as the daemon does, and writes down its messages, one on each line. */
#pragma once

#include "protocol/parser/parser.h"

/* Reads are 1 to `longest_read` bytes, as `seed` has it. Aborts if the parser breaks a promise of its
 * headers. Release the text with free(). */
char *transcribe(const struct fs_limits *limits, const void *input, size_t bytes, size_t longest_read,
                 unsigned seed);
