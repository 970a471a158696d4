/* Finds where each of a row of bitshuffle-LZ4 chunks ends. What is in its blocks is the daemon's to judge. */
#pragma once

#include "client/command/frames/raw.h"

/* Zero all but `raw` before the first chunk. */
struct fs_chunk_scan {
    const struct fs_raw *raw;
    uint64_t chunks; /* whole ones so far */
    uint64_t length; /* of the one that was found */
    char fault[320]; /* empty, or why no more can be found */
    /* Inside a chunk: the blocks passed, and where the next begins. */
    uint64_t blocks, next;
};

/* Whether `bytes` start with a whole chunk. If not, and there is no fault, call again with more of them; with
 * `ended`, there are no more. */
bool fs_chunk_find(struct fs_chunk_scan *scan, const uint8_t *bytes, size_t size, bool ended);

/* The line that goes before the chunk that was found. The first one has `number`, if that is given. */
void fs_chunk_header(const struct fs_chunk_scan *scan, struct fs_whole number, char line[FS_HEADER_BYTES]);
