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
           (iswspace(first) || wcschr(L"=+-@'\u00A0\uFF1D\uFF0B\uFF0D\uFF20", first));
}

/* Such as 007, 1e5, 3/4, 12:30 and TRUE. */
static bool looks_like_value(const char *text)
{
    return (strpbrk(text, "0123456789") && !text[strspn(text, "0123456789.,:/+-eE%$() ")]) ||
           strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0;
}

void fs_write_text_cell(FILE *out, const char *text)
{
    char *cell = fs_need(malloc(strlen("\\u0000") * strlen(text) + sizeof "'"));
    char *end = stpcpy(cell, starts_formula(text) || looks_like_value(text) ? "'" : "");
    end = fs_escape(end, text, "");
    fs_write_cell(out, cell, end - cell);
    free(cell);
}
