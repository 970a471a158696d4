/* libframestat: a client of framestatd.
 *
 * Functions that return int give 0, or a negative errno value that framestat_strerror() explains. A time-out
 * is in milliseconds: 0 doesn't wait, and -1 waits for ever. A connection and its rings belong to one thread
 * at a time. The library prints nothing and raises no signal. */
#ifndef FRAMESTAT_H
#define FRAMESTAT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* No struct is public, so a program runs with any later library of the same soname. */
typedef struct framestat_client framestat_client;
typedef struct framestat_layout framestat_layout;
typedef struct framestat_ring framestat_ring;

/* What went wrong, with the remedy where there is one. */
const char *framestat_strerror(int error);

/* Connections */

/* $FRAMESTAT_SOCKET, or else the service's socket. */
const char *framestat_default_socket(void);

/* A NULL `path` means framestat_default_socket(). */
int framestat_connect(framestat_client **client, const char *path);

/* The same, but it fails with -EAGAIN instead of waiting for a daemon that has stopped accepting. */
int framestat_try_connect(framestat_client **client, const char *path);

/* Destroys the connection's rings too. NULL is allowed. */
void framestat_close(framestat_client *client);

/* How long a command or a send may go without progress; -1 at first. When that time passes, the call fails
 * with -ETIMEDOUT and the connection is lost. */
void framestat_set_timeout(framestat_client *client, int timeout_ms);

/* For the caller's event loop: wait until it is readable, and never read, write or close it. Any call may
 * take replies off the socket, so receive until -EAGAIN before each wait. */
int framestat_fd(const framestat_client *client);

/* Commands. Each waits for its answer, and keeps earlier frames' replies for framestat_receive(). The
 * daemon's refusal is -EREMOTEIO. */

/* Any command of the protocol, such as "fetch" with {"name":"dark"}. `arguments` is a JSON object without
 * "op", or NULL for none. Attaching and detaching have calls of their own. */
int framestat_command(framestat_client *client, const char *op, const char *arguments);

/* `settings` is a JSON object, such as {"threshold":200}. */
int framestat_set(framestat_client *client, const char *settings);

int framestat_status(framestat_client *client);

/* From now on, receive the lines of the streams that match a shell pattern (NULL for all). Send no more. */
int framestat_watch(framestat_client *client, const char *pattern);

/* The JSON that answered the last command, refusals included, or "". It lasts until the next command.
 * Creating and destroying a ring are commands. */
const char *framestat_answer(const framestat_client *client);

/* Frames. While a call waits, it stores the replies that arrive, so sending ahead can't deadlock. With over
 * 256 MiB of them unread, a new frame is refused with -ENOBUFS. `id` is NULL, or text for the reply to carry.
 */

/* Describes frames, for any number of connections. `stride` is 0 for tight rows, and `width` and `height`
 * may be 0 for "jpeg". The daemon checks the values with each frame. */
int framestat_layout_create(framestat_layout **layout, const char *format, unsigned width, unsigned height,
                            size_t stride);
void framestat_layout_destroy(framestat_layout *layout);

/* Replaces an integer format's own full scale; 0 restores it. */
int framestat_layout_set_full_scale(framestat_layout *layout, uint64_t full_scale);

/* Where each of the format's planes starts, from the frame's first byte, and the bytes from one of its rows
 * to the next. Either list may be NULL, for the usual values. `strides` replaces the layout's `stride`. */
int framestat_layout_set_planes(framestat_layout *layout, size_t planes, const size_t *offsets,
                                const size_t *strides);

/* With "bslz4", each frame is one bitshuffle-LZ4 chunk, its 12-byte header included, and the size that is
 * sent or submitted is the chunk's. The layout describes the pixels inside. NULL means none. */
int framestat_layout_set_compression(framestat_layout *layout, const char *compression);

/* Sets any header field to a JSON value, such as "bayer" to "\"rggb\"", or removes it if `json` is NULL.
 * "op", "size", "id", "frames", "buffer", "offset" and "arrays" are the library's, and give -EINVAL. Change a
 * layout only while no other thread uses it. */
int framestat_layout_set_field(framestat_layout *layout, const char *name, const char *json);

/* These give a field to the next frame that is sent or submitted, and to no other; a call that refuses the
 * frame leaves them in place. They are the camera's frame counter, its time, and any field as above, which
 * overrides the layout's. */
int framestat_next_number(framestat_client *client, uint64_t number);
int framestat_next_captured(framestat_client *client, int64_t microseconds);
int framestat_next_field(framestat_client *client, const char *name, const char *json);

/* Sends a copy of a frame. */
int framestat_send(framestat_client *client, const framestat_layout *layout, const void *pixels, size_t size,
                   const char *id);

/* Sends bytes as they are: any part of a Netpbm, Y4M or MJPEG stream. The library can't count such frames, so
 * rings fail with -EBUSY from then until the next command. */
int framestat_write(framestat_client *client, const void *bytes, size_t size);

/* Sends the frames that FRAMESTAT_MORE held back. So does every call that sends, receives or waits. */
int framestat_flush(framestat_client *client);

/* Ends the input. The daemon answers what is left, and closes. */
int framestat_finish(framestat_client *client);

/* Replies */

/* Gives the next line of JSON, with a NUL in place of its newline. It lasts until the next receive. `length`
 * may be NULL. Fails with -EAGAIN after the time-out, -EINTR after a signal, and -EPIPE once the daemon has
 * closed the connection and all its lines have been received. */
int framestat_receive(framestat_client *client, const char **reply, size_t *length, int timeout_ms);

/* How many replies the library holds already. */
size_t framestat_unread(const framestat_client *client);

/* Has the long results of later frames, sent or submitted, written to shared memory instead of as text, if a
 * frame's fit in `size` bytes. While the replies of `frames` frames are still to be received, another is
 * refused with -ENOBUFS; after framestat_write(), with -EBUSY as in a ring. A `size` of 0 goes back to text.
 * This is a command. It frees the memory of an earlier call, and so fails with -EBUSY until every reply has
 * been received. */
int framestat_use_arrays(framestat_client *client, size_t size, size_t frames);

/* That memory, or NULL. A reply's {"offset","shape","dtype"} is an array in it, which lasts as long as the
 * line does. */
const void *framestat_arrays(const framestat_client *client);

/* Rings: frames in memory that the daemon shares, with no copy */

/* Slots are page-aligned and start as zeros. The ring keeps a copy of `layout`. */
int framestat_ring_create(framestat_ring **ring, framestat_client *client, const framestat_layout *layout,
                          size_t slot_size, size_t slots);

/* Waits for the ring's frames to be answered. NULL is allowed. */
void framestat_ring_destroy(framestat_ring *ring);

/* Takes a free slot, whose bytes are as they were left. A slot is free once its reply has arrived. Fails with
 * -EAGAIN or -EINTR as a receive does, and with -EDEADLK if the caller holds every slot. */
int framestat_ring_acquire(framestat_ring *ring, void **slot, int timeout_ms);

/* More frames follow at once: hold this one back, so that they leave in one write. */
#define FRAMESTAT_MORE 1U

/* Hands over a slot whose first `size` bytes are a frame. After -EINVAL, -ENOBUFS, -EBUSY or -ENOMEM the
 * caller still holds it. */
int framestat_ring_submit(framestat_ring *ring, void *slot, size_t size, const char *id, unsigned flags);

/* Gives a slot back unmeasured. */
int framestat_ring_release(framestat_ring *ring, void *slot);

/* Your own shared memory, for frames that outlive a connection or differ in size and layout */

/* `memfd` must be sealed with F_SEAL_SHRINK, and stays yours. Both are commands. */
int framestat_attach(framestat_client *client, int memfd, unsigned *buffer);
int framestat_detach(framestat_client *client, unsigned buffer);

/* Sends the frame that lies at `offset` in that buffer. Leave its bytes alone until its reply has arrived. */
int framestat_submit(framestat_client *client, const framestat_layout *layout, unsigned buffer, size_t offset,
                     size_t size, const char *id, unsigned flags);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
