/* Rings of frames in a memfd that the daemon has attached. */
#include "client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HELD UINT64_MAX
#define MOST_HELD_BACK 16384 /* bytes of headers */

struct framestat_ring {
    framestat_client *client;
    framestat_layout layout;
    unsigned buffer;
    char *memory;
    size_t slot_size, spacing, slots;
    uint64_t *free_at; /* for each slot, the client's `answered` that frees it, or HELD */
    size_t *queue;     /* the slots that aren't held, the first to be free at `head` */
    size_t head, queued;
};

void fs_ring_free(framestat_ring *ring)
{
    ring->client->rings[ring->buffer] = NULL;
    if (ring->memory)
        munmap(ring->memory, ring->spacing * ring->slots);
    fs_fields_destroy(&ring->layout.fields);
    free(ring->free_at);
    free(ring->queue);
    free(ring);
}

static int map_and_attach(framestat_ring *ring, int memfd)
{
    size_t bytes = ring->spacing * ring->slots;
    if (ftruncate(memfd, (off_t)bytes) < 0 || fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0)
        return -errno;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
    if (memory == MAP_FAILED)
        return -errno;
    ring->memory = memory;

    /* The descriptor must travel with the first byte of its own line. */
    int error = framestat_flush(ring->client);
    if (error)
        return error;
    fs_outbox_number(&ring->client->outbox, "{\"op\":\"attach\",\"buffer\":", ring->buffer);
    fs_outbox_text(&ring->client->outbox, "}");
    return fs_command(ring->client, memfd);
}

static int equip(framestat_ring *ring, const framestat_layout *layout)
{
    ring->free_at = calloc(ring->slots, sizeof *ring->free_at);
    ring->queue = calloc(ring->slots, sizeof *ring->queue);
    if (!ring->free_at || !ring->queue || fs_fields_copy(&ring->layout.fields, &layout->fields))
        return -ENOMEM;
    for (; ring->queued < ring->slots; ring->queued++)
        ring->queue[ring->queued] = ring->queued;

    int memfd = fs_above_standard(memfd_create("framestat-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (memfd < 0)
        return -errno;
    int error = map_and_attach(ring, memfd);
    close(memfd);
    return error;
}

int framestat_ring_create(framestat_ring **ring, framestat_client *client, const framestat_layout *layout,
                          size_t slot_size, size_t slots)
{
    *ring = NULL;
    size_t page = sysconf(_SC_PAGESIZE);
    size_t spacing = (slot_size + page - 1) / page * page;
    if (!spacing || !slots || slots > PTRDIFF_MAX / spacing)
        return -EINVAL;
    unsigned buffer = 0;
    while (client->rings[buffer])
        if (++buffer == FS_RINGS)
            return -ENOSPC;

    framestat_ring *made = malloc(sizeof *made);
    if (!made)
        return -ENOMEM;
    *made = (framestat_ring){
        .client = client, .buffer = buffer, .slot_size = slot_size, .spacing = spacing, .slots = slots};
    int error = equip(made, layout);
    if (error)
        fs_ring_free(made);
    else
        *ring = client->rings[buffer] = made;
    return error;
}

void framestat_ring_destroy(framestat_ring *ring)
{
    if (!ring)
        return;
    /* A connection that can't send detaches everything when it closes. */
    if (!ring->client->send_error) {
        fs_outbox_number(&ring->client->outbox, "{\"op\":\"detach\",\"buffer\":", ring->buffer);
        fs_outbox_text(&ring->client->outbox, "}");
        fs_command(ring->client, -1);
    }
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
    ring->head = (ring->head + 1) % ring->slots;
    ring->queued--;
    *slot = ring->memory + index * ring->spacing;
    return 0;
}

static bool find_held(const framestat_ring *ring, const void *slot, size_t *index)
{
    uintptr_t offset = (uintptr_t)slot - (uintptr_t)ring->memory;
    *index = offset / ring->spacing;
    return offset % ring->spacing == 0 && *index < ring->slots && ring->free_at[*index] == HELD;
}

int framestat_ring_submit(framestat_ring *ring, void *slot, size_t size, const char *id, unsigned flags)
{
    framestat_client *client = ring->client;
    size_t index;
    if (!find_held(ring, slot, &index) || size > ring->slot_size || flags & ~FRAMESTAT_MORE)
        return -EINVAL;
    int error = client->uncounted ? -EBUSY : fs_admit(client);
    if (error)
        return error;

    fs_begin_frame(client, &ring->layout, size, id);
    fs_outbox_number(&client->outbox, ",\"buffer\":", ring->buffer);
    fs_outbox_number(&client->outbox, ",\"offset\":", index * ring->spacing);
    error = fs_end_frame(client);
    if (error)
        return error;
    ring->free_at[index] = client->sent;
    ring->queue[(ring->head + ring->queued++) % ring->slots] = index;
    return flags & FRAMESTAT_MORE && client->outbox.length < MOST_HELD_BACK ? 0 : framestat_flush(client);
}

int framestat_ring_release(framestat_ring *ring, void *slot)
{
    size_t index;
    if (!find_held(ring, slot, &index))
        return -EINVAL;
    ring->free_at[index] = 0;
    ring->head = (ring->head + ring->slots - 1) % ring->slots;
    ring->queue[ring->head] = index;
    ring->queued++;
    return 0;
}
