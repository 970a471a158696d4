#include "client/command/display.h"

#include "stats/util.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* main() has made the locale UTF-8. */
size_t fs_next_character(const char *text, wchar_t *character)
{
    size_t length = mbrtowc(character, text, strnlen(text, 4), &(mbstate_t){0});
    return length > 4 || *character > 0x10FFFF ? 0 : length;
}

size_t fs_printable(char *out, size_t size, const char *text, size_t columns)
{
    size_t used = 0, taken = 0;
    while (*text) {
        wchar_t character;
        size_t length = fs_next_character(text, &character);
        int width = length ? wcwidth(character) : -1;
        size_t bytes = width < 0 ? 1 : length;
        if (used + bytes >= size || taken + abs(width) > columns)
            break;
        memcpy(out + used, width < 0 ? "?" : text, bytes);
        used += bytes;
        taken += abs(width);
        text += length ? length : 1;
    }
    out[used] = '\0';
    return taken;
}

char *fs_escape(char *out, const char *text, const char *special)
{
    while (*text) {
        wchar_t character;
        size_t length = fs_next_character(text, &character);
        if (!length)
            out = stpcpy(out, "\uFFFD");
        else if (iswcntrl(character))
            out += sprintf(out, "\\u%04x", (unsigned)character);
        else
            out = mempcpy(stpcpy(out, strchr(special, *text) ? "\\" : ""), text, length);
        text += length ? length : 1;
    }
    return out;
}

char *fs_quote(const char *text)
{
    char *quoted = malloc(strlen("\\u0000") * strlen(text) + sizeof "\"\"");
    if (quoted)
        stpcpy(fs_escape(stpcpy(quoted, "\""), text, "\"\\"), "\"");
    return quoted;
}

struct fs_short_text fs_label_number(double number)
{
    struct fs_short_text label = {"-"};
    if (fabs(number) < 1e15 && (number == rint(number) || fabs(number) >= 1000))
        snprintf(label.text, sizeof label.text, "%.0f", number);
    else if (!isnan(number))
        snprintf(label.text, sizeof label.text, "%.4g", number);
    return label;
}

struct unit {
    double size;
    const char *name;
};

static struct fs_short_text in_units(double amount, const struct unit *units, size_t count)
{
    struct fs_short_text label = {"-"};
    while (count > 1 && amount < units[count - 1].size)
        count--;
    double scaled = amount / units[count - 1].size;
    if (!isnan(amount))
        snprintf(label.text, sizeof label.text, "%.*f %s", count > 1 && scaled < 100, scaled,
                 units[count - 1].name);
    return label;
}

struct fs_short_text fs_label_bytes(double bytes)
{
    static const struct unit units[] = {{1, "B"}, {FS_KIB, "KiB"}, {FS_MIB, "MiB"}, {FS_GIB, "GiB"}};
    return in_units(bytes, units, FS_COUNT(units));
}

struct fs_short_text fs_label_seconds(double seconds)
{
    static const struct unit units[] = {{1e-6, "us"}, {1e-3, "ms"}, {1, "s"},
                                        {60, "min"},  {3600, "h"},  {86400, "days"}};
    return in_units(seconds, units, FS_COUNT(units));
}
