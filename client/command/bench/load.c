/* One connection's load: it keeps frames in flight, and checks and times their replies. */
#include "client/command/bench/load.h"
#include "client/command/options/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define PATIENCE_MS 60000

const char *const fs_transport_names[FS_TRANSPORTS] = {"shm", "copy", "mjpeg"};

struct distinct_frame {
    size_t size;
    struct fs_expected expected;
};

struct run {
    const struct fs_bench *bench;
    framestat_client *client;
    struct fs_tally *tally;
    framestat_ring *ring; /* or NULL, and the frames are in `copies` */
    uint8_t *copies;
    struct fs_checker checker;
    bool has_arrays;               /* a reply has shown that they fit */
    struct distinct_frame *frames; /* they are sent in turn */
    double *sent_at;               /* for each frame in flight */
    uint64_t first_seq;            /* uploads have used those before */
    uint64_t sent, received, quota;
    double periods; /* from the start until the next frame is due */
    unsigned short random[3];
    double woke; /* when the last wait with room for a frame ended */
};

static void make_frame(struct run *run, uint64_t index, uint8_t *bytes, uint64_t first)
{
    struct distinct_frame *frame = &run->frames[index];
    frame->size = fs_workload_fill(&run->bench->workload, bytes, first + index);
    frame->expected = fs_checker_expect(&run->checker, &run->bench->workload, bytes);
    run->tally->working_set_bytes += frame->size;
}

static void fill_ring(struct run *run, uint64_t first)
{
    const struct fs_bench *bench = run->bench;
    fs_check(run->client, framestat_ring_create(&run->ring, run->client, bench->layout,
                                                bench->workload.largest, bench->distinct));
    run->tally->unpinned = !strstr(framestat_answer(run->client), "\"pinned\":true");
    void **slots = fs_need(calloc(bench->distinct, sizeof *slots));
    for (uint64_t i = 0; i < bench->distinct; i++) {
        fs_check(run->client, framestat_ring_acquire(run->ring, &slots[i], 0));
        make_frame(run, i, slots[i], first);
    }
    /* The last slot released is the first to be taken again. */
    for (uint64_t i = bench->distinct; i--;)
        fs_check(run->client, framestat_ring_release(run->ring, slots[i]));
    free(slots);
}

static void use_arrays(struct run *run)
{
    const struct fs_bench *bench = run->bench;
    fs_check(run->client, framestat_use_arrays(run->client, bench->arrays_bytes, bench->depth));
    run->checker.arrays = framestat_arrays(run->client);
    run->checker.arrays_bytes = fs_reply_number(framestat_answer(run->client), ",\"size\":");
}

static void prepare(struct run *run, uint64_t number)
{
    const struct fs_bench *bench = run->bench;
    fs_apply_settings(run->client, bench->settings);
    cJSON *settings = fs_applied_settings(run->client);
    run->checker = fs_checker_choose(&bench->workload, settings);
    cJSON_Delete(settings);
    run->first_seq = fs_uploads_send(&bench->uploads, run->client);
    run->tally->check = run->checker.check;
    run->frames = fs_need(calloc(bench->distinct, sizeof *run->frames));
    run->sent_at = fs_need(calloc(bench->depth, sizeof *run->sent_at));
    run->quota = bench->frames ? (bench->frames + number) / bench->connections : UINT64_MAX;
    run->periods = (double)number / (double)bench->connections;
    memcpy(run->random, &(uint64_t){fs_mix(number + 1)}, sizeof run->random);
    framestat_set_timeout(run->client, PATIENCE_MS);
    if (bench->arrays_bytes)
        use_arrays(run);

    if (bench->transport == FS_TRANSPORT_SHM) {
        fill_ring(run, number * bench->distinct);
        return;
    }
    run->copies = fs_need(reallocarray(NULL, bench->distinct, bench->workload.largest));
    for (uint64_t i = 0; i < bench->distinct; i++)
        make_frame(run, i, run->copies + i * bench->workload.largest, number * bench->distinct);
}

static void take_reply(struct run *run, const char *reply, size_t length, double now)
{
    const struct fs_bench *bench = run->bench;
    uint64_t index = run->received++, seq = run->first_seq + index,
             number = bench->first_number.value + index;
    bool measured = fs_line_has_type(reply, "frame");
    if (!measured && !strstr(reply, "\"code\":\"dropped\""))
        fs_die(FS_EXIT_FAILED, "a frame was not measured: %.1500s", reply);
    if (index == run->sent || fs_reply_number(reply, ",\"seq\":") != seq)
        fs_die(FS_EXIT_FAILED, "wrong answer: expected %s %" PRIu64 ": %.200s",
               index == run->sent ? "nothing before frame" : "seq", seq, reply);
    if (bench->first_number.given && fs_reply_number(reply, ",\"number\":") != number)
        fs_die(FS_EXIT_FAILED, "wrong answer: expected number %" PRIu64 ": %.200s", number, reply);
    if (measured && bench->arrays_bytes && !run->has_arrays &&
        !(run->has_arrays = strstr(reply, "\"dtype\":")))
        fs_die(FS_EXIT_USAGE, "the reply has no array; ask for a long statistic, or raise --arrays=BYTES");
    struct distinct_frame *frame = &run->frames[index % bench->distinct];
    if (measured)
        fs_checker_verify(&run->checker, &frame->expected, index, reply, length);

    struct fs_tally *tally = run->tally;
    if (now < bench->count_from || tally->frames + tally->dropped == run->quota)
        return;
    /* The slowest replies are those that miss the end, so their latency still counts. */
    if (measured)
        fs_latency_add(&tally->latency, (now - run->sent_at[index % bench->depth]) * 1e6);
    if (now > bench->count_until)
        return;
    tally->frames += measured;
    tally->dropped += !measured;
    tally->frame_bytes += measured ? frame->size : 0;
    tally->reply_bytes += measured ? length + 1 : 0;
    tally->last_reply = now;
}

/* Takes all the replies that one read brings. */
static void take_replies(struct run *run, int timeout_ms)
{
    double now = 0;
    do {
        const char *reply;
        size_t length;
        int error = framestat_receive(run->client, &reply, &length, timeout_ms);
        if (error == -EINTR || (error == -EAGAIN && timeout_ms == 0))
            return;
        fs_check(run->client, error == -EAGAIN ? -ETIMEDOUT : error);
        now = now ? now : fs_now();
        take_reply(run, reply, length, now);
    } while (framestat_unread(run->client));
}

static int send_frame(struct run *run)
{
    const struct fs_bench *bench = run->bench;
    uint64_t index = run->sent % bench->distinct;
    size_t bytes = run->frames[index].size;
    if (bench->first_number.given)
        fs_check(run->client, framestat_next_number(run->client, bench->first_number.value + run->sent));
    if (run->ring) {
        void *slot;
        int error = framestat_ring_acquire(run->ring, &slot, 0);
        return error ? error : framestat_ring_submit(run->ring, slot, bytes, NULL, FRAMESTAT_MORE);
    }
    const uint8_t *pixels = run->copies + index * bench->workload.largest;
    if (!bench->layout)
        return framestat_write(run->client, pixels, bytes);
    return framestat_send(run->client, bench->layout, pixels, bytes, NULL);
}

static void send_next(struct run *run, double since)
{
    run->sent_at[run->sent % run->bench->depth] = since;
    int error = send_frame(run);
    run->sent++;
    run->periods += run->bench->random_intervals ? 0.5 + erand48(run->random) : 1;
    /* If the daemon has closed, its last line says why. */
    if (error != -EPIPE)
        fs_check(run->client, error);
    if (error || !run->ring)
        take_replies(run, error ? PATIENCE_MS : 0);
}

static void idle_until(struct run *run, double due)
{
    framestat_flush(run->client);
    double left = fmax(due - fs_now(), 0);
    struct timespec span = {(time_t)left, (long)(fmod(left, 1) * 1e9)};
    struct pollfd watched = {.fd = framestat_fd(run->client), .events = POLLIN};
    if (framestat_unread(run->client) || ppoll(&watched, 1, &span, NULL) > 0)
        take_replies(run, 0);
    run->woke = fs_now();
}

static bool more_to_send(const struct run *run, double now, double due)
{
    uint64_t assured = run->tally->frames + run->tally->dropped + (run->sent - run->received);
    return fmax(now, due) < run->bench->count_until && (now < run->bench->count_from || assured < run->quota);
}

static void drive(struct run *run)
{
    const struct fs_bench *bench = run->bench;
    run->woke = fs_now();
    for (;;) {
        double now = fs_now();
        double due = bench->rate ? bench->start + run->periods / bench->rate : now;
        bool more = more_to_send(run, now, due);
        if (!more && run->sent == run->received)
            return;
        if (!more || run->sent - run->received == bench->depth)
            take_replies(run, PATIENCE_MS);
        else if (due > now)
            idle_until(run, due);
        else /* A frame that the daemon held up is timed from when it was due; one that we overslept is not.
              */
            send_next(run, fmax(due, run->woke));
    }
}

void *fs_load_run(void *argument)
{
    struct fs_load *load = argument;
    struct fs_bench *bench = load->bench;
    prctl(PR_SET_TIMERSLACK, 1000UL);
    load->client = fs_connect(bench->socket);
    struct run run = {.bench = bench, .client = load->client, .tally = &load->tally};
    prepare(&run, load->number);

    pthread_barrier_wait(&bench->meeting);
    pthread_barrier_wait(&bench->meeting);
    drive(&run);
    pthread_barrier_wait(&bench->meeting);
    pthread_barrier_wait(&bench->meeting);

    framestat_close(run.client);
    free(run.copies);
    free(run.frames);
    free(run.sent_at);
    return NULL;
}
