/* A capture loop: frames go into shared memory, and a line of JSON comes out for each.
 *
 *     cc capture.c $(pkg-config --cflags --libs framestat) -o capture && ./capture [SOCKET]
 */
#include <framestat.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 720, HEIGHT = 540, SIZE = WIDTH * HEIGHT, SLOTS = 8, FRAMES = 100 };

/* Your camera goes here. This one fades in. */
static void capture(void *pixels, int number)
{
    memset(pixels, 2 * number, SIZE);
}

static int print_replies(framestat_client *client, int *printed, int timeout_ms)
{
    while (*printed < FRAMES) {
        const char *reply;
        int error = framestat_receive(client, &reply, NULL, timeout_ms);
        if (error)
            return error == -EAGAIN ? 0 : error;
        puts(reply);
        ++*printed;
    }
    return 0;
}

static int run(framestat_client *client, framestat_ring *ring)
{
    int printed = 0;
    for (int number = 0; number < FRAMES; number++) {
        void *slot;
        int error = framestat_ring_acquire(ring, &slot, -1);
        if (error)
            return error;
        capture(slot, number);
        error = framestat_ring_submit(ring, slot, SIZE, NULL, 0);
        if (!error)
            error = print_replies(client, &printed, 0);
        if (error)
            return error;
    }
    return print_replies(client, &printed, -1);
}

int main(int argc, char **argv)
{
    framestat_client *client = NULL;
    framestat_layout *layout = NULL;
    framestat_ring *ring = NULL;

    int error = framestat_connect(&client, argc > 1 ? argv[1] : NULL);
    if (!error)
        error = framestat_set(client, "{\"stats\": [\"count\", \"mean\"], \"threshold\": 100}");
    if (!error)
        error = framestat_layout_create(&layout, "gray8", WIDTH, HEIGHT, 0);
    if (!error)
        error = framestat_ring_create(&ring, client, layout, SIZE, SLOTS);
    if (!error)
        error = run(client, ring);
    if (error)
        fprintf(stderr, "%s %s\n", framestat_strerror(error),
                error == -EREMOTEIO ? framestat_answer(client) : "");

    framestat_layout_destroy(layout);
    framestat_close(client);
    return error ? 1 : 0;
}
