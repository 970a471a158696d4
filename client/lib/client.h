/* What the library's files share. */
#pragma once

#include "fields.h"
#include "framestat.h"
#include "inbox.h"
#include "outbox.h"

#define FS_RINGS 64 /* the protocol's buffer numbers */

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
    framestat_ring *rings[FS_RINGS];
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

/* Whether another frame may be sent. */
int fs_admit(const framestat_client *client);

/* Ends the command that is being built in the outbox, sends it, and waits for its answer. */
int fs_command(framestat_client *client, int descriptor);

/* Starts a frame's line in the outbox, without its closing brace. */
void fs_begin_frame(framestat_client *client, const framestat_layout *layout, size_t size, const char *id);

/* Ends that line and counts the frame, unless memory ran out. */
int fs_end_frame(framestat_client *client);

/* Takes a new descriptor, or -1, and returns one above 2, or -1 with errno set. In a program that has closed
 * standard output, whatever it prints would otherwise go to the daemon or into a ring. */
int fs_above_standard(int fd);

void fs_ring_free(framestat_ring *ring);
