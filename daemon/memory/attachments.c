#include "daemon/memory/attachments.h"

#include "daemon/net/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* A file that can shrink, or one of huge pages, could fault when it is read. */
static bool check_memfd(int fd, uint64_t *size, struct fs_error *error)
{
    struct statfs system;
    struct stat file;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || fstatfs(fd, &system) != 0 || system.f_type != TMPFS_MAGIC || fstat(fd, &file) != 0)
        return fs_fail(error, FS_BAD_REQUEST,
                       "the descriptor must be a memfd, without huge pages, sealed with F_SEAL_SHRINK");
    if (!(seals & F_SEAL_SHRINK))
        return fs_fail(
            error, FS_BAD_REQUEST,
            "the memfd must carry F_SEAL_SHRINK: create it with MFD_ALLOW_SEALING, then add the seal");
    *size = file.st_size;
    return *size || fs_fail(error, FS_BAD_REQUEST, "the memfd is empty: give it its size first");
}

static bool reserve(struct fs_connection *connection, uint64_t size, struct fs_error *error)
{
    struct fs_server *server = connection->server;
    if (connection->buffers.bytes + size > connection->limits.attached_bytes)
        return fs_fail(error, FS_TOO_LARGE,
                       "%" PRIu64 " more bytes would take this connection's buffers past %" PRIu64
                       " (attached_bytes)",
                       size, connection->limits.attached_bytes);
    if (atomic_fetch_add(&server->attached_bytes, size) + size <= server->attached_limit)
        return true;
    server->attached_bytes -= size;
    return fs_fail(error, FS_TOO_LARGE,
                   "%" PRIu64 " more bytes would take all attached buffers past %" PRIu64
                   " (attached_total_bytes)",
                   size, (uint64_t)server->attached_limit);
}

static struct fs_attachment *map_buffer(int fd, uint64_t size, struct fs_error *error)
{
    struct fs_attachment *buffer = calloc(1, sizeof *buffer);
    if (buffer) {
        buffer->size = size;
        buffer->memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        buffer->writable = buffer->memory != MAP_FAILED;
        if (!buffer->writable)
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

static void do_chore(struct fs_server *server, struct fs_attachment *buffer)
{
    struct fs_engine *engine = server->engine;
    if (!buffer->detached) {
        buffer->pinned = engine->pin && buffer->writable && engine->pin(engine, buffer->memory, buffer->size);
        return;
    }
    if (buffer->pinned)
        engine->unpin(engine, buffer->memory);
    munmap(buffer->memory, buffer->size);
    server->attached_bytes -= buffer->size;
    free(buffer);
}

void fs_attachments_do_chores(void *server, unsigned thread, struct fs_task **batch, size_t count)
{
    (void)thread;
    for (size_t i = 0; i < count; i++) {
        struct fs_attachment *buffer = FS_CONTAINER(batch[i], struct fs_attachment, chore);
        struct fs_connection *waiting = buffer->connection;
        do_chore(server, buffer);
        if (waiting)
            fs_wakeup_queue_signal(
                fs_wakeup_post_flag(&waiting->source.wakeup, &waiting->buffers.chore_done));
    }
}

static void start_chore(struct fs_connection *connection, struct fs_attachment *buffer, bool wait)
{
    connection->buffers.busy = wait;
    connection->buffers.busy_number = buffer->number;
    buffer->connection = wait ? connection : NULL;
    buffer->chore.work = buffer->size;
    fs_thread_pool_push_one(connection->server->chores, &connection->server->chore_turn, &buffer->chore);
}

void fs_attachments_resume(struct fs_connection *connection)
{
    struct fs_attachments *buffers = &connection->buffers;
    if (!buffers->chore_done)
        return;
    buffers->chore_done = buffers->busy = false;
    const struct fs_attachment *buffer = buffers->attached[buffers->busy_number];
    char line[128];
    char *at = line + sprintf(line, "{\"type\":\"ok\",\"buffer\":%d", buffers->busy_number);
    if (buffer)
        at += sprintf(at, ",\"size\":%" PRIu64 ",\"pinned\":%s", buffer->size,
                      buffer->pinned ? "true" : "false");
    fs_reply_queue_add_line(connection, line, stpcpy(at, "}\n") - line);
}

bool fs_attachments_attach(struct fs_connection *connection, int number, int fd, struct fs_error *error)
{
    struct fs_attachments *buffers = &connection->buffers;
    uint64_t size = 0;
    if (buffers->attached[number])
        return fs_fail(error, FS_BAD_REQUEST, "buffer %d is already attached: detach it first", number);
    if (!check_memfd(fd, &size, error) || !reserve(connection, size, error))
        return false;
    struct fs_attachment *buffer = map_buffer(fd, size, error);
    if (!buffer) {
        connection->server->attached_bytes -= size;
        return false;
    }
    buffer->number = number;
    buffers->attached[number] = buffer;
    buffers->bytes += size;
    start_chore(connection, buffer, true);
    return true;
}

static void release(struct fs_connection *connection, struct fs_attachment *buffer, bool answer)
{
    connection->buffers.attached[buffer->number] = NULL;
    connection->buffers.bytes -= buffer->size;
    buffer->detached = true;
    start_chore(connection, buffer, answer);
}

static struct fs_attachment *find(const struct fs_connection *connection, int number, enum fs_code code,
                                  struct fs_error *error)
{
    struct fs_attachment *buffer = connection->buffers.attached[number];
    if (!buffer)
        fs_fail(error, code, "buffer %d is not attached", number);
    return buffer;
}

bool fs_attachments_detach(struct fs_connection *connection, int number, struct fs_error *error)
{
    struct fs_attachment *buffer = find(connection, number, FS_BAD_REQUEST, error);
    if (buffer)
        release(connection, buffer, true);
    return buffer;
}

void fs_attachments_detach_all(struct fs_connection *connection)
{
    for (int number = 0; number < FS_MAX_BUFFERS; number++)
        if (connection->buffers.attached[number])
            release(connection, connection->buffers.attached[number], false);
}

const struct fs_attachment *fs_attachments_find_frames(const struct fs_connection *connection,
                                                       const struct fs_header *header, struct fs_error *error)
{
    if (!connection->settings->values.replies) {
        fs_fail(error, FS_BAD_REQUEST,
                "\"buffer\" needs \"replies\": true, because a reply gives a frame's bytes back");
        return NULL;
    }
    const struct fs_attachment *buffer = find(connection, header->place.buffer, FS_BAD_REQUEST, error);
    uint64_t offset = header->place.offset;
    if (!buffer || (offset <= buffer->size && header->frames <= (buffer->size - offset) / header->size))
        return buffer;
    fs_fail(error, FS_BAD_REQUEST,
            "%" PRIu64 " frame(s) of %" PRIu64 " bytes at \"offset\" %" PRIu64
            " do not fit in buffer %d, of %" PRIu64 " bytes",
            header->frames, header->size, offset, buffer->number, buffer->size);
    return NULL;
}

uint8_t *fs_attachments_find_out(const struct fs_connection *connection, const struct fs_header *header,
                                 uint64_t bytes, struct fs_error *error)
{
    enum fs_code code = header->payload == FS_PAYLOAD_ATTACHED ? FS_BAD_REQUEST : FS_BAD_MESSAGE;
    const struct fs_attachment *buffer = find(connection, header->out.buffer, code, error);
    uint64_t offset = header->out.offset;
    if (!buffer)
        return NULL;
    if (!buffer->writable)
        fs_fail(error, code, "\"out\" names buffer %d, which cannot be written", buffer->number);
    else if (offset > buffer->size || bytes > buffer->size - offset)
        fs_fail(error, code,
                "\"out\": an image of %" PRIu64 " bytes at offset %" PRIu64
                " does not fit in buffer %d, of %" PRIu64 " bytes",
                bytes, offset, buffer->number, buffer->size);
    else
        return buffer->memory + offset;
    return NULL;
}
