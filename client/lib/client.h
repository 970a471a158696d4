/* What the library's files share. */
#pragma once

#include "fields.h"
#include "framestat.h"
#include "inbox.h"
#include "outbox.h"

#define FS_BUFFERS 64 /* the protocol's buffer numbers */

/* Memory that the daemon has attached, in equal parts. */
struct fs_buffer {
    char *memory; /* NULL if there is none */
    size_t spacing, parts;
    unsigned number;
};

struct framestat_client {
    int fd;
    int timeout_ms;
    int send_error, receive_error; /* once set, they stay */
    struct fs_inbox inbox;
    struct fs_outbox outbox;
    uint64_t sent, answered; /* frames; replies come in order, so these say which slots are free */
    bool uncounted;          /* framestat_write() has sent frames that `sent` lacks */
    struct fs_fields next;   /* of the next frame alone */
    char *answer;
    bool attached[FS_BUFFERS];
    framestat_ring *rings[FS_BUFFERS];
    struct fs_buffer arrays;
};

struct framestat_layout {
    struct fs_fields fields;
};

/* Sends the outbox and then `payload`. A `descriptor` other than -1 goes with the first byte. */
int fs_transmit(framestat_client *client, const void *payload, size_t size, int descriptor);

/* Reads until `answered` reaches `goal`. */
int fs_await(framestat_client *client, uint64_t goal, int timeout_ms);

/* Gives the connection up, because nobody can tell any more which reply belongs to what. */
int fs_abandon(framestat_client *client, int error);

/* Whether more bytes may be sent; and whether a frame with a header may. */
int fs_admit(const framestat_client *client);
int fs_admit_frame(const framestat_client *client);

/* Whether the next frame's range for arrays is free, and the field that names it. */
int fs_arrays_admit(const framestat_client *client);
void fs_arrays_write_field(framestat_client *client);

/* Ends the command that is being built in the outbox, sends it, and waits for its answer. */
int fs_command(framestat_client *client, int descriptor);

/* Starts a frame's line in the outbox, without its closing brace. */
void fs_begin_frame(framestat_client *client, const framestat_layout *layout, size_t size, const char *id);

/* Ends that line and counts the frame, unless memory ran out. */
int fs_end_frame(framestat_client *client);

/* The whole line of a frame in an attached buffer; then its sending, unless `flags` hold it back. */
int fs_write_shared_frame(framestat_client *client, const framestat_layout *layout, unsigned buffer,
                          size_t offset, size_t size, const char *id);
int fs_flush_unless_more(framestat_client *client, unsigned flags);

/* Takes a new descriptor, or -1, and returns one above 2, or -1 with errno set. In a program that has closed
 * standard output, whatever it prints would otherwise go to the daemon or into a ring. */
int fs_above_standard(int fd);

/* Each part holds `size` bytes, and starts at a multiple of `alignment`. This is a command. */
int fs_buffer_attach(struct fs_buffer *buffer, framestat_client *client, size_t size, size_t alignment,
                     size_t parts);

/* Waits for the frames that use it, and frees it. */
void fs_buffer_detach(struct fs_buffer *buffer, framestat_client *client);

/* Whether framestat_attach() gave the caller that number. */
bool fs_buffer_is_callers(const framestat_client *client, unsigned number);

/* For a connection that is closing. */
void fs_buffer_unmap(struct fs_buffer *buffer);

void fs_ring_free(framestat_ring *ring);
