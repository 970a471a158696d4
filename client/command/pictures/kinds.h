/* The kinds of file that the command decodes itself, known by their first bytes. */
#pragma once

#include "client/command/pictures/readers.h"

#define FS_PICTURE_KINDS "PNG, TIFF, FITS and .npy"
#define FS_NOT_FOR_CONTAINERS                                                                                \
    "--bayer, --full-scale and --number are for " FS_PICTURE_KINDS                                           \
    ", and for raw frames, which need --size WxH"
#define FS_MOST_PICTURE_MAGIC 9

struct fs_picture_kind {
    const char *magic;
    size_t magic_bytes;
    fs_picture_reader *read;
    const char *library; /* that it loads, or NULL */
};

/* Whether more bytes could make these the start of such a file. */
bool fs_picture_kind_undecided(const uint8_t *bytes, size_t size);

/* NULL if they start none. With `raw_name`, the name of a file that would otherwise be taken for raw frames,
 * a signature so short that pixels might match it needs that name's ending too. */
const struct fs_picture_kind *fs_picture_kind_find(const uint8_t *bytes, size_t size, const char *raw_name);

/* The same for what a source has next. It waits for no more bytes than it needs, and takes none. */
const struct fs_picture_kind *fs_picture_kind_read(struct fs_source *source, const char *raw_name);

/* Whether a name ends as such files' do. */
bool fs_has_picture_ending(const char *name);
