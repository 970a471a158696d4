/* The keys at the top of a frame's line, for those who pick from it: checks and watchers. */
#pragma once

#include "stats/statistics.h"

// clang-format off
#define FS_OWN_LINE_KEYS(X) \
    X(TYPE, type) X(STREAM, stream) X(SEQ, seq) X(ID, id) X(INDEX, index) X(NUMBER, number) X(MISSED, missed) \
    X(CAPTURED, captured) X(REVISION, revision) X(TIME, time) X(WIDTH, width) X(HEIGHT, height) \
    X(WARNING, warning) X(SKIPPED_BYTES, skipped_bytes) X(FILTERED, filtered) X(INVALID, invalid) \
    X(REGIONS, regions) X(CHANNELS, channels) X(HEALTH, health) X(PASS, pass) X(FAILED, failed) X(ALARMS, alarms)
// clang-format on

#define FS_LINE_KEY_ID(id, name) FS_LINE_##id,

/* It starts with enum fs_statistic_id. */
enum fs_line_key {
    FS_LINE_LAST_STATISTIC = FS_STATISTICS - 1,
    FS_OWN_LINE_KEYS(FS_LINE_KEY_ID) FS_LINE_KEYS
};

_Static_assert(FS_LINE_KEYS < 64, "a watcher's `fields` has a bit for each, and for an unknown one");

/* FS_LINE_KEYS for an unknown one. */
enum fs_line_key fs_line_key_find(const char *name, size_t bytes);

/* Where a line's members lie. Each starts with its comma, or the first with the brace. */
struct fs_line_index {
    uint32_t count;
    uint8_t keys[FS_LINE_KEYS];
    size_t ends[FS_LINE_KEYS];
};

/* For a frame's line as the daemon writes it, and no other JSON. It passes over arrays at memchr()'s speed.
 */
void fs_line_index(struct fs_line_index *index, const char *line, size_t bytes);

/* A line with only some of its members, the first among them. */
struct fs_picked_line {
    const char *text;
    size_t bytes;
    const struct fs_line_index *index; /* NULL for the whole line */
    uint64_t keys;                     /* a bit for each enum fs_line_key */
};

size_t fs_picked_bytes(const struct fs_picked_line *line);

/* Copies some of those bytes, and returns the new end. */
char *fs_picked_copy(const struct fs_picked_line *line, size_t offset, size_t bytes, char *to);
