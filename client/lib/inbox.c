#include "inbox.h"

#include <stdlib.h>
#include <string.h>

/* A read can empty a socket's buffer, and what it brings still fits in a core's cache. */
enum { LEAST_ROOM = 256 << 10, FIRST_CAPACITY = 2 * LEAST_ROOM };

void fs_inbox_destroy(struct fs_inbox *inbox)
{
    free(inbox->data);
    free(inbox->retired);
}

bool fs_inbox_reserve(struct fs_inbox *inbox)
{
    if (inbox->capacity - inbox->end >= LEAST_ROOM)
        return true;

    /* Room for as much again keeps the moving linear in the input. */
    size_t held = inbox->end - inbox->start;
    size_t capacity = inbox->capacity ? inbox->capacity : FIRST_CAPACITY;
    while (capacity < 2 * held + LEAST_ROOM)
        capacity *= 2;

    char *data = capacity == inbox->capacity && !inbox->lent ? inbox->data : malloc(capacity);
    if (!data)
        return false;
    if (held)
        memmove(data, inbox->data + inbox->start, held);
    if (inbox->lent)
        inbox->retired = inbox->data;
    else if (data != inbox->data)
        free(inbox->data);
    inbox->data = data;
    inbox->capacity = capacity;
    inbox->start = 0;
    inbox->end = held;
    inbox->lent = false;
    return true;
}

size_t fs_inbox_commit(struct fs_inbox *inbox, size_t bytes)
{
    const char *next = inbox->data + inbox->end, *end = next + bytes;
    size_t lines = 0;
    for (; (next = memchr(next, '\n', end - next)); next++)
        lines++;
    inbox->end += bytes;
    inbox->lines += lines;
    return lines;
}

char *fs_inbox_peek(const struct fs_inbox *inbox, size_t skip, size_t *length)
{
    char *line = inbox->data + inbox->start + skip;
    const char *newline = memchr(line, '\n', inbox->end - inbox->start - skip);
    *length = newline ? (size_t)(newline - line) : 0;
    return newline ? line : NULL;
}

void fs_inbox_remove(struct fs_inbox *inbox, char *line, size_t length)
{
    const char *rest = line + length + 1;
    memmove(line, rest, inbox->data + inbox->end - rest);
    inbox->end -= length + 1;
    inbox->lines--;
}

const char *fs_inbox_lend(struct fs_inbox *inbox, size_t *length)
{
    char *line = fs_inbox_peek(inbox, 0, length);
    inbox->data[inbox->start + *length] = '\0';
    inbox->start += *length + 1;
    inbox->lines--;
    inbox->lent = true;
    return line;
}

void fs_inbox_reclaim(struct fs_inbox *inbox)
{
    free(inbox->retired);
    inbox->retired = NULL;
    inbox->lent = false;
    if (inbox->start == inbox->end)
        inbox->start = inbox->end = 0;
}
