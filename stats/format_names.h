/* From any tool's name for a pixel format to its layout. */
#pragma once

#include "stats/format.h"
#include "stats/names/family.h"

/* Longer than any name. */
enum { FS_FORMAT_NAME_BYTES = 32 };

/* Ended by NULL. */
extern const struct fs_family *const fs_families[];

/* Looks up any name but a JPEG's, ignoring letter case and trailing spaces. `bayer` is the mosaic that the
 * name implies, if any. Main names are found soonest. */
bool fs_format_find(const char *name, struct fs_format *format, enum fs_bayer *bayer);

bool fs_format_is_jpeg(const char *name);

/* The same look-up, for the main name (or `jpeg`). Its `layout` is NULL if the name is refused. */
struct fs_alias fs_format_meaning(const char *name);

bool fs_alias_matches(const struct fs_alias *alias, const char *name);
bool fs_alias_agrees(const struct fs_alias *a, const struct fs_alias *b);
