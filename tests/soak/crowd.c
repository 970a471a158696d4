/* Usage: crowd SOCKET copy|shm CAMERAS RATE SECONDS THREADS
 * Plays many 720x540 cameras from a few threads, with their frames evenly spread in time. It checks each
 * reply's `seq` and `count`, and prints one line of JSON. A frame is timed from when it was due. */
#include "client/command/bench/latency.h"
#include "stats/clock.h"
#include "stats/util.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define HEADER "{\"width\":720,\"height\":540}\n"
#define SHARED_HEADER "{\"width\":720,\"height\":540,\"buffer\":0}\n"
#define WARM_UP (2 * FS_SECOND)
#define PATIENCE (5 * FS_SECOND) /* after the last frame was due */

enum { PIXELS = 720 * 540, PICTURES = 64, REPLY_START = 256, READ_BYTES = 65536, EVENTS = 16 };

struct picture {
    uint8_t *message;
    size_t message_bytes;
    int memfd;
    uint64_t count;
};

struct camera {
    int fd;
    uint64_t due, sent, answered; /* frames */
    size_t offset;                /* in the frame being sent */
    bool blocked;
    size_t reply_bytes;
    char reply[REPLY_START + 1];
};

/* A thread. It plays the cameras `first`, `first + players` and so on. */
struct player {
    pthread_t thread;
    uint64_t first;
    int epoll;
    uint64_t answered, wrong;
    struct fs_latency latency, lag; /* from a frame's due time to its reply, and to our noticing it */
};

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static struct picture pictures[PICTURES];
static struct camera *cameras;
static uint64_t camera_count, players, start, frames_each;
static double rate;
static bool shared;
static pthread_barrier_t meeting;

static void must(bool done, const char *what)
{
    if (!done)
        err(EXIT_FAILURE, "%s", what);
}

static void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    must(memory, "calloc");
    return memory;
}

static void make_picture(struct picture *picture)
{
    const char *header = shared ? SHARED_HEADER : HEADER;
    picture->message = zeroed(1, strlen(header) + PIXELS);
    picture->message_bytes = strlen(header) + (shared ? 0 : PIXELS);
    uint8_t *pixels = mempcpy(picture->message, header, strlen(header));
    for (size_t i = 0; i < PIXELS; i++) {
        pixels[i] = (uint8_t)random();
        picture->count += pixels[i] > 127;
    }
    picture->memfd = memfd_create("picture", MFD_ALLOW_SEALING);
    must(write(picture->memfd, pixels, PIXELS) == PIXELS &&
             fcntl(picture->memfd, F_ADD_SEALS, F_SEAL_SHRINK) == 0,
         "making a memfd");
}

static const struct picture *picture_of(const struct camera *camera)
{
    return &pictures[(camera - cameras) % PICTURES];
}

static uint64_t due_time(const struct camera *camera, uint64_t seq)
{
    double phase = (double)(camera - cameras) / (double)camera_count;
    return start + (uint64_t)(((double)seq + phase) / rate * FS_SECOND);
}

static void time_since(struct fs_latency *latency, uint64_t due)
{
    if (due >= start + WARM_UP)
        fs_latency_add(latency, (double)(fs_now() - due));
}

static void watch(const struct player *player, struct camera *camera, int operation)
{
    struct epoll_event event = {EPOLLIN | (camera->blocked ? EPOLLOUT : 0), {.ptr = camera}};
    must(epoll_ctl(player->epoll, operation, camera->fd, &event) == 0, "epoll_ctl");
}

/* Waits for the answer to a command, so that the daemon has accepted every camera before the start. */
static void connect_camera(struct camera *camera)
{
    camera->fd = socket(AF_UNIX, SOCK_STREAM, 0);
    must(camera->fd >= 0 && connect(camera->fd, (struct sockaddr *)&address, sizeof address) == 0, "connect");
    setsockopt(camera->fd, SOL_SOCKET, SO_SNDBUF, &(int){1 << 19}, sizeof(int)); /* as libframestat does */
    setsockopt(camera->fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 30}, sizeof(struct timeval));

    char *command = shared ? "{\"op\":\"attach\",\"buffer\":0}\n" : "{\"op\":\"set\"}\n";
    struct msghdr message = {.msg_iov = &(struct iovec){command, strlen(command)}, .msg_iovlen = 1};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {{.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    if (shared) {
        memcpy(CMSG_DATA(&control.header), &picture_of(camera)->memfd, sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    must(sendmsg(camera->fd, &message, MSG_NOSIGNAL) > 0, "sending a command");
    char answer[4096] = "";
    for (size_t got = 0; !strchr(answer, '\n');) {
        ssize_t more = read(camera->fd, answer + got, sizeof answer - 1 - got);
        must(more > 0, "no answer to a command");
        got += more;
    }
    if (!strstr(answer, "\"type\":\"ok\""))
        errx(EXIT_FAILURE, "a camera was refused: %s", answer);
}

static void send_due_frames(const struct player *player, struct camera *camera)
{
    const struct picture *picture = picture_of(camera);
    while (camera->sent < camera->due) {
        ssize_t taken = send(camera->fd, picture->message + camera->offset,
                             picture->message_bytes - camera->offset, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (taken < 0)
            break;
        camera->offset = (camera->offset + taken) % picture->message_bytes;
        camera->sent += !camera->offset;
    }
    if (camera->blocked != (camera->sent < camera->due)) {
        camera->blocked = !camera->blocked;
        watch(player, camera, EPOLL_CTL_MOD);
    }
}

static bool has_number(const char *reply, const char *key, uint64_t value)
{
    const char *found = strstr(reply, key);
    return found && strtoull(found + strlen(key), NULL, 10) == value;
}

static void check_reply(struct player *player, struct camera *camera)
{
    camera->reply[camera->reply_bytes] = '\0';
    camera->reply_bytes = 0;
    if (camera->answered < camera->sent && has_number(camera->reply, "\"seq\":", camera->answered) &&
        has_number(camera->reply, "\"count\":", picture_of(camera)->count))
        time_since(&player->latency, due_time(camera, camera->answered));
    else if (!player->wrong++)
        warnx("a wrong reply: %s", camera->reply);
    camera->answered++;
    player->answered++;
}

static void receive(struct player *player, struct camera *camera)
{
    char bytes[READ_BYTES];
    ssize_t got = recv(camera->fd, bytes, sizeof bytes, MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EAGAIN))
        errx(EXIT_FAILURE, "the daemon closed a camera's connection: %s", camera->reply);
    for (ssize_t at = 0; at < got;) {
        const char *newline = memchr(bytes + at, '\n', got - at);
        size_t length = newline ? newline - (bytes + at) : got - at;
        size_t kept = FS_MIN(length, REPLY_START - camera->reply_bytes);
        memcpy(camera->reply + camera->reply_bytes, bytes + at, kept);
        camera->reply_bytes += kept;
        if (newline)
            check_reply(player, camera);
        at += (ssize_t)length + 1;
    }
}

/* Serves the sockets that are ready, and waits for one until `until` at most. */
static void serve(struct player *player, uint64_t until)
{
    uint64_t now = fs_now();
    if (now < until) {
        struct timespec left = fs_timespec(until - now);
        ppoll(&(struct pollfd){.fd = player->epoll, .events = POLLIN}, 1, &left, NULL);
    }
    struct epoll_event events[EVENTS];
    for (int i = 0, count = epoll_wait(player->epoll, events, EVENTS, 0); i < count; i++) {
        if (events[i].events & ~EPOLLOUT)
            receive(player, events[i].data.ptr);
        if (events[i].events & EPOLLOUT)
            send_due_frames(player, events[i].data.ptr);
    }
}

static void *play(void *argument)
{
    struct player *player = argument;
    prctl(PR_SET_TIMERSLACK, 1000UL);
    player->epoll = epoll_create1(0);
    for (uint64_t i = player->first; i < camera_count; i += players) {
        connect_camera(&cameras[i]);
        watch(player, &cameras[i], EPOLL_CTL_ADD);
    }
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);

    uint64_t frames = 0, deadline = due_time(cameras, frames_each) + PATIENCE;
    for (uint64_t seq = 0; seq < frames_each && fs_now() < deadline; seq++) {
        for (uint64_t i = player->first; i < camera_count; i += players, frames++) {
            uint64_t due = due_time(&cameras[i], seq);
            do
                serve(player, due);
            while (fs_now() < due);
            time_since(&player->lag, due);
            cameras[i].due++;
            send_due_frames(player, &cameras[i]);
        }
    }
    while (player->answered < frames && fs_now() < deadline)
        serve(player, deadline);
    return NULL;
}

static void print_times(const char *key, const struct fs_latency *latency)
{
    printf(",\"%s\":", key);
    if (latency->count)
        printf("{\"p50\":%g,\"p99\":%g,\"max\":%g}", fs_latency_percentile(latency, 500) / 1e3,
               fs_latency_percentile(latency, 990) / 1e3, latency->most_us / 1e3);
    else
        printf("null");
}

static void run(struct player *team)
{
    pthread_barrier_init(&meeting, NULL, players + 1);
    for (uint64_t i = 0; i < players; i++) {
        team[i].first = i;
        errno = pthread_create(&team[i].thread, NULL, play, &team[i]);
        must(!errno, "pthread_create");
    }
    pthread_barrier_wait(&meeting);
    start = fs_now();
    uint64_t cpu_before = fs_clock_us(CLOCK_PROCESS_CPUTIME_ID);
    pthread_barrier_wait(&meeting);

    static struct player all;
    for (const struct player *player = team; player < team + players; player++) {
        pthread_join(player->thread, NULL);
        all.answered += player->answered;
        all.wrong += player->wrong;
        fs_latency_merge(&all.latency, &player->latency);
        fs_latency_merge(&all.lag, &player->lag);
    }
    printf("{\"due\":%" PRIu64 ",\"answered\":%" PRIu64 ",\"wrong\":%" PRIu64 ",\"cores\":%g",
           frames_each * camera_count, all.answered, all.wrong,
           (double)(fs_clock_us(CLOCK_PROCESS_CPUTIME_ID) - cpu_before) / (double)(fs_now() - start));
    print_times("latency_ms", &all.latency);
    print_times("lag_ms", &all.lag);
    puts("}");
}

int main(int argc, char **argv)
{
    if (argc != 7 || !(camera_count = strtoull(argv[3], NULL, 10)) || !((rate = strtod(argv[4], NULL)) > 0) ||
        !(players = strtoull(argv[6], NULL, 10)))
        errx(EXIT_FAILURE, "usage: crowd SOCKET copy|shm CAMERAS RATE SECONDS THREADS");
    snprintf(address.sun_path, sizeof address.sun_path, "%s", argv[1]);
    shared = strcmp(argv[2], "shm") == 0;
    frames_each = (uint64_t)ceil((strtod(argv[5], NULL) + (double)WARM_UP / FS_SECOND) * rate);
    cameras = zeroed(camera_count, sizeof *cameras);
    for (size_t i = 0; i < PICTURES; i++)
        make_picture(&pictures[i]);
    struct player *team = zeroed(players, sizeof *team);
    run(team);
    free(team);
    return EXIT_SUCCESS;
}
