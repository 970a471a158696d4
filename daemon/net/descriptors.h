/* Descriptors that came with a connection's bytes and wait for their `attach`. The kernel doesn't say which
 * byte of a read one came with, so each is kept with that read's span of the input. */
#pragma once

#include "protocol/message.h"

#include <sys/socket.h>

#define FS_DESCRIPTOR_LOST (-2) /* one was sent, but this process may open no more */

struct fs_descriptors {
    unsigned count;
    struct fs_descriptor {
        int fd;
        uint64_t start, end;
    } queue[FS_MAX_BUFFERS];
};

union fs_descriptor_room {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(FS_MAX_BUFFERS * sizeof(int))];
};

/* Takes those of a message that was just received. */
void fs_descriptors_add(struct fs_descriptors *descriptors, struct msghdr *message, uint64_t start,
                        uint64_t end);

/* The one that came with this byte, now the caller's; else -1 or FS_DESCRIPTOR_LOST. */
int fs_descriptors_claim(struct fs_descriptors *descriptors, uint64_t position);

/* Closes all that did not come with this byte. */
void fs_descriptors_keep_only(struct fs_descriptors *descriptors, uint64_t position);
