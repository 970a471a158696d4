#include "client/command/send/csv.h"

#include "client/command/display.h"
#include "client/command/send/cell.h"
#include "client/command/send/columns.h"
#include "protocol/requests/json_scan.h"

#include <stdlib.h>
#include <string.h>

#define END_OF_ROW "\r\n"

struct fs_csv {
    cJSON *settings;
    struct fs_column root;
    size_t count; /* of columns, or 0 until they are chosen */
    /* With each channel measured, only a frame tells the channels' names, so errors before it wait. */
    char **waiting;
    size_t waiting_count;
    /* The row being filled, and its members that have no column. */
    struct fs_token *cells;
    cJSON *other;
};

/* An object or list of a line, whose members are being placed. */
struct place {
    struct fs_csv *csv;
    const struct fs_column *column;
    const struct place *parent;
};

/* NOLINTBEGIN(misc-no-recursion): the columns are five deep at most. */

static char *dotted(const struct place *place, const char *key)
{
    if (!place->parent)
        return fs_need(strdup(key));
    char *before = dotted(place->parent, place->column->key), *path = fs_print_text("%s.%s", before, key);
    free(before);
    return path;
}

static void write_names(const struct place *place)
{
    for (size_t i = 0; i < place->column->child_count; i++) {
        const struct fs_column *child = &place->column->children[i];
        if (child->child_count) {
            write_names(&(struct place){place->csv, child, place});
            continue;
        }
        char *name = dotted(place, child->key);
        fs_write_text_cell(stdout, name);
        putchar(',');
        free(name);
    }
}

/* A string that holds \u0000 stays as JSON has it. */
static char *decode(const struct fs_token *string)
{
    char *text = fs_need(calloc(string->bytes, 1));
    if (!fs_token_string(string, text, string->bytes))
        snprintf(text, string->bytes - 1, "%.*s", (int)string->bytes - 2, string->text + 1);
    return text;
}

static void keep_other(const struct place *place, const char *key, const struct fs_token *value)
{
    char *path = dotted(place, key), *json = fs_need(strndup(value->text, value->bytes));
    fs_need(cJSON_AddRawToObject(place->csv->other, path, json));
    free(json);
    free(path);
}

static void place_value(const struct place *place, const char *key, const struct fs_token *value);

static void place_member(void *place, const struct fs_token *key, const struct fs_token *value)
{
    char *name = decode(key);
    place_value(place, name, value);
    free(name);
}

/* Lists with a column for each entry hold only numbers and nulls. */
static void place_entries(const struct place *place, const struct fs_token *list)
{
    const char *end = list->text + list->bytes - 1, *at = list->text + 1;
    for (unsigned index = 0; at < end; index++) {
        struct fs_token entry = {at, strcspn(at, ",]"), .kind = *at == 'n' ? FS_TOKEN_NULL : FS_TOKEN_NUMBER};
        char key[16];
        snprintf(key, sizeof key, "%u", index);
        place_value(place, key, &entry);
        at += entry.bytes + 1;
    }
}

static void place_value(const struct place *place, const char *key, const struct fs_token *value)
{
    const struct fs_column *column = fs_column_child(place->column, key);
    struct place inner = {place->csv, column, place};
    if (value->kind == FS_TOKEN_NULL)
        return;
    if (column && !column->child_count)
        place->csv->cells[column->index] = *value;
    else if (column && value->kind == FS_TOKEN_OBJECT)
        fs_json_scan(value->text, value->bytes, place_member, &inner, &(struct fs_json_fault){0});
    else if (column && value->text[0] == '[')
        place_entries(&inner, value);
    else
        keep_other(place, key, value);
}

/* NOLINTEND(misc-no-recursion) */

static void write_value(const struct fs_token *value)
{
    if (value->kind == FS_TOKEN_STRING) {
        char *text = decode(value);
        fs_write_text_cell(stdout, text);
        free(text);
    } else if (value->kind != FS_TOKEN_NULL) {
        fs_write_cell(stdout, value->text, value->bytes);
    }
}

static void write_row(struct fs_csv *csv, const char *line)
{
    memset(csv->cells, 0, csv->count * sizeof *csv->cells);
    csv->other = fs_need(cJSON_CreateObject());
    struct fs_json_fault fault;
    if (!fs_json_scan(line, strlen(line), place_member, &(struct place){csv, &csv->root, NULL}, &fault))
        fs_die(FS_EXIT_FAILED, "a reply is not JSON (%s): %.200s", fault.cause, line);
    for (size_t i = 0; i < csv->count; i++) {
        write_value(&csv->cells[i]);
        putchar(',');
    }
    if (csv->other->child) {
        char *json = fs_need(cJSON_PrintUnformatted(csv->other));
        fs_write_text_cell(stdout, json);
        free(json);
    }
    fputs(END_OF_ROW, stdout);
    cJSON_Delete(csv->other);
}

static void begin(struct fs_csv *csv, const cJSON *channels)
{
    csv->count = fs_columns_choose(&csv->root, csv->settings, channels);
    csv->cells = fs_need(calloc(csv->count, sizeof *csv->cells));
    write_names(&(struct place){csv, &csv->root, NULL});
    fputs("other" END_OF_ROW, stdout);
    for (size_t i = 0; i < csv->waiting_count; i++) {
        write_row(csv, csv->waiting[i]);
        free(csv->waiting[i]);
    }
    free(csv->waiting);
}

static struct fs_csv *open_table;

/* Also when fs_die() ends the process. */
static void write_waiting(void)
{
    if (open_table && !open_table->count)
        begin(open_table, NULL);
    fflush(stdout);
}

struct fs_csv *fs_csv_open(const cJSON *settings)
{
    struct fs_csv *csv = open_table = fs_need(calloc(1, sizeof *csv));
    csv->settings = fs_need(cJSON_Duplicate(settings, true));
    at_quick_exit(write_waiting);
    if (strcmp(fs_string(settings, "channels"), "each") != 0)
        begin(csv, NULL);
    return csv;
}

void fs_csv_add(struct fs_csv *csv, const char *line)
{
    if (!csv->count && !fs_line_has_type(line, "frame")) {
        csv->waiting = fs_need(reallocarray(csv->waiting, csv->waiting_count + 1, sizeof *csv->waiting));
        csv->waiting[csv->waiting_count++] = fs_need(strdup(line));
        return;
    }
    if (!csv->count) {
        cJSON *frame = cJSON_Parse(line);
        begin(csv, fs_member(frame, "channels"));
        cJSON_Delete(frame);
    }
    write_row(csv, line);
}

void fs_csv_close(struct fs_csv *csv)
{
    write_waiting();
    open_table = NULL;
    fs_columns_destroy(&csv->root);
    cJSON_Delete(csv->settings);
    free(csv->cells);
    free(csv);
}
