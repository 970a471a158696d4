#include "client/command/frames/source.h"

#include "client/command/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 256 << 10 };

static _Noreturn void fail(const struct fs_source *source, const char *problem)
{
    fs_die(FS_EXIT_FAILED, "%s%s%s", source->name ? source->name : "", source->name ? ": " : "", problem);
}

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
            fail(source, strerror(errno));
        if (got < 0)
            poll(&(struct pollfd){source->fd, POLLIN, 0}, 1, -1);
    }
    return fs_source_waiting(source);
}

static _Noreturn void fail_inside_frame(const struct fs_source *source, size_t there, size_t bytes)
{
    fail(source, fs_print_text("it ends inside a frame: %zu of %zu bytes are there", there, bytes));
}

const uint8_t *fs_source_take_whole(struct fs_source *source, size_t bytes)
{
    size_t waiting = fs_source_fill(source, bytes);
    if (waiting < bytes)
        fail_inside_frame(source, waiting, bytes);
    return fs_source_take(source, bytes);
}

void fs_source_copy_whole(struct fs_source *source, uint8_t *to, size_t bytes)
{
    for (size_t copied = 0, step; copied < bytes; copied += step) {
        size_t waiting = fs_source_fill(source, 1);
        if (!waiting)
            fail_inside_frame(source, copied, bytes);
        step = FS_MIN(waiting, bytes - copied);
        memcpy(to + copied, fs_source_take(source, step), step);
    }
}

static uint64_t copy_to_temporary(struct fs_source *source)
{
    const char *folder = getenv("TMPDIR");
    char *path = fs_print_text("%s/framestat-XXXXXX", folder && *folder ? folder : "/tmp");
    int copy = mkostemp(path, O_CLOEXEC);
    bool failed = copy < 0 || unlink(path) < 0;
    off_t size = 0;
    for (size_t waiting; !failed && (waiting = fs_source_fill(source, 1));) {
        ssize_t written = pwrite(copy, fs_source_peek(source), waiting, size);
        failed = written < 0;
        fs_source_take(source, FS_MAX(written, 0));
        size += written;
    }
    if (failed)
        fail(source,
             fs_print_text("cannot keep what the pipe gives in %s: %s; set TMPDIR", path, strerror(errno)));
    free(path);
    source->fd = copy;
    source->offset = 0;
    return size;
}

uint64_t fs_source_make_seekable(struct fs_source *source)
{
    struct stat status;
    uint64_t size;
    if (fstat(source->fd, &status) == 0 && S_ISREG(status.st_mode)) {
        source->offset -= fs_source_waiting(source);
        size = FS_MAX((uint64_t)status.st_size, source->offset) - source->offset;
    } else {
        size = copy_to_temporary(source);
    }
    source->start = source->end = 0;
    source->seekable = true;
    return size;
}

struct fs_mapping fs_source_map(struct fs_source *source, size_t zeros)
{
    size_t size = fs_source_make_seekable(source), lead = source->offset % sysconf(_SC_PAGESIZE);
    size_t page_bytes = lead + size + zeros + 1;
    uint8_t *pages = mmap(NULL, page_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || (size && mmap(pages, lead + size, PROT_READ, MAP_PRIVATE | MAP_FIXED,
                                             source->fd, (off_t)(source->offset - lead)) == MAP_FAILED))
        fail(source, strerror(errno));
    return (struct fs_mapping){pages + lead, size, pages, page_bytes};
}

void fs_mapping_forget(const struct fs_mapping *mapping)
{
    madvise(mapping->pages, mapping->page_bytes, MADV_DONTNEED);
}

void fs_mapping_close(const struct fs_mapping *mapping)
{
    munmap(mapping->pages, mapping->page_bytes);
}
