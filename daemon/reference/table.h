/* References by name: a connection's own, or the shared ones. Any thread may call these functions. */
#pragma once

#include "daemon/reference/store.h"
#include "protocol/replies/status.h"

#include <pthread.h>

/* A small reference costs more than its pixels, so their number is bounded too. */
#define FS_MAX_OWN_REFERENCES 256
#define FS_MAX_SHARED_REFERENCES 4096

struct fs_reference_table {
    pthread_mutex_t lock;
    size_t count, capacity, most;
    uint64_t bytes;
    struct fs_named_reference **sorted;
};

void fs_reference_table_init(struct fs_reference_table *table, size_t most);

/* Leaves it empty. */
void fs_reference_table_clear(struct fs_reference_table *table);

/* The caller releases it. NULL for an unknown name. */
struct fs_named_reference *fs_reference_table_find(struct fs_reference_table *table, const char *name);

/* The bytes of all that have another name. */
uint64_t fs_reference_table_bytes_beside(struct fs_reference_table *table, const char *name);

/* Makes a place for the name, so that putting it can't fail unless another is put first. */
bool fs_reference_table_reserve(struct fs_reference_table *table, const char *name, struct fs_error *error);

/* The table holds it too, in place of any of that name. */
bool fs_reference_table_put(struct fs_reference_table *table, struct fs_named_reference *reference,
                            struct fs_error *error);

/* False for an unknown name. */
bool fs_reference_table_remove(struct fs_reference_table *table, const char *name);

/* Release `status->references` with free(). False if memory ran out. */
bool fs_reference_table_list(struct fs_reference_table *table, struct fs_status *status);
