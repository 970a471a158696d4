#include "daemon/base/log.h"

#include "protocol/replies/text.h"
#include "stats/clock.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_MESSAGE 1536
#define MAX_LINE (FS_ESCAPED_BYTES(MAX_MESSAGE) + 8)
#define QUEUE_BYTES (128 * FS_KIB)
#define FLUSH_TIME (FS_SECOND / 2)
#define LIMIT_LINES 50
#define LIMIT_PERIOD (10 * FS_SECOND)

static bool to_journal;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool started; /* set before any other thread exists */
    bool writing;
    uintmax_t lost;
    size_t bytes;
    char *text;
} queue = {
    .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .text = (char[QUEUE_BYTES]){0}};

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

/* Not through stdio, whose lock exit() would wait for. */
static void write_all(const char *text, size_t bytes)
{
    while (bytes) {
        ssize_t written = write(STDERR_FILENO, text, bytes);
        if (written > 0) {
            text += written;
            bytes -= written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return;
        }
    }
}

static size_t format_line(char *line, int priority, const char *message)
{
    char *at = line + (to_journal ? sprintf(line, "<%d>", priority) : 0);
    return stpcpy(fs_write_escaped(at, message), "\n") - line;
}

static void *run_writer(void *unused)
{
    static char text[QUEUE_BYTES + MAX_LINE];
    pthread_setname_np(pthread_self(), "fs-log");
    pthread_mutex_lock(&queue.lock);
    for (;;) {
        while (!queue.bytes)
            pthread_cond_wait(&queue.changed, &queue.lock);
        size_t bytes = queue.bytes;
        memcpy(text, queue.text, bytes);
        if (queue.lost) {
            char message[96];
            snprintf(message, sizeof message, "%ju messages were lost while the log was blocked", queue.lost);
            bytes += format_line(text + bytes, LOG_WARNING, message);
        }
        queue.bytes = queue.lost = 0;
        queue.writing = true;
        pthread_mutex_unlock(&queue.lock);
        write_all(text, bytes);
        pthread_mutex_lock(&queue.lock);
        queue.writing = false;
        pthread_cond_broadcast(&queue.changed);
    }
    return unused;
}

bool fs_log_start(void)
{
    pthread_t thread;
    queue.started = pthread_create(&thread, NULL, run_writer, NULL) == 0;
    return queue.started && pthread_detach(thread) == 0;
}

void fs_log_flush(void)
{
    struct timespec due = fs_timespec(fs_now() + FLUSH_TIME);
    pthread_mutex_lock(&queue.lock);
    while ((queue.bytes || queue.writing) &&
           pthread_cond_clockwait(&queue.changed, &queue.lock, CLOCK_MONOTONIC, &due) == 0)
        continue;
    pthread_mutex_unlock(&queue.lock);
}

static void write_line(int priority, const char *format, va_list arguments)
{
    char message[MAX_MESSAGE], line[MAX_LINE];
    vsnprintf(message, sizeof message, format, arguments);
    size_t bytes = format_line(line, priority, message);
    if (!queue.started) {
        write_all(line, bytes);
        return;
    }
    pthread_mutex_lock(&queue.lock);
    if (!queue.lost && queue.bytes + bytes <= QUEUE_BYTES) {
        memcpy(queue.text + queue.bytes, line, bytes);
        queue.bytes += bytes;
    } else {
        queue.lost++;
    }
    pthread_cond_broadcast(&queue.changed);
    pthread_mutex_unlock(&queue.lock);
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
