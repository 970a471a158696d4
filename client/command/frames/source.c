#include "client/command/frames/source.h"

#include "client/command/command.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 256 << 10 };

void fs_source_init(struct fs_source *source, const char *name, int fd)
{
    off_t offset = lseek(fd, 0, SEEK_CUR);
    *source = (struct fs_source){.name = name,
                                 .fd = fd,
                                 .seekable = offset >= 0,
                                 .offset = FS_MAX(offset, 0),
                                 .buffer = fs_need(malloc(FIRST_CAPACITY)),
                                 .capacity = FIRST_CAPACITY};
}

void fs_source_destroy(struct fs_source *source)
{
    free(source->buffer);
}

/* It grows as bytes come, and not by what a header claims. */
static void make_room(struct fs_source *source)
{
    if (source->start) {
        memmove(source->buffer, fs_source_peek(source), source->end - source->start);
        source->end -= source->start;
        source->start = 0;
    } else if (source->end == source->capacity) {
        source->capacity *= 2;
        source->buffer = fs_need(realloc(source->buffer, source->capacity));
    }
}

ssize_t fs_source_read(struct fs_source *source)
{
    make_room(source);
    uint8_t *room = source->buffer + source->end;
    size_t most = source->capacity - source->end;
    ssize_t got = source->seekable ? pread(source->fd, room, most, (off_t)source->offset)
                                   : read(source->fd, room, most);
    source->end += FS_MAX(got, 0);
    source->offset += FS_MAX(got, 0);
    return got;
}

size_t fs_source_fill(struct fs_source *source, size_t least)
{
    for (ssize_t got; fs_source_waiting(source) < least && (got = fs_source_read(source));) {
        if (got < 0 && errno != EAGAIN)
            fs_die(FS_EXIT_FAILED, "%s: %s", source->name, strerror(errno));
        if (got < 0)
            poll(&(struct pollfd){source->fd, POLLIN, 0}, 1, -1);
    }
    return fs_source_waiting(source);
}

const uint8_t *fs_source_take_whole(struct fs_source *source, size_t bytes)
{
    size_t waiting = fs_source_fill(source, bytes);
    if (waiting < bytes)
        fs_die(FS_EXIT_FAILED, "%s: it ends inside a frame: %zu of %zu bytes are there", source->name,
               waiting, bytes);
    return fs_source_take(source, bytes);
}
