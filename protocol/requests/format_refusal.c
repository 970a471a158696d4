#include "protocol/requests/format_refusal.h"

#include "stats/format_names.h"
#include "stats/names/unsupported.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_SUGGESTED = 4, MOST_EDITS = 3 };

static void FS_PRINTF(2) append(struct fs_error *error, const char *format, ...)
{
    size_t used = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
}

static bool tell_meanings(const char *name, struct fs_error *error)
{
    bool found = false;
    for (const struct fs_family *const *family = fs_families; *family; family++) {
        for (const struct fs_alias *alias = (*family)->aliases; alias->name; alias++) {
            if (!fs_alias_matches(alias, name))
                continue;
            append(error, "%s %s's %s is %s%s", found ? ";" : "has more than one meaning:", (*family)->tool,
                   alias->name, alias->layout, alias->foreign ? " (not supported)" : "");
            if (*alias->bayer)
                append(error, " with \"bayer\":\"%s\"", alias->bayer);
            found = true;
        }
    }
    if (found)
        append(error, ". Name the one that you mean");
    return found;
}

/* Levenshtein's distance, ignoring letter case. */
static size_t edits_between(const char *a, const char *b)
{
    size_t row[FS_FORMAT_NAME_BYTES], length = strlen(a);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *b; b++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)*b));
            diagonal = row[i];
            row[i] = FS_MIN(replaced, FS_MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

struct nearest {
    size_t edits, count;
    struct fs_alias meanings[MOST_SUGGESTED];
};

/* Keeps the names that are fewest edits away, one for each meaning. */
static void consider(struct nearest *nearest, const char *name, const char *known)
{
    size_t edits = edits_between(name, known);
    if (edits > nearest->edits)
        return;
    struct fs_alias meaning = fs_format_meaning(known);
    if (!meaning.layout)
        return;
    if (edits < nearest->edits)
        *nearest = (struct nearest){.edits = edits};
    for (size_t i = 0; i < nearest->count; i++)
        if (fs_alias_agrees(&nearest->meanings[i], &meaning))
            return;
    if (nearest->count < MOST_SUGGESTED)
        nearest->meanings[nearest->count++] = meaning;
}

static void tell_nearest(const char *name, struct fs_error *error)
{
    struct nearest nearest = {.edits = FS_MIN(MOST_EDITS, strlen(name) / 2)};
    for (size_t i = 0; fs_format_name(i); i++)
        consider(&nearest, name, fs_format_name(i));
    for (const struct fs_family *const *family = fs_families; *family; family++)
        for (const struct fs_alias *alias = (*family)->aliases; alias->name; alias++)
            consider(&nearest, name, alias->name);

    append(error, "is unknown");
    for (size_t i = 0; i < nearest.count; i++)
        append(error, "%s %s", i ? "," : "; the nearest names are:", nearest.meanings[i].name);
    append(error, ". `framestat formats` lists all names");
}

bool fs_format_refuse(const char *given, struct fs_error *error)
{
    char name[FS_FORMAT_NAME_BYTES];
    snprintf(name, sizeof name, "%s", given);
    for (size_t length = strlen(name); length && name[length - 1] == ' '; length--)
        name[length - 1] = '\0';

    fs_fail(error, FS_BAD_REQUEST, "the format \"%.64s\" ", given);
    if (tell_meanings(name, error))
        return false;
    const struct fs_unsupported *unsupported = fs_unsupported_find(name);
    if (unsupported)
        append(error, "is %s; %s", unsupported->cause, unsupported->remedy);
    else
        tell_nearest(name, error);
    return false;
}
