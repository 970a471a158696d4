#include "outbox.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fs_outbox_bytes(struct fs_outbox *outbox, const char *bytes, size_t length)
{
    if (outbox->capacity - outbox->length <= length) {
        size_t capacity = 2 * (outbox->length + length) + 64;
        char *data = realloc(outbox->data, capacity);
        if (!data) {
            outbox->failed = true;
            return;
        }
        outbox->data = data;
        outbox->capacity = capacity;
    }
    memcpy(outbox->data + outbox->length, bytes, length);
    outbox->length += length;
}

void fs_outbox_text(struct fs_outbox *outbox, const char *text)
{
    fs_outbox_bytes(outbox, text, strlen(text));
}

void fs_outbox_json(struct fs_outbox *outbox, const char *json)
{
    for (; *json; json++)
        fs_outbox_bytes(outbox, *json == '\n' ? "\t" : json, 1);
}

void fs_outbox_number(struct fs_outbox *outbox, const char *key, uint64_t number)
{
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    fs_outbox_text(outbox, key);
    fs_outbox_bytes(outbox, first, digits + sizeof digits - first);
}

void fs_outbox_string(struct fs_outbox *outbox, const char *key, const char *text)
{
    fs_outbox_text(outbox, key);
    fs_outbox_text(outbox, "\"");
    for (; *text; text++) {
        char escape[8];
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            fs_outbox_bytes(outbox, escape, snprintf(escape, sizeof escape, "\\u%04x", *text));
        else
            fs_outbox_bytes(outbox, text, 1);
    }
    fs_outbox_text(outbox, "\"");
}

int fs_outbox_end_line(struct fs_outbox *outbox)
{
    fs_outbox_text(outbox, "\n");
    if (outbox->failed) {
        outbox->length = outbox->whole;
        outbox->failed = false;
        return -ENOMEM;
    }
    outbox->whole = outbox->length;
    return 0;
}
