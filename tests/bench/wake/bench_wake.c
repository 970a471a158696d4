/* Usage: bench_wake sleeping|spinning FRAME_BYTES REPLY_BYTES WORKING_SET RATE TRIPS
 * Prints the p50 and p99, in microseconds, of a round trip to a server that only reads a cold frame once and
 * sends a ready reply, on the thread that got the request. Intervals are from a half to one and a half of the
 * period. */
#include "stats/clock.h"
#include "stats/util.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUEST_BYTES 64
#define WARMING_TRIPS 100

struct trial {
    bool spinning;
    size_t frame_words, frames, reply_bytes, trips;
    double period_us;
};

static void *zeros(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        err(EXIT_FAILURE, "calloc");
    return memory;
}

static void serve(const struct trial *trial, int socket)
{
    size_t words = trial->frames * trial->frame_words;
    uint64_t *frames = zeros(words, sizeof *frames);
    for (size_t i = 0; i < words; i++)
        frames[i] = i;
    char request[REQUEST_BYTES], *reply = zeros(trial->reply_bytes, 1);
    struct epoll_event event = {.events = EPOLLIN};
    int poller = epoll_create1(0);
    if (poller < 0 || epoll_ctl(poller, EPOLL_CTL_ADD, socket, &event) != 0)
        err(EXIT_FAILURE, "epoll");

    for (size_t trip = 0;; trip++) {
        while (epoll_wait(poller, &event, 1, trial->spinning ? 0 : -1) < 1)
            continue;
        if (read(socket, request, sizeof request) <= 0)
            exit(EXIT_SUCCESS);
        const uint64_t *frame = frames + trip % trial->frames * trial->frame_words;
        uint64_t sum = 0;
        for (size_t i = 0; i < trial->frame_words; i++)
            sum += frame[i];
        memcpy(reply, &sum, sizeof sum);
        if (write(socket, reply, trial->reply_bytes) < 0)
            err(EXIT_FAILURE, "write");
    }
}

static int compare(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static void ask(const struct trial *trial, int socket)
{
    char request[REQUEST_BYTES] = {0}, *reply = zeros(trial->reply_bytes, 1);
    uint64_t *times = zeros(WARMING_TRIPS + trial->trips, sizeof *times), *counted = times + WARMING_TRIPS;
    for (uint64_t *time = times; time < counted + trial->trips; time++) {
        usleep((useconds_t)((0.5 + drand48()) * trial->period_us));
        uint64_t start = fs_now();
        if (write(socket, request, sizeof request) < 0 ||
            recv(socket, reply, trial->reply_bytes, MSG_WAITALL) != (ssize_t)trial->reply_bytes)
            errx(EXIT_FAILURE, "the server has gone");
        *time = fs_now() - start;
    }
    qsort(counted, trial->trips, sizeof *counted, compare);
    printf("%lu %lu\n", counted[trial->trips / 2], counted[trial->trips * 99 / 100]);
    free(times);
    free(reply);
}

int main(int argc, char **argv)
{
    size_t numbers[5] = {0};
    for (size_t i = 0; i < FS_COUNT(numbers); i++)
        if (argc != 7 || (numbers[i] = strtoul(argv[2 + i], NULL, 10)) < sizeof(uint64_t))
            errx(2, "usage: bench_wake sleeping|spinning FRAME_BYTES REPLY_BYTES WORKING_SET RATE TRIPS");
    const struct trial trial = {.spinning = strcmp(argv[1], "spinning") == 0,
                                .frame_words = numbers[0] / sizeof(uint64_t),
                                .reply_bytes = numbers[1],
                                .frames = fs_ceil_div(numbers[2], numbers[0]),
                                .period_us = (double)FS_SECOND / (double)numbers[3],
                                .trips = numbers[4]};
    int ends[2];
    pid_t server = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? fork() : -1;
    if (server < 0)
        err(EXIT_FAILURE, "starting the server");
    close(ends[server != 0]);
    if (server == 0)
        serve(&trial, ends[1]);
    ask(&trial, ends[0]);
    close(ends[0]);
    wait(NULL);
    return EXIT_SUCCESS;
}
