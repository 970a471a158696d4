/* Usage: bench_socket CONNECTIONS FRAME_BYTES WORKING_SET SECONDS
 * Prints the GB/s that bare Unix sockets carry, with a thread at each end of each and nothing sent back. */
#include "stats/clock.h"
#include "stats/util.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_CONNECTIONS 64

struct pair {
    int ends[2];
    pthread_t sender, receiver;
    uint8_t *frames;
    uint64_t received;
};

static size_t frame_bytes, frames_held;
static uint64_t until;

static void *send_frames(void *argument)
{
    struct pair *pair = argument;
    for (size_t i = 0; fs_now() < until; i++)
        if (write(pair->ends[0], pair->frames + i % frames_held * frame_bytes, frame_bytes) < 0)
            err(EXIT_FAILURE, "write");
    close(pair->ends[0]);
    return NULL;
}

static void *receive_frames(void *argument)
{
    struct pair *pair = argument;
    uint8_t *frame = malloc(frame_bytes);
    for (ssize_t got; (got = recv(pair->ends[1], frame, frame_bytes, MSG_WAITALL)) > 0;)
        pair->received += got;
    free(frame);
    return NULL;
}

int main(int argc, char **argv)
{
    static struct pair pairs[MAX_CONNECTIONS];
    size_t count = argc == 5 ? strtoul(argv[1], NULL, 10) : 0;
    if (!count || count > MAX_CONNECTIONS)
        errx(EXIT_FAILURE, "usage: bench_socket CONNECTIONS FRAME_BYTES WORKING_SET SECONDS");
    frame_bytes = strtoul(argv[2], NULL, 10);
    frames_held = fs_ceil_div(strtoul(argv[3], NULL, 10) / count, frame_bytes);
    for (size_t i = 0; i < count; i++) {
        pairs[i].frames = malloc(frames_held * frame_bytes);
        if (!pairs[i].frames || socketpair(AF_UNIX, SOCK_STREAM, 0, pairs[i].ends) != 0)
            err(EXIT_FAILURE, "setting up");
        setsockopt(pairs[i].ends[0], SOL_SOCKET, SO_SNDBUF, &(int){1 << 19},
                   sizeof(int)); /* as libframestat does */
        memset(pairs[i].frames, 1, frames_held * frame_bytes);
    }
    uint64_t start = fs_now(), bytes = 0;
    until = start + (uint64_t)(strtod(argv[4], NULL) * FS_SECOND);
    for (size_t i = 0; i < count; i++) {
        pthread_create(&pairs[i].sender, NULL, send_frames, &pairs[i]);
        pthread_create(&pairs[i].receiver, NULL, receive_frames, &pairs[i]);
    }
    for (size_t i = 0; i < count; i++) {
        pthread_join(pairs[i].sender, NULL);
        pthread_join(pairs[i].receiver, NULL);
        bytes += pairs[i].received;
    }
    printf("%g\n", (double)bytes / (double)(fs_now() - start) / 1e3);
    return EXIT_SUCCESS;
}
