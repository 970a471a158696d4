#include "daemon/reference/table.h"

#include "daemon/base/sorted.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 4
#define ENTRY_BYTES sizeof(struct fs_named_reference *)

void fs_reference_table_init(struct fs_reference_table *table, size_t most)
{
    *table = (struct fs_reference_table){.most = most};
    pthread_mutex_init(&table->lock, NULL);
}

void fs_reference_table_clear(struct fs_reference_table *table)
{
    pthread_mutex_lock(&table->lock);
    struct fs_named_reference **sorted = table->sorted;
    size_t count = table->count;
    table->sorted = NULL;
    table->count = table->capacity = table->bytes = 0;
    pthread_mutex_unlock(&table->lock);
    for (size_t i = 0; i < count; i++)
        fs_named_reference_release(sorted[i]);
    free((void *)sorted);
}

_Static_assert(offsetof(struct fs_named_reference, name) == 0, "for fs_sorted_find()");

static struct fs_named_reference *search(const struct fs_reference_table *table, const char *name,
                                         size_t *index)
{
    return fs_sorted_find((void *const *)table->sorted, table->count, name, index);
}

struct fs_named_reference *fs_reference_table_find(struct fs_reference_table *table, const char *name)
{
    size_t index;
    pthread_mutex_lock(&table->lock);
    struct fs_named_reference *reference = search(table, name, &index);
    if (reference)
        reference->holders++;
    pthread_mutex_unlock(&table->lock);
    return reference;
}

uint64_t fs_reference_table_bytes_beside(struct fs_reference_table *table, const char *name)
{
    size_t index;
    pthread_mutex_lock(&table->lock);
    const struct fs_named_reference *reference = search(table, name, &index);
    uint64_t bytes = table->bytes - (reference ? fs_named_reference_bytes(reference) : 0);
    pthread_mutex_unlock(&table->lock);
    return bytes;
}

static bool make_room(struct fs_reference_table *table, struct fs_error *error)
{
    if (table->count == table->most)
        return fs_fail(error, FS_TOO_LARGE, "there are %zu references already, which is the most: forget one",
                       table->count);
    if (table->count < table->capacity)
        return true;
    size_t capacity = FS_MAX(2 * table->capacity, FIRST_CAPACITY);
    void *sorted = realloc((void *)table->sorted, capacity * ENTRY_BYTES);
    if (!sorted)
        return fs_fail(error, FS_INTERNAL, "out of memory");
    table->sorted = sorted;
    table->capacity = capacity;
    return true;
}

bool fs_reference_table_reserve(struct fs_reference_table *table, const char *name, struct fs_error *error)
{
    size_t index;
    pthread_mutex_lock(&table->lock);
    bool has_room = search(table, name, &index) || make_room(table, error);
    pthread_mutex_unlock(&table->lock);
    return has_room;
}

static void take_out(struct fs_reference_table *table, size_t index)
{
    table->bytes -= fs_named_reference_bytes(table->sorted[index]);
    memmove(table->sorted + index, table->sorted + index + 1, (--table->count - index) * ENTRY_BYTES);
}

bool fs_reference_table_put(struct fs_reference_table *table, struct fs_named_reference *reference,
                            struct fs_error *error)
{
    size_t index;
    pthread_mutex_lock(&table->lock);
    struct fs_named_reference *old = search(table, reference->name, &index);
    if (old)
        take_out(table, index);
    bool has_room = make_room(table, error);
    if (has_room) {
        memmove(table->sorted + index + 1, table->sorted + index, (table->count++ - index) * ENTRY_BYTES);
        table->sorted[index] = reference;
        table->bytes += fs_named_reference_bytes(reference);
        reference->holders++;
    }
    pthread_mutex_unlock(&table->lock);
    fs_named_reference_release(old);
    return has_room;
}

bool fs_reference_table_remove(struct fs_reference_table *table, const char *name)
{
    size_t index;
    pthread_mutex_lock(&table->lock);
    struct fs_named_reference *old = search(table, name, &index);
    bool found = old;
    if (found)
        take_out(table, index);
    pthread_mutex_unlock(&table->lock);
    fs_named_reference_release(old);
    return found;
}

bool fs_reference_table_list(struct fs_reference_table *table, struct fs_status *status)
{
    status->references = malloc(table->most * sizeof *status->references); /* frames need the lock */
    if (!status->references)
        return false;
    pthread_mutex_lock(&table->lock);
    status->reference_count = table->count;
    for (size_t i = 0; i < table->count; i++) {
        const struct fs_named_reference *reference = table->sorted[i];
        struct fs_reference_status *entry = &status->references[i];
        memcpy(entry->name, reference->name, sizeof entry->name);
        entry->width = reference->plane.width;
        entry->height = reference->plane.height;
        entry->frames = reference->frames;
    }
    pthread_mutex_unlock(&table->lock);
    return true;
}
