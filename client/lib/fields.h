/* Fields of a frame's header, as JSON text. */
#pragma once

#include "outbox.h"

struct fs_fields {
    struct fs_outbox text; /* for each field, "name":value and a newline */
};

/* Adds or replaces a field, or removes it if `json` or `numbers` is NULL. A failure changes nothing. */
int fs_fields_set(struct fs_fields *fields, const char *name, const char *json);
int fs_fields_set_whole(struct fs_fields *fields, const char *name, uint64_t number);
int fs_fields_set_string(struct fs_fields *fields, const char *name, const char *text);
int fs_fields_set_list(struct fs_fields *fields, const char *name, const size_t *numbers, size_t count);

/* Writes those that `overriding`, unless NULL, doesn't have, with a comma after each. */
void fs_fields_write(const struct fs_fields *fields, const struct fs_fields *overriding,
                     struct fs_outbox *outbox);

/* `copy` starts empty. */
int fs_fields_copy(struct fs_fields *copy, const struct fs_fields *fields);

void fs_fields_clear(struct fs_fields *fields);
void fs_fields_destroy(struct fs_fields *fields);
