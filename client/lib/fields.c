#include "fields.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* With its newline. */
static size_t entry_length(const struct fs_fields *fields, size_t at)
{
    const char *entry = fields->text.data + at;
    return (const char *)memchr(entry, '\n', fields->text.length - at) + 1 - entry;
}

/* Where the first field with the name of `entry` starts, or the end. A quote inside a name is \u0022. */
static size_t find(const struct fs_fields *fields, const char *entry)
{
    size_t name_length = (const char *)rawmemchr(entry + 1, '"') + 1 - entry, at = 0;
    while (at < fields->text.length && strncmp(fields->text.data + at, entry, name_length) != 0)
        at += entry_length(fields, at);
    return at;
}

static void drop(struct fs_fields *fields, size_t at)
{
    struct fs_outbox *text = &fields->text;
    size_t length = entry_length(fields, at);
    memmove(text->data + at, text->data + at + length, text->length - at - length);
    text->whole = text->length -= length;
}

/* Ends the field that is being written, which takes the place of an older one. */
static int commit(struct fs_fields *fields, bool keep)
{
    size_t added = fields->text.whole;
    int error = fs_outbox_end_line(&fields->text);
    if (error)
        return error;
    size_t older = find(fields, fields->text.data + added);
    if (!keep)
        drop(fields, added);
    if (older < added)
        drop(fields, older);
    return 0;
}

int fs_fields_set(struct fs_fields *fields, const char *name, const char *json)
{
    fs_outbox_string(&fields->text, "", name);
    fs_outbox_text(&fields->text, ":");
    fs_outbox_json(&fields->text, json ? json : "");
    return commit(fields, json);
}

int fs_fields_set_whole(struct fs_fields *fields, const char *name, uint64_t number)
{
    fs_outbox_string(&fields->text, "", name);
    fs_outbox_number(&fields->text, ":", number);
    return commit(fields, true);
}

int fs_fields_set_string(struct fs_fields *fields, const char *name, const char *text)
{
    fs_outbox_string(&fields->text, "", name);
    fs_outbox_string(&fields->text, ":", text);
    return commit(fields, true);
}

int fs_fields_set_list(struct fs_fields *fields, const char *name, const size_t *numbers, size_t count)
{
    fs_outbox_string(&fields->text, "", name);
    fs_outbox_text(&fields->text, ":[");
    for (size_t i = 0; numbers && i < count; i++)
        fs_outbox_number(&fields->text, i ? "," : "", numbers[i]);
    fs_outbox_text(&fields->text, "]");
    return commit(fields, numbers);
}

void fs_fields_write(const struct fs_fields *fields, const struct fs_fields *overriding,
                     struct fs_outbox *outbox)
{
    for (size_t at = 0, length; at < fields->text.length; at += length) {
        const char *entry = fields->text.data + at;
        length = entry_length(fields, at);
        if (overriding && find(overriding, entry) < overriding->text.length)
            continue;
        fs_outbox_bytes(outbox, entry, length - 1);
        fs_outbox_text(outbox, ",");
    }
}

int fs_fields_copy(struct fs_fields *copy, const struct fs_fields *fields)
{
    fs_outbox_bytes(&copy->text, fields->text.data, fields->text.length);
    copy->text.whole = copy->text.length;
    return copy->text.failed ? -ENOMEM : 0;
}

void fs_fields_clear(struct fs_fields *fields)
{
    fields->text.length = fields->text.whole = 0;
}

void fs_fields_destroy(struct fs_fields *fields)
{
    free(fields->text.data);
}
