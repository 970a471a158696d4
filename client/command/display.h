/* Text and figures for people to read. */
#pragma once

#include <stddef.h>

/* The length of the UTF-8 character at `text`, or 0 if it is broken. */
size_t fs_next_character(const char *text, wchar_t *character);

/* Copies UTF-8 text that is safe on a terminal: control characters and broken bytes become '?'. It stops
 * before passing `columns`, and returns how many it took. */
size_t fs_printable(char *out, size_t size, const char *text, size_t columns);

/* Writes text that is safe on a terminal, in up to six bytes for each, and returns its end. Control
 * characters become \uXXXX, bytes that aren't UTF-8 become U+FFFD, and those of `special` get a backslash. */
char *fs_escape(char *out, const char *text, const char *special);

/* The same as a JSON string, with its quotes. Release it with free(); NULL if memory ran out. */
char *fs_quote(const char *text);

/* Returned by value, so that several can be arguments of one printf. NaN reads "-". */
struct fs_short_text {
    char text[32];
};

struct fs_short_text fs_label_number(double number);
struct fs_short_text fs_label_bytes(double bytes);
struct fs_short_text fs_label_seconds(double seconds);
