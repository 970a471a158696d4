/* For test_library.py: records two frames with header fields, one by copy and one through a ring, and prints
 * their replies and the reference. */
#include <framestat.h>

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    static const int32_t pixels[] = {-7, 40, 60, 99};
    framestat_client *client;
    framestat_layout *layout;
    framestat_ring *ring;
    void *slot;
    if (argc != 2 || framestat_connect(&client, argv[1]) ||
        framestat_layout_create(&layout, "gray32s", 2, 2, 0) ||
        framestat_layout_set_full_scale(layout, 100) ||
        framestat_ring_create(&ring, client, layout, sizeof pixels, 1) ||
        framestat_command(client, "record", "{\"name\":\"twice\",\"frames\":2,\"keep\":\"sum\"}"))
        return 1;

    if (framestat_next_number(client, 5) || framestat_next_captured(client, 1798193980000001) ||
        framestat_send(client, layout, pixels, sizeof pixels, NULL) ||
        framestat_ring_acquire(ring, &slot, -1))
        return 2;
    memcpy(slot, pixels, sizeof pixels);
    if (framestat_next_number(client, 9) || framestat_next_captured(client, 250) ||
        framestat_ring_submit(ring, slot, sizeof pixels, NULL, 0) ||
        framestat_command(client, "fetch", "{\"name\":\"twice\"}"))
        return 3;

    for (const char *reply; framestat_receive(client, &reply, NULL, 0) == 0;)
        puts(reply);
    puts(framestat_answer(client));
    framestat_layout_destroy(layout);
    framestat_close(client);
    return 0;
}
