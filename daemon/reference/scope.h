/* What the names of references mean to one connection: its own references, then the shared ones. */
#pragma once

#include "daemon/reference/table.h"
#include "daemon/state/folder.h"

/* What all connections share. */
struct fs_references {
    struct fs_store store;
    struct fs_reference_table shared;
    struct fs_folder *folder; /* NULL if nothing is stored; otherwise only its thread changes `shared` */
};

struct fs_scope {
    struct fs_references *references;
    struct fs_reference_table own;
    uint64_t limit; /* reference_bytes */
};

/* The caller releases it. NULL for an unknown name. */
static inline struct fs_named_reference *fs_scope_find(struct fs_scope *scope, const char *name)
{
    struct fs_named_reference *own = fs_reference_table_find(&scope->own, name);
    return own ? own : fs_reference_table_find(&scope->references->shared, name);
}
