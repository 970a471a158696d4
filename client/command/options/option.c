#include "client/command/options/option.h"

#include "protocol/requests/json_scan.h"
#include "stats/frame.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int fs_split_numbers(const char *text, const char *separators, double *numbers, int most)
{
    for (int count = 0; count < most;) {
        /* Cut first, or "0x5" would be hexadecimal. */
        char field[64], *end;
        size_t length = strcspn(text, separators);
        if (length >= sizeof field)
            return 0;
        snprintf(field, length + 1, "%s", text);
        numbers[count] = strtod(field, &end);
        if (end == field || end[strspn(end, " ")] || !isfinite(numbers[count++]))
            return 0;
        if (!text[length])
            return count;
        text += length + 1;
    }
    return 0;
}

bool fs_is_one_of(const char *text, const char *const *words)
{
    while (*words && strcasecmp(text, *words) != 0)
        words++;
    return *words;
}

bool fs_means_off(const char *text)
{
    return fs_is_one_of(text, (const char *[]){"false", "off", "no", "none", NULL});
}

bool fs_read_flag(const struct fs_option *option, const char *argument)
{
    (void)argument;
    return *(bool *)option->target = true;
}

bool fs_read_text(const struct fs_option *option, const char *argument)
{
    *(const char **)option->target = argument;
    return true;
}

void fs_texts_add(struct fs_texts *texts, const char *text)
{
    texts->list = fs_need(reallocarray(texts->list, texts->count + 1, sizeof *texts->list));
    texts->list[texts->count++] = text;
}

bool fs_read_texts(const struct fs_option *option, const char *argument)
{
    fs_texts_add(option->target, argument);
    return true;
}

bool fs_read_amount(const struct fs_option *option, const char *argument)
{
    double *amount = option->target;
    return fs_split_numbers(argument, "", amount, 1) && *amount >= 0 && *amount <= 1e9;
}

static bool is_whole(double number, double most)
{
    return number >= 1 && number <= most && number == floor(number);
}

bool fs_read_count(const struct fs_option *option, const char *argument)
{
    static const char *const suffixes[][2] = {{"", ""}, {"K", "KiB"}, {"M", "MiB"}, {"G", "GiB"}};
    char *end;
    double number = strtod(argument, &end);
    for (size_t i = 0; i < FS_COUNT(suffixes); i++) {
        double count = ldexp(number, 10 * (int)i);
        if ((!strcasecmp(end, suffixes[i][0]) || !strcasecmp(end, suffixes[i][1])) && is_whole(count, 1e15)) {
            *(uint64_t *)option->target = (uint64_t)count;
            return true;
        }
    }
    return false;
}

bool fs_read_whole(const struct fs_option *option, const char *argument)
{
    struct fs_whole *whole = option->target;
    return whole->given = fs_digits_value(argument, strlen(argument), &whole->value);
}

bool fs_read_size(const struct fs_option *option, const char *argument)
{
    double sides[2];
    if (fs_split_numbers(argument, "xX,", sides, 2) != 2 || !is_whole(sides[0], FS_MAX_SIDE) ||
        !is_whole(sides[1], FS_MAX_SIDE))
        return false;
    *(struct fs_size *)option->target = (struct fs_size){(unsigned)sides[0], (unsigned)sides[1]};
    return true;
}
