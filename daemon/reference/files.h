/* Shared references in the state folder, as NAME.npy. All of this is slow. */
#pragma once

#include "daemon/reference/table.h"
#include "daemon/state/folder.h"

/* A file that can't be used is logged and left. It fails only if the folder or the engine does. */
bool fs_reference_files_load(const struct fs_folder *folder, struct fs_store *store,
                             struct fs_reference_table *table, struct fs_error *error);

bool fs_reference_file_write(const struct fs_folder *folder, const struct fs_named_reference *reference,
                             struct fs_error *error);
bool fs_reference_file_remove(const struct fs_folder *folder, const char *name, struct fs_error *error);
