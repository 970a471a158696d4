/* cmocka, and assertions on text. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fnmatch.h>
#include <string.h>

/* A macro, so that a failure names the caller's line. In the pattern, * stands for any text. */
#define assert_like(text, pattern) assert_like_at(text, pattern, __FILE__, __LINE__)

static inline void assert_like_at(const char *text, const char *pattern, const char *file, int line)
{
    if (fnmatch(pattern, text, FNM_NOESCAPE) != 0)
        fail_msg("%s:%d:\n%s\nis not like\n%s", file, line, text, pattern);
}
