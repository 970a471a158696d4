/* Rings of frames in shared memory. */
#include "client.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define HELD UINT64_MAX

struct framestat_ring {
    framestat_client *client;
    framestat_layout layout;
    struct fs_buffer buffer; /* its parts are the slots */
    size_t slot_size;
    uint64_t *free_at; /* for each slot, the client's `answered` that frees it, or HELD */
    size_t *queue;     /* the slots that aren't held, the first to be free at `head` */
    size_t head, queued;
};

void fs_ring_free(framestat_ring *ring)
{
    fs_buffer_unmap(&ring->buffer);
    fs_fields_destroy(&ring->layout.fields);
    free(ring->free_at);
    free(ring->queue);
    free(ring);
}

static int equip(framestat_ring *ring, const framestat_layout *layout)
{
    size_t slots = ring->buffer.parts;
    ring->free_at = calloc(slots, sizeof *ring->free_at);
    ring->queue = calloc(slots, sizeof *ring->queue);
    if (!ring->free_at || !ring->queue || fs_fields_copy(&ring->layout.fields, &layout->fields))
        return -ENOMEM;
    for (; ring->queued < slots; ring->queued++)
        ring->queue[ring->queued] = ring->queued;
    return 0;
}

int framestat_ring_create(framestat_ring **ring, framestat_client *client, const framestat_layout *layout,
                          size_t slot_size, size_t slots)
{
    *ring = NULL;
    struct fs_buffer buffer;
    int error = fs_buffer_attach(&buffer, client, slot_size, sysconf(_SC_PAGESIZE), slots);
    if (error)
        return error;
    framestat_ring *made = malloc(sizeof *made);
    if (!made) {
        fs_buffer_detach(&buffer, client);
        return -ENOMEM;
    }
    *made = (framestat_ring){.client = client, .buffer = buffer, .slot_size = slot_size};
    error = equip(made, layout);
    if (error)
        framestat_ring_destroy(made);
    else
        *ring = client->rings[buffer.number] = made;
    return error;
}

void framestat_ring_destroy(framestat_ring *ring)
{
    if (!ring)
        return;
    ring->client->rings[ring->buffer.number] = NULL;
    fs_buffer_detach(&ring->buffer, ring->client);
    fs_ring_free(ring);
}

int framestat_ring_acquire(framestat_ring *ring, void **slot, int timeout_ms)
{
    framestat_client *client = ring->client;
    if (client->uncounted)
        return -EBUSY;
    if (!ring->queued)
        return -EDEADLK;
    size_t index = ring->queue[ring->head];
    if (client->answered < ring->free_at[index]) {
        int error = framestat_flush(client);
        if (!error)
            error = fs_await(client, ring->free_at[index], timeout_ms);
        if (error)
            return error;
    }
    ring->free_at[index] = HELD;
    ring->head = (ring->head + 1) % ring->buffer.parts;
    ring->queued--;
    *slot = ring->buffer.memory + index * ring->buffer.spacing;
    return 0;
}

static bool find_held(const framestat_ring *ring, const void *slot, size_t *index)
{
    uintptr_t offset = (uintptr_t)slot - (uintptr_t)ring->buffer.memory;
    *index = offset / ring->buffer.spacing;
    return offset % ring->buffer.spacing == 0 && *index < ring->buffer.parts && ring->free_at[*index] == HELD;
}

int framestat_ring_submit(framestat_ring *ring, void *slot, size_t size, const char *id, unsigned flags)
{
    framestat_client *client = ring->client;
    size_t index;
    if (!find_held(ring, slot, &index) || size > ring->slot_size || flags & ~FRAMESTAT_MORE)
        return -EINVAL;
    if (client->uncounted)
        return -EBUSY;
    int error = fs_write_shared_frame(client, &ring->layout, ring->buffer.number,
                                      index * ring->buffer.spacing, size, id);
    if (error)
        return error;
    ring->free_at[index] = client->sent;
    ring->queue[(ring->head + ring->queued++) % ring->buffer.parts] = index;
    return fs_flush_unless_more(client, flags);
}

int framestat_ring_release(framestat_ring *ring, void *slot)
{
    size_t index;
    if (!find_held(ring, slot, &index))
        return -EINVAL;
    ring->free_at[index] = 0;
    ring->head = (ring->head + ring->buffer.parts - 1) % ring->buffer.parts;
    ring->queue[ring->head] = index;
    ring->queued++;
    return 0;
}
