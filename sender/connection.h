/* One connection of a sender: what the daemon has been told on it. It belongs to the sender's thread. Calls
 * wait for the daemon, and return 0 or libframestat's error. */
#pragma once

#include <cJSON.h>
#include <framestat.h>

#include "sender/frame.h"
#include "sender/slots.h"

#define FS_CONNECTION_BUFFERS 64

struct fs_sender_connection {
    framestat_client *client;
    struct fs_slots *slots;
    cJSON *settings; /* in force */
    struct fs_sender_layout layout;
    framestat_layout *described; /* the same, or NULL */
    struct fs_sender_attachment {
        uint64_t arena;
        unsigned buffer;
        bool refused; /* its frames go through the socket */
    } attachments[FS_CONNECTION_BUFFERS];
    size_t attachment_count;
};

/* Only this one doesn't wait. */
int fs_sender_connection_open(struct fs_sender_connection *connection, const char *path,
                              struct fs_slots *slots);
void fs_sender_connection_close(struct fs_sender_connection *connection);

/* Takes `settings`. */
int fs_sender_connection_set(struct fs_sender_connection *connection, cJSON *settings);

/* The frame may be held back until the next receive. */
int fs_sender_connection_send(struct fs_sender_connection *connection, const struct fs_sender_frame *frame);

bool fs_sender_layouts_equal(const struct fs_sender_layout *a, const struct fs_sender_layout *b);

/* Detaches the arenas that have been freed. */
int fs_sender_connection_trim(struct fs_sender_connection *connection);
