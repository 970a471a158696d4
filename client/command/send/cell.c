#include "client/command/send/cell.h"

#include "client/command/command.h"
#include "client/command/display.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

void fs_write_cell(FILE *out, const char *bytes, size_t length)
{
    /* Some spreadsheets split at semicolons too. */
    if (!memchr(bytes, ',', length) && !memchr(bytes, '"', length) && !memchr(bytes, ';', length)) {
        fwrite(bytes, 1, length, out);
        return;
    }
    fputc('"', out);
    const char *end = bytes + length;
    for (const char *quote; (quote = memchr(bytes, '"', end - bytes)); bytes = quote + 1) {
        fwrite(bytes, 1, quote + 1 - bytes, out);
        fputc('"', out);
    }
    fwrite(bytes, 1, end - bytes, out);
    fputc('"', out);
}

/* An import may trim white space, and East Asian spreadsheets take the full-width signs too. A leading
 * apostrophe is marked as well, so that removing one always gives the text back. */
static bool starts_formula(const char *text)
{
    wchar_t first;
    return *text && fs_next_character(text, &first) &&
           (iswspace(first) || wcschr(L"=+-@#'\u00A0\uFF1D\uFF0B\uFF0D\uFF20", first));
}

static bool is_date_word(const char *word, size_t length)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    for (size_t i = 0; length >= 3 && i < FS_COUNT(months); i++)
        if (strncasecmp(word, months[i], length) == 0)
            return true;
    return length == 2 && (strncasecmp(word, "am", 2) == 0 || strncasecmp(word, "pm", 2) == 0);
}

/* Digits without a word that makes them a name, such as 007, 3/4, MAR1 and 9 pm. A lone letter after a digit
 * is no such word: 1e5, 2024-03-01T12:00Z. */
static bool looks_like_number_or_date(const char *text)
{
    const char *digit = strpbrk(text, "0123456789");
    for (const char *at = text; digit && *at;) {
        const char *word = at;
        size_t letters = 0, length = 0;
        for (wchar_t character; *at;) {
            size_t bytes = fs_next_character(at, &character);
            at += FS_MAX(bytes, 1);
            if (!bytes || !iswalpha(character))
                break;
            letters++;
            length += bytes;
        }
        if (letters && !(letters == 1 && word > digit) && !is_date_word(word, length))
            return false;
    }
    return digit;
}

static bool looks_like_value(const char *text)
{
    return looks_like_number_or_date(text) || strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0;
}

void fs_write_text_cell(FILE *out, const char *text)
{
    char *cell = fs_need(malloc(strlen("\\u0000") * strlen(text) + sizeof "'"));
    char *end = stpcpy(cell, starts_formula(text) || looks_like_value(text) ? "'" : "");
    end = fs_escape(end, text, "");
    fs_write_cell(out, cell, end - cell);
    free(cell);
}
