/* Lines of JSON waiting to be sent. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct fs_outbox {
    char *data;
    size_t length, capacity;
    size_t whole; /* the length without the line being built */
    bool failed;  /* memory ran out in that line */
};

void fs_outbox_bytes(struct fs_outbox *outbox, const char *bytes, size_t length);
void fs_outbox_text(struct fs_outbox *outbox, const char *text);

/* A caller's JSON, kept on one line. */
void fs_outbox_json(struct fs_outbox *outbox, const char *json);

/* `key` comes with its punctuation, as in ,"size": */
void fs_outbox_number(struct fs_outbox *outbox, const char *key, uint64_t number);
void fs_outbox_string(struct fs_outbox *outbox, const char *key, const char *text);

/* Adds the newline. If memory ran out, it takes the line back and returns -ENOMEM. */
int fs_outbox_end_line(struct fs_outbox *outbox);
