#include "config/file.h"

#include "protocol/requests/json_scan.h"

#include <cJSON.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FILE_BYTES (16 * FS_MIB)

/* `text` has room for MAX_FILE_BYTES and two more. */
static bool read_text(const char *path, char *text, size_t *bytes, struct fs_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fs_fail(error, FS_BAD_REQUEST, "%s", strerror(errno));
    *bytes = fread(text, 1, MAX_FILE_BYTES + 1, file);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    text[*bytes] = '\0';
    if (failure)
        return fs_fail(error, FS_BAD_REQUEST, "%s", strerror(failure));
    if (*bytes > MAX_FILE_BYTES)
        return fs_fail(error, FS_BAD_REQUEST, "the file is larger than 16 MiB");
    /* A reload must not take a failed or unfinished save for a wish to have the defaults. */
    if (!*bytes)
        return fs_fail(error, FS_BAD_REQUEST, "the file is empty; write {} for the defaults");
    if (strlen(text) < *bytes)
        return fs_fail(
            error, FS_BAD_REQUEST,
            "the file holds zero bytes, as UTF-16 (\"Unicode\" in Windows editors) does; save it as UTF-8");
    return true;
}

static char *past_string(char *at)
{
    for (at++; *at && *at != '"'; at++)
        if (*at == '\\' && at[1])
            at++;
    return *at ? at + 1 : at;
}

/* NULL if no comment starts here, or it never ends. */
static char *past_comment(char *at)
{
    if (at[0] == '#' || strncmp(at, "//", 2) == 0)
        return at + strcspn(at, "\r\n");
    char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
    return end ? end + 2 : NULL;
}

/* Unlike cJSON_Minify, this keeps each byte on its line, for errors to name. */
static void blank_comments(char *text)
{
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0)
        memset(text, ' ', 3);
    for (char *at = text; *(at += strcspn(at, "\"#/"));) {
        if (*at == '"') {
            at = past_string(at);
            continue;
        }
        const char *end = past_comment(at);
        if (!end)
            return;
        for (; at < end; at++)
            if (*at != '\n' && *at != '\r')
                *at = ' ';
    }
}

static unsigned line_of(const char *text, const char *place)
{
    unsigned line = 1;
    for (; text < place; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}

static void find_nul(void *context, const struct fs_token *key, const struct fs_token *value)
{
    if (key->holds_nul || value->holds_nul)
        *(const char **)context = key->text;
}

static cJSON *parse(char *text, size_t bytes, struct fs_error *error)
{
    blank_comments(text);
    bool empty = strspn(text, " \t\r\n") == bytes;
    const char *nul = NULL;
    struct fs_json_fault fault;
    if (!empty && !fs_json_scan(text, bytes, find_nul, (void *)&nul, &fault)) {
        const char *place = text + fault.offset;
        fs_fail(error, FS_BAD_REQUEST, "line %u: %s", line_of(text, place),
                strncmp(place, "/*", 2) == 0 ? "a comment is not closed" : fault.cause);
        return NULL;
    }
    if (nul) {
        fs_fail(error, FS_BAD_REQUEST, "line %u: text must not hold \\u0000", line_of(text, nul));
        return NULL;
    }
    cJSON *root = empty ? cJSON_CreateObject() : cJSON_ParseWithLength(text, bytes);
    if (!root)
        fs_fail(error, FS_BAD_REQUEST, "a number has over 63 characters, or memory ran out");
    return root;
}

cJSON *fs_config_file_read(const char *path, struct fs_error *error)
{
    char *text = malloc(MAX_FILE_BYTES + 2); /* only the pages that the file fills are touched */
    if (!text) {
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    size_t bytes = 0;
    cJSON *root = read_text(path, text, &bytes, error) ? parse(text, bytes, error) : NULL;
    free(text);
    return root;
}
