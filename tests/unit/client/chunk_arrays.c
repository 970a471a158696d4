/* For test_library.py: measures the 70x48 gray16 chunk on standard input by copy and through a ring, again
 * and again, and prints each reply with the row means that it points to. */
#include <framestat.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 70, HEIGHT = 48, ROUNDS = 4 };

static int print_reply(framestat_client *client)
{
    static const char key[] = "\"row_means\":{\"offset\":";
    const char *reply, *place;
    if (framestat_receive(client, &reply, NULL, -1) || !(place = strstr(reply, key)))
        return 1;
    const double *means = framestat_arrays(client);
    means += strtoull(place + strlen(key), NULL, 10) / sizeof *means;
    printf("[%s", reply);
    for (int row = 0; row < HEIGHT; row++)
        printf(",%.6f", means[row]);
    puts("]");
    return 0;
}

int main(int argc, char **argv)
{
    static char chunk[1 << 16];
    size_t size = fread(chunk, 1, sizeof chunk, stdin);
    framestat_client *client;
    framestat_layout *layout;
    framestat_ring *ring;
    void *slot;
    if (argc != 2 || framestat_connect(&client, argv[1]) || framestat_use_arrays(client, 1000, 2) ||
        framestat_layout_create(&layout, "gray16", WIDTH, HEIGHT, 0) ||
        framestat_layout_set_compression(layout, "bslz4") ||
        framestat_ring_create(&ring, client, layout, sizeof chunk, 1))
        return 1;

    for (int round = 0; round < ROUNDS; round++) {
        if (framestat_send(client, layout, chunk, size, NULL) || framestat_ring_acquire(ring, &slot, -1))
            return 2;
        memcpy(slot, chunk, size);
        if (framestat_ring_submit(ring, slot, size, NULL, 0) || print_reply(client) || print_reply(client))
            return 3;
    }
    framestat_layout_destroy(layout);
    framestat_close(client);
    return 0;
}
