#include "sender/sender.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sender/clock.h"
#include "sender/connection.h"
#include "sender/queue.h"
#include "sender/schedule.h"
#include "sender/settings.h"
#include "stats/util.h"

#define FIRST_RETRY_MS 50
#define LONGEST_RETRY_MS 2000
#define STALL_MS 3000
#define STALL_CHECK_MS 500
#define QUIET_MS 60000
#define MOST_LOSSES 3 /* so that a frame which brings the daemon down can't do so for ever */
#define TEXT_BYTES 1024

struct fs_sender {
    struct fs_sender_options options; /* without the strings */
    char *path;
    struct fs_slots *slots;
    struct fs_sender_queue queue;
    pthread_t thread;
    int wakeup;
    atomic_bool stopping, away;

    pthread_mutex_t lock; /* guards this group; the queue's may be taken inside it */
    int fd;               /* the connection's, or -1 */
    struct fs_sender_schedule schedule;

    /* The thread's own. */
    struct fs_sender_connection connection;
    uint64_t sent;     /* the queue's frames before this one await their replies */
    uint64_t revision; /* of the last settings that were sent */
    bool accepted;     /* those, on this connection */
    bool said_refused;
    int64_t quiet_until_ms; /* about failed frames of this layout: */
    struct fs_sender_layout failed_layout;
    char farewell[TEXT_BYTES]; /* why the daemon closed the connection */
};

FS_PRINTF(3) static void say(struct fs_sender *sender, enum fs_sender_notice notice, const char *format, ...)
{
    char text[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sender->options.on_notice(sender->options.context, notice, text);
}

static void note_away(struct fs_sender *sender, const char *reason)
{
    if (!atomic_exchange(&sender->away, true))
        say(sender, FS_SENDER_AWAY, "%s: %s", sender->path, reason);
}

static void note_answer(struct fs_sender *sender)
{
    fs_sender_queue_restart_clock(&sender->queue);
    if (atomic_exchange(&sender->away, false))
        say(sender, FS_SENDER_BACK, "%s: framestatd is answering", sender->path);
}

static const char *text_of(const cJSON *error, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(error, key));
    return text ? text : "";
}

/* Hands the oldest frame its line. `error` is that line parsed, or NULL. */
static void answer(struct fs_sender *sender, const char *line, const cJSON *error)
{
    struct fs_sender_reply reply = {.frame = &fs_sender_queue_at(&sender->queue, sender->queue.head)->frame,
                                    .line = line};
    if (error) {
        reply.code = text_of(error, "code");
        reply.message = text_of(error, "message");
        int64_t now = fs_sender_now_ms();
        if (now >= sender->quiet_until_ms ||
            !fs_sender_layouts_equal(&sender->failed_layout, &reply.frame->layout))
            say(sender, FS_SENDER_FAILED, "a frame was not measured: %s", reply.message);
        sender->quiet_until_ms = now + QUIET_MS;
        sender->failed_layout = reply.frame->layout;
    }
    if (sender->options.on_reply)
        sender->options.on_reply(sender->options.context, &reply);
    fs_sender_queue_pop(&sender->queue, error ? FS_FRAME_FAILED : FS_FRAME_MEASURED);
}

static void note_farewell(struct fs_sender *sender, const cJSON *error)
{
    snprintf(sender->farewell, sizeof sender->farewell, "%s", text_of(error, "message"));
}

/* Keeps the message if the error is fatal, and says whether it is. */
static bool note_fatal(struct fs_sender *sender, const cJSON *error)
{
    bool fatal = cJSON_IsTrue(cJSON_GetObjectItem(error, "fatal"));
    if (fatal)
        note_farewell(sender, error);
    return fatal;
}

static int take_line(struct fs_sender *sender, const char *line)
{
    static const char measured[] = "{\"type\":\"frame\"";
    bool is_error = strncmp(line, measured, strlen(measured)) != 0;
    cJSON *error = is_error ? cJSON_Parse(line) : NULL;
    if (is_error && !error)
        return -ENOMEM;
    if (!note_fatal(sender, error))
        note_answer(sender);
    if (sender->queue.head < sender->sent && (!error || cJSON_HasObjectItem(error, "seq")))
        answer(sender, line, error);
    cJSON_Delete(error);
    return 0;
}

/* Those that the library holds, or else those of one read: new frames shouldn't wait behind more. */
static int receive_replies(struct fs_sender *sender)
{
    int error;
    do {
        const char *line;
        error = framestat_receive(sender->connection.client, &line, NULL, 0);
        if (!error)
            error = take_line(sender, line);
    } while (!error && framestat_unread(sender->connection.client));
    return error;
}

static void refuse_frames(struct fs_sender *sender, const char *reason)
{
    if (!sender->said_refused)
        say(sender, FS_SENDER_REFUSED, "nothing is measured, because the settings are wrong: %s", reason);
    sender->said_refused = true;
    pthread_mutex_lock(&sender->lock);
    fs_sender_queue_close(&sender->queue, sender->revision == sender->schedule.latest->revision);
    pthread_mutex_unlock(&sender->lock);
}

/* Settings that are too long, or no UTF-8, would end every connection. */
static bool blames_settings(const cJSON *fatal)
{
    const char *code = text_of(fatal, "code");
    return strcmp(code, "too_large") == 0 || strcmp(code, "bad_message") == 0;
}

/* Takes `settings`. */
static int apply_settings(struct fs_sender *sender, cJSON *settings)
{
    sender->accepted = false;
    if (!settings) {
        refuse_frames(sender, "they must be one JSON object");
        return framestat_set(sender->connection.client, "{}"); /* it waits for the earlier frames */
    }
    int error = fs_sender_connection_set(&sender->connection, settings);
    if (error && error != -EREMOTEIO)
        return error;
    cJSON *refusal = error ? cJSON_Parse(framestat_answer(sender->connection.client)) : NULL;
    /* A want of memory, on either side, says nothing about the settings: connect again. */
    if (error && (!refusal || strcmp(text_of(refusal, "code"), "internal") == 0)) {
        note_farewell(sender, refusal);
        cJSON_Delete(refusal);
        return -EPIPE;
    }
    bool fatal = note_fatal(sender, refusal);
    bool judged = !fatal || blames_settings(refusal);
    if (!fatal)
        note_answer(sender);
    if (!error) {
        sender->accepted = true;
        sender->said_refused = false;
        fs_sender_queue_close(&sender->queue, false);
    } else if (judged) {
        refuse_frames(sender, text_of(refusal, "message"));
    }
    cJSON_Delete(refusal);
    return judged ? 0 : -EPIPE;
}

/* Sends the frames before `end`, or drops them if the settings that they need were refused. */
static int send_frames(struct fs_sender *sender, uint64_t end)
{
    /* The replies of earlier frames came ahead of the refusal. */
    int error = !sender->accepted && sender->queue.head < sender->sent ? receive_replies(sender) : 0;
    while (!error && sender->sent < end) {
        const struct fs_sender_entry *entry = fs_sender_queue_at(&sender->queue, sender->sent++);
        if (sender->accepted)
            error = fs_sender_connection_send(&sender->connection, &entry->frame);
        else
            fs_sender_queue_pop(&sender->queue, FS_FRAME_MISSED);
    }
    return error;
}

/* Sends the next frame's settings if they are new, and the frames that have them. */
static int send_period(struct fs_sender *sender, bool first, bool *more)
{
    pthread_mutex_lock(&sender->lock);
    fs_sender_schedule_trim(&sender->schedule, sender->queue.head);
    const struct fs_sender_period *period = fs_sender_schedule_at(&sender->schedule, sender->sent);
    bool changed = period->revision != sender->revision;
    cJSON *settings = changed || first ? cJSON_Duplicate(period->settings, true) : NULL;
    uint64_t end = period->next ? period->next->from : fs_sender_queue_tail(&sender->queue);
    sender->revision = period->revision;
    *more = period->next;
    pthread_mutex_unlock(&sender->lock);

    if (changed) {
        sender->said_refused = false;
        sender->quiet_until_ms = 0;
    }
    int error = changed || first ? apply_settings(sender, settings) : 0;
    return error ? error : send_frames(sender, end);
}

static int send_what_is_due(struct fs_sender *sender, bool first)
{
    int error = 0;
    for (bool more = true; more && !error; first = false)
        error = send_period(sender, first, &more);
    return error;
}

/* Until `fd`, unless it is -1, is readable, or another thread has news. */
static void await_event(const struct fs_sender *sender, int fd, int timeout_ms)
{
    struct pollfd watched[] = {{.fd = sender->wakeup, .events = POLLIN}, {.fd = fd, .events = POLLIN}};
    eventfd_t count;
    if (poll(watched, FS_COUNT(watched), timeout_ms) > 0 && watched[0].revents)
        eventfd_read(sender->wakeup, &count);
}

static void publish_fd(struct fs_sender *sender, int fd)
{
    pthread_mutex_lock(&sender->lock);
    sender->fd = fd;
    pthread_mutex_unlock(&sender->lock);
}

/* A daemon that hangs is waited for. It may yet read the frames that it was sent, so their slots could not be
 * used again, and another connection would hang too. */
static int serve(struct fs_sender *sender)
{
    int fd = framestat_fd(sender->connection.client), error = 0;
    publish_fd(sender, fd);
    for (bool first = true; !error && !sender->stopping; first = false) {
        error = send_what_is_due(sender, first);
        if (!error)
            error = fs_sender_connection_trim(&sender->connection);
        if (!error)
            error = receive_replies(sender);
        if (error == -EAGAIN) {
            await_event(sender, fd, -1);
            error = 0;
        }
    }
    while (receive_replies(sender) == 0)
        continue;
    publish_fd(sender, -1);
    return error;
}

static void requeue_unanswered(struct fs_sender *sender)
{
    static const char lost[] =
        "{\"type\":\"error\",\"code\":\"lost\",\"message\":\"the connection ended each "
        "time that the frame was sent\",\"fatal\":false}";
    struct fs_sender_queue *queue = &sender->queue;
    for (uint64_t index = queue->head; index < sender->sent; index++) {
        /* An older frame has had at least as many, so this one is the oldest. */
        if (++fs_sender_queue_at(queue, index)->losses == MOST_LOSSES) {
            cJSON *error = cJSON_Parse(lost);
            if (error)
                answer(sender, lost, error);
            else
                fs_sender_queue_pop(queue, FS_FRAME_FAILED);
            cJSON_Delete(error);
        }
    }
    sender->sent = queue->head;
}

static void *run(void *argument)
{
    struct fs_sender *sender = argument;
    for (int pause = FIRST_RETRY_MS; !sender->stopping; pause = FS_MIN(2 * pause, LONGEST_RETRY_MS)) {
        int64_t start = fs_sender_now_ms();
        *sender->farewell = '\0';
        int error = fs_sender_connection_open(&sender->connection, sender->path, sender->slots);
        if (!error)
            error = serve(sender);
        fs_sender_connection_close(&sender->connection);
        if (sender->stopping)
            break;
        note_away(sender, *sender->farewell ? sender->farewell : framestat_strerror(error));
        requeue_unanswered(sender);

        int64_t now = fs_sender_now_ms();
        if (now - start > LONGEST_RETRY_MS)
            pause = FIRST_RETRY_MS;
        for (int64_t end = now + pause; now < end && !sender->stopping; now = fs_sender_now_ms())
            await_event(sender, -1, (int)(end - now));
    }
    return NULL;
}

static bool start_thread(struct fs_sender *sender)
{
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    bool started = pthread_create(&sender->thread, NULL, run, sender) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (started)
        pthread_setname_np(sender->thread, "fs-sender");
    return started;
}

static void free_sender(struct fs_sender *sender)
{
    if (sender->wakeup >= 0)
        close(sender->wakeup);
    if (sender->slots)
        fs_slots_unref(sender->slots);
    fs_sender_queue_destroy(&sender->queue);
    pthread_mutex_destroy(&sender->lock);
    fs_sender_schedule_destroy(&sender->schedule);
    free(sender->path);
    free(sender);
}

struct fs_sender *fs_sender_create(const struct fs_sender_options *options)
{
    struct fs_sender *sender = malloc(sizeof *sender);
    if (!sender)
        return NULL;
    *sender = (struct fs_sender){
        .options = *options,
        .path = strdup(options->socket && *options->socket ? options->socket : framestat_default_socket()),
        .slots = fs_slots_create(),
        .wakeup = eventfd(0, EFD_CLOEXEC),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .fd = -1};
    sender->options.socket = sender->options.stream = sender->options.settings = NULL;
    if (fs_sender_queue_init(&sender->queue, options->depth) && sender->path && sender->slots &&
        sender->wakeup >= 0 &&
        fs_sender_schedule_init(&sender->schedule,
                                fs_sender_settings_parse(options->stream, options->settings)) &&
        start_thread(sender))
        return sender;
    free_sender(sender);
    return NULL;
}

struct fs_sender_counts fs_sender_destroy(struct fs_sender *sender)
{
    sender->stopping = true;
    pthread_mutex_lock(&sender->lock);
    if (sender->fd >= 0)
        shutdown(sender->fd, SHUT_RDWR);
    pthread_mutex_unlock(&sender->lock);
    eventfd_write(sender->wakeup, 1);
    pthread_join(sender->thread, NULL);

    if (sender->queue.head < sender->sent)
        fs_slots_unshare(sender->slots);
    while (sender->queue.head < sender->queue.tail)
        fs_sender_queue_pop(&sender->queue, FS_FRAME_MISSED);
    struct fs_sender_counts counts = sender->queue.counts;
    free_sender(sender);
    return counts;
}

void fs_sender_configure(struct fs_sender *sender, const char *stream, const char *settings)
{
    cJSON *parsed = fs_sender_settings_parse(stream, settings);
    pthread_mutex_lock(&sender->lock);
    fs_sender_schedule_change(&sender->schedule, fs_sender_queue_tail(&sender->queue), parsed);
    fs_sender_queue_close(&sender->queue, false);
    pthread_mutex_unlock(&sender->lock);
    eventfd_write(sender->wakeup, 1);
}

struct fs_slots *fs_sender_slots(const struct fs_sender *sender)
{
    return sender->slots;
}

/* The sender's thread may be stuck in a command, so it is the camera's that notices a hang. */
static bool await_queue(struct fs_sender *sender, unsigned most, int timeout_ms)
{
    enum fs_sender_wait result;
    do {
        result = fs_sender_queue_wait(&sender->queue, most, timeout_ms < 0 ? STALL_CHECK_MS : timeout_ms);
        if (result == FS_WAIT_TIMED_OUT && fs_sender_queue_stalled_ms(&sender->queue) > STALL_MS)
            note_away(sender, framestat_strerror(-ETIMEDOUT));
    } while (result == FS_WAIT_TIMED_OUT && timeout_ms < 0);
    return result == FS_WAIT_DONE;
}

bool fs_sender_admit(struct fs_sender *sender, bool wait)
{
    return await_queue(sender, sender->options.depth - 1, wait ? -1 : 0);
}

void fs_sender_submit(struct fs_sender *sender, const struct fs_sender_frame *frame)
{
    fs_sender_queue_push(&sender->queue, frame);
    eventfd_write(sender->wakeup, 1);
}

void fs_sender_skip(struct fs_sender *sender, uint64_t number)
{
    fs_sender_queue_skip(&sender->queue, number);
}

bool fs_sender_drain(struct fs_sender *sender, int timeout_ms)
{
    return await_queue(sender, 0, timeout_ms > 0 && sender->away ? 0 : timeout_ms);
}

void fs_sender_interrupt(struct fs_sender *sender, bool interrupted)
{
    fs_sender_queue_interrupt(&sender->queue, interrupted);
}

struct fs_sender_counts fs_sender_counts(struct fs_sender *sender)
{
    return fs_sender_queue_counts(&sender->queue);
}
