#include "daemon/net/descriptors.h"

#include <string.h>
#include <unistd.h>

static void add(struct fs_descriptors *descriptors, struct fs_descriptor descriptor)
{
    if (descriptors->count < FS_COUNT(descriptors->queue))
        descriptors->queue[descriptors->count++] = descriptor;
    else if (descriptor.fd >= 0)
        close(descriptor.fd);
}

void fs_descriptors_add(struct fs_descriptors *descriptors, struct msghdr *message, uint64_t start,
                        uint64_t end)
{
    for (struct cmsghdr *header = CMSG_FIRSTHDR(message); header; header = CMSG_NXTHDR(message, header)) {
        if (header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
            struct fs_descriptor descriptor = {.start = start, .end = end};
            memcpy(&descriptor.fd, CMSG_DATA(header) + at, sizeof(int));
            add(descriptors, descriptor);
        }
    }
    if (message->msg_flags & MSG_CTRUNC)
        add(descriptors, (struct fs_descriptor){FS_DESCRIPTOR_LOST, start, end});
}

static bool came_with(const struct fs_descriptor *descriptor, uint64_t position)
{
    return descriptor->start <= position && position < descriptor->end;
}

int fs_descriptors_claim(struct fs_descriptors *descriptors, uint64_t position)
{
    for (unsigned i = 0; i < descriptors->count; i++) {
        struct fs_descriptor *descriptor = &descriptors->queue[i];
        if (came_with(descriptor, position)) {
            int fd = descriptor->fd;
            memmove(descriptor, descriptor + 1, (--descriptors->count - i) * sizeof *descriptor);
            return fd;
        }
    }
    return -1;
}

void fs_descriptors_keep_only(struct fs_descriptors *descriptors, uint64_t position)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < descriptors->count; i++) {
        if (came_with(&descriptors->queue[i], position))
            descriptors->queue[kept++] = descriptors->queue[i];
        else if (descriptors->queue[i].fd >= 0)
            close(descriptors->queue[i].fd);
    }
    descriptors->count = kept;
}
