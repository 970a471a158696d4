/* What the subcommands share. They end the process when they can't go on. */
#pragma once

#include "stats/util.h"

#include <cJSON.h>
#include <framestat.h>
#include <stdio.h>

enum fs_exit {
    FS_EXIT_OK,
    FS_EXIT_FAILED,     /* a frame or a file */
    FS_EXIT_USAGE,      /* the command line, or settings that the daemon refused */
    FS_EXIT_CONNECTION, /* not made, or lost */
};

#define FS_ANSWER_TIMEOUT_MS 10000

int fs_send_main(int argc, char **argv);
int fs_record_main(int argc, char **argv);
int fs_fetch_main(int argc, char **argv);
int fs_forget_main(int argc, char **argv);
int fs_tune_main(int argc, char **argv);
int fs_learn_main(int argc, char **argv);
int fs_snapshot_main(int argc, char **argv);
int fs_watch_main(int argc, char **argv);
int fs_status_main(int argc, char **argv);
int fs_top_main(int argc, char **argv);
int fs_formats_main(int argc, char **argv);
int fs_bench_main(int argc, char **argv);

/* One line on standard error, with control characters made harmless. */
void fs_say(const char *format, ...) FS_PRINTF(1);
_Noreturn void fs_die(enum fs_exit code, const char *format, ...) FS_PRINTF(2);

/* For a child process: fs_die() then hands its message to `report`, which must not return. */
void fs_divert_failure(void (*report)(void *context, const char *message), void *context);

/* Returns `allocated`, unless it is NULL. */
void *fs_need(void *allocated) __attribute__((returns_nonnull));

/* Release it with free(). */
char *fs_print_text(const char *format, ...) FS_PRINTF(1);

/* Closes a stream of open_memstream(). */
void fs_close_text(FILE *text);

void fs_flush_output(void);

/* Goes on only if frames can be read there. A terminal won't do where it was `implied` by naming no file. */
void fs_need_standard_input(bool implied);

/* Seconds on the monotonic clock. */
double fs_now(void);

framestat_client *fs_connect(const char *path);
_Noreturn void fs_cannot_connect(const char *path, int error);

/* framestat_command(), with an object for its arguments. */
int fs_ask(framestat_client *client, const char *op, const cJSON *arguments);

/* A command with one name. A refusal is reported and gives false, so that other names can follow. */
bool fs_ask_about(framestat_client *client, const char *op, const char *key, const char *name);

/* Whether a call failed because the daemon is away, busy or stopping, so that a later try may work. */
bool fs_daemon_away(const framestat_client *client, int error);

/* Goes on only if a call of the library succeeded. */
void fs_check(const framestat_client *client, int error);

/* Members of a reply: NaN or "" where one is missing or of another type. */
double fs_number(const cJSON *object, const char *key);
const char *fs_string(const cJSON *object, const char *key);

static inline const cJSON *fs_member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

/* Adds or replaces a member, and returns true. */
bool fs_put(cJSON *object, const char *key, cJSON *value);

/* Whether a list has that string, or an object of that name. */
bool fs_lists(const cJSON *list, const char *name);

bool fs_line_has_type(const char *line, const char *type);
