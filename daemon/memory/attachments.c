#include "daemon/memory/attachments.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define MAPPER_THREADS 2

static void pin_or_unmap(struct fs_mapper *mapper, struct fs_attachment *buffer)
{
    struct fs_engine *engine = mapper->engine;
    if (!buffer->detached) {
        buffer->pinned = engine->pin && buffer->writable && engine->pin(engine, buffer->memory, buffer->size);
        return;
    }
    if (buffer->pinned)
        engine->unpin(engine, buffer->memory);
    munmap(buffer->memory, buffer->size);
    free(buffer);
}

static void run_tasks(void *mapper, unsigned thread, struct fs_task **batch, size_t count)
{
    (void)thread;
    for (size_t i = 0; i < count; i++) {
        struct fs_attachment *buffer = FS_CONTAINER(batch[i], struct fs_attachment, task);
        struct fs_attachments *waiting = buffer->waiting;
        pin_or_unmap(mapper, buffer);
        if (waiting)
            fs_wakeup_queue_signal(fs_wakeup_post_flag(waiting->wakeup, &waiting->done));
    }
}

bool fs_mapper_init(struct fs_mapper *mapper, struct fs_engine *engine)
{
    mapper->engine = engine;
    fs_task_queue_init(&mapper->queue);
    mapper->threads = fs_thread_pool_create(&(struct fs_thread_pool_options){.name = "fs-mapper",
                                                                             .threads = MAPPER_THREADS,
                                                                             .engine = engine,
                                                                             .context = mapper,
                                                                             .process = run_tasks});
    return mapper->threads;
}

void fs_mapper_destroy(struct fs_mapper *mapper)
{
    fs_thread_pool_destroy(mapper->threads);
}

static void start_task(struct fs_attachments *attachments, struct fs_attachment *buffer, bool wait)
{
    attachments->done = false;
    buffer->waiting = wait ? attachments : NULL;
    buffer->task.work = buffer->size;
    fs_thread_pool_push_one(attachments->mapper->threads, &attachments->mapper->queue, &buffer->task);
}

/* A file that can shrink, or one of huge pages, could fault when it is read. */
static bool check_memfd(int fd, struct stat *file, struct fs_error *error)
{
    struct statfs system;
    int seals = fcntl(fd, F_GET_SEALS);
    /* Only for a file that has seals: these calls could wait for a slow file system. */
    if (seals >= 0 && (fstatfs(fd, &system) != 0 || fstat(fd, file) != 0))
        return fs_fail(error, FS_INTERNAL, "cannot examine the memfd: %m");
    if (seals < 0 || system.f_type != TMPFS_MAGIC)
        return fs_fail(error, FS_BAD_REQUEST,
                       "the descriptor must be a memfd, without huge pages, sealed with F_SEAL_SHRINK");
    if (!(seals & F_SEAL_SHRINK))
        return fs_fail(
            error, FS_BAD_REQUEST,
            "the memfd must carry F_SEAL_SHRINK: create it with MFD_ALLOW_SEALING, then add the seal");
    return file->st_size || fs_fail(error, FS_BAD_REQUEST, "the memfd is empty: give it its size first");
}

static bool reserve(struct fs_attachments *attachments, uint64_t size, struct fs_error *error)
{
    struct fs_mapper *mapper = attachments->mapper;
    if (attachments->bytes + size > attachments->limit)
        return fs_fail(error, FS_TOO_LARGE,
                       "%" PRIu64 " more bytes would take this connection's buffers past %" PRIu64
                       " (attached_bytes)",
                       size, attachments->limit);
    if (atomic_fetch_add(&mapper->bytes, size) + size <= mapper->limit)
        return true;
    mapper->bytes -= size;
    return fs_fail(error, FS_TOO_LARGE,
                   "%" PRIu64 " more bytes would take all attached buffers past %" PRIu64
                   " (attached_total_bytes)",
                   size, (uint64_t)mapper->limit);
}

static struct fs_attachment *map_buffer(int fd, uint64_t size, struct fs_error *error)
{
    struct fs_attachment *buffer = calloc(1, sizeof *buffer);
    if (buffer) {
        buffer->size = size;
        buffer->memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        buffer->writable = buffer->memory != MAP_FAILED;
        if (!buffer->writable && errno != ENOMEM)
            buffer->memory = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
        /* Before Linux 6.7, a file sealed against writing can only be mapped privately. */
        if (buffer->memory == MAP_FAILED && errno == EPERM)
            buffer->memory = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (buffer->memory != MAP_FAILED)
            return buffer;
    }
    fs_fail(error, errno == ENOMEM ? FS_INTERNAL : FS_BAD_REQUEST, "cannot map the memfd: %m");
    free(buffer);
    return NULL;
}

bool fs_attachments_attach(struct fs_attachments *attachments, int number, int fd, struct fs_error *error)
{
    struct stat file = {0};
    if (attachments->attached[number])
        return fs_fail(error, FS_BAD_REQUEST, "buffer %d is already attached: detach it first", number);
    if (!check_memfd(fd, &file, error) || !reserve(attachments, file.st_size, error))
        return false;
    struct fs_attachment *buffer = map_buffer(fd, file.st_size, error);
    if (!buffer) {
        attachments->mapper->bytes -= file.st_size;
        return false;
    }
    buffer->number = number;
    buffer->inode = file.st_ino;
    buffer->unwritten = FS_MAX(file.st_size - file.st_blocks * S_BLKSIZE, 0);
    attachments->attached[number] = buffer;
    attachments->bytes += buffer->size;
    start_task(attachments, buffer, true);
    return true;
}

static void release(struct fs_attachments *attachments, struct fs_attachment *buffer, bool wait)
{
    uint64_t size = buffer->size;
    attachments->attached[buffer->number] = NULL;
    attachments->bytes -= size;
    buffer->detached = true;
    start_task(attachments, buffer, wait);
    /* The room is free at once: an `attach` that takes it is answered after this task has begun. */
    attachments->mapper->bytes -= size;
}

struct fs_attachment *fs_attachments_find(const struct fs_attachments *attachments, int number,
                                          struct fs_error *error)
{
    struct fs_attachment *buffer = attachments->attached[number];
    if (!buffer)
        fs_fail(error, FS_BAD_REQUEST, "buffer %d is not attached", number);
    return buffer;
}

bool fs_attachments_detach(struct fs_attachments *attachments, int number, struct fs_error *error)
{
    struct fs_attachment *buffer = fs_attachments_find(attachments, number, error);
    if (buffer)
        release(attachments, buffer, true);
    return buffer;
}

void fs_attachments_detach_all(struct fs_attachments *attachments)
{
    for (int number = 0; number < FS_MAX_BUFFERS; number++)
        if (attachments->attached[number])
            release(attachments, attachments->attached[number], false);
}

const struct fs_attachment *fs_attachments_find_frames(const struct fs_attachments *attachments,
                                                       const struct fs_header *header, struct fs_error *error)
{
    const struct fs_attachment *buffer = fs_attachments_find(attachments, header->place.buffer, error);
    uint64_t offset = header->place.offset;
    if (!buffer || (offset <= buffer->size && header->frames <= (buffer->size - offset) / header->size))
        return buffer;
    fs_fail(error, FS_BAD_REQUEST,
            "%" PRIu64 " frame(s) of %" PRIu64 " bytes at \"offset\" %" PRIu64
            " do not fit in buffer %d, of %" PRIu64 " bytes",
            header->frames, header->size, offset, buffer->number, buffer->size);
    return NULL;
}
