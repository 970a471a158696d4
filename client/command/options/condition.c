#include "client/command/options/condition.h"

#include "client/command/options/option.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SIGNS "<=>"

struct comparison {
    char sign; /* one of SIGNS, or 0 for none */
    bool strict;
};

char *fs_trim(char *text)
{
    text += strspn(text, " ");
    for (char *end = text + strlen(text); end > text && end[-1] == ' ';)
        *--end = '\0';
    return text;
}

/* Cuts off the operand at `*text`, and moves past the comparison that follows it. */
static char *take_operand(char **text, struct comparison *next)
{
    char *operand = *text, *sign = operand + strcspn(operand, SIGNS);
    *next = (struct comparison){*sign, *sign && *sign != '=' && sign[1] != '='};
    *text = !*sign ? sign : sign + 1 + (sign[1] == '=');
    *sign = '\0';
    return fs_trim(operand);
}

static bool read_value(const char *text, double *value)
{
    *value = strcasecmp(text, "true") == 0;
    return *value || strcasecmp(text, "false") == 0 || fs_split_numbers(text, "", value, 1);
}

/* cJSON would print a neighbouring double with the same digits. */
static cJSON *exact_number(double value)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", value);
    if (strtod(digits, NULL) != value)
        snprintf(digits, sizeof digits, "%.17g", value);
    return cJSON_CreateRaw(digits);
}

/* The daemon's bounds include their ends, so a strict one is the next double. */
static bool put_bound(cJSON *check, bool is_min, bool strict, const char *text)
{
    const char *key = is_min ? "min" : "max";
    double value;
    if (!read_value(text, &value) || fs_member(check, key))
        return false;
    value = strict ? nextafter(value, is_min ? INFINITY : -INFINITY) : value;
    return isfinite(value) && fs_put(check, key, exact_number(value));
}

/* VALUE or LOW..HIGH, where one end may be empty. */
static bool put_range(cJSON *check, char *text)
{
    char *dots = strstr(text, "..");
    if (dots)
        *dots = '\0';
    const char *low = fs_trim(text), *high = dots ? fs_trim(dots + 2) : low;
    /* 0...5 might be either of two ranges. */
    return (*low || *high) && !(dots && dots[2] == '.') && (!*low || put_bound(check, true, false, low)) &&
           (!*high || put_bound(check, false, false, high));
}

static bool put_comparison(cJSON *check, struct comparison comparison, char *value, bool value_first)
{
    if (comparison.sign == '=')
        return put_range(check, value);
    return comparison.sign &&
           put_bound(check, (comparison.sign == '>') != value_first, comparison.strict, value);
}

bool fs_read_condition(cJSON *check, char *text)
{
    struct comparison first, second;
    char *left = take_operand(&text, &first), *right = take_operand(&text, &second);
    double unused;
    bool value_first = read_value(left, &unused);
    const char *figure = value_first ? right : left;
    fs_put(check, "figure", cJSON_CreateString(figure));
    return *figure && put_comparison(check, first, value_first ? left : right, value_first) &&
           (!second.sign || (value_first && put_comparison(check, second, fs_trim(text), false)));
}
