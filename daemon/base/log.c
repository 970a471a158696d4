#include "daemon/base/log.h"

#include "protocol/replies/text.h"
#include "stats/clock.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_MESSAGE 1536
#define LIMIT_LINES 50
#define LIMIT_PERIOD (10 * FS_SECOND)

static bool to_journal;

void fs_log_init(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat status;
    char ours[48];
    if (!journal || fstat(fileno(stderr), &status) != 0)
        return;
    snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    to_journal = strcmp(journal, ours) == 0;
}

static void write_line(int priority, const char *format, va_list arguments)
{
    char message[MAX_MESSAGE], escaped[FS_ESCAPED_BYTES(MAX_MESSAGE)];
    vsnprintf(message, sizeof message, format, arguments);
    *fs_write_escaped(escaped, message) = '\0';
    if (to_journal)
        fprintf(stderr, "<%d>%s\n", priority, escaped);
    else
        fprintf(stderr, "%s\n", escaped);
}

void fs_log(int priority, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(priority, format, arguments);
    va_end(arguments);
}

void fs_log_limited(int priority, const char *format, ...)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t period_end, lines;

    pthread_mutex_lock(&lock);
    uint64_t now = fs_now(), suppressed = 0;
    if (now >= period_end) {
        suppressed = lines > LIMIT_LINES ? lines - LIMIT_LINES : 0;
        period_end = now + LIMIT_PERIOD;
        lines = 0;
    }
    uint64_t number = ++lines;
    pthread_mutex_unlock(&lock);

    if (suppressed)
        fs_log(LOG_NOTICE, "%ju messages about clients were suppressed", (uintmax_t)suppressed);
    if (number == LIMIT_LINES + 1)
        fs_log(LOG_NOTICE, "too many messages about clients: more are suppressed for a few seconds");
    if (number > LIMIT_LINES)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(priority, format, arguments);
    va_end(arguments);
}
