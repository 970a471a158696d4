/* Lines that have arrived and not been handed out yet. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct fs_inbox {
    char *data;
    size_t start, end, capacity;
    size_t lines;  /* complete ones between start and end */
    bool lent;     /* the caller holds a line in `data`, so it must not move */
    char *retired; /* an outgrown buffer that holds the caller's line */
};

void fs_inbox_destroy(struct fs_inbox *inbox);

/* Makes room for a large read at `data + end`. */
bool fs_inbox_reserve(struct fs_inbox *inbox);

/* Accounts for bytes read into that room, and returns how many lines they completed. */
size_t fs_inbox_commit(struct fs_inbox *inbox, size_t bytes);

/* The complete line that begins `skip` bytes after `start`, or NULL. `length` leaves out the newline. */
char *fs_inbox_peek(const struct fs_inbox *inbox, size_t skip, size_t *length);
void fs_inbox_remove(struct fs_inbox *inbox, char *line, size_t length);

/* Hands out the first line, which must exist, until fs_inbox_reclaim(). */
const char *fs_inbox_lend(struct fs_inbox *inbox, size_t *length);
void fs_inbox_reclaim(struct fs_inbox *inbox);
