/* The short lines: answers to commands, and what watchers get besides frames' lines. Each writer returns the
 * new end, and needs FS_SHORT_LINE_BYTES. */
#pragma once

#include "protocol/replies/text.h"
#include "stats/settings.h"

#define FS_SHORT_LINE_BYTES (FS_ESCAPED_BYTES(FS_MAX_NAME) + 192)

/* The one error line that takes no memory to make. */
extern const char fs_out_of_memory_line[];

char *fs_write_ok(char *at);
char *fs_write_attached(char *at, int buffer, uint64_t size, bool pinned);
char *fs_write_detached(char *at, int buffer);
char *fs_write_gap(char *at, uint64_t missed);
char *fs_write_end(char *at, const char *stream, uint64_t time_us, const char *reason);

/* The answer to `record` with `stream`, which names the last frame that it took. */
char *fs_write_recorded(char *at, uint64_t seq, uint64_t time_us);

/* It needs FS_ALARM_LINE_BYTES. A `value` of NaN is null. */
#define FS_ALARM_LINE_BYTES (FS_SHORT_LINE_BYTES + FS_ESCAPED_BYTES(FS_MAX_NAME))
char *fs_write_alarm(char *at, const char *stream, const char *name, bool active, uint64_t time_us,
                     double value);

/* The answer to `fetch`, which is not short. */
uint64_t fs_fetched_bound(const struct fs_reference *reference);
char *fs_write_fetched(char *at, const struct fs_reference *reference, uint32_t frames);

/* The answers to `set`, and to `tune` with its settings as printed. Release them with free(); NULL if memory
 * ran out. */
char *fs_settings_line(const struct fs_settings *settings);
char *fs_tuned_line(uint64_t revision, const char *settings);
