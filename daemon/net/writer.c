#include "daemon/net/writer.h"

#include "daemon/net/connection.h"
#include "stats/clock.h"

#include <errno.h>

#define SHARED_BLOCK_BYTES (8 * FS_KIB)
#define MAX_PARTS 64

void fs_writer_free_block(struct fs_connection *connection, struct fs_block *block)
{
    struct fs_slot slot = block->slot;
    fs_budget_give(&connection->server->budget, &connection->account, block->charge);
    fs_pool_give(connection->server->pool, &slot);
}

static void enqueue(struct fs_writer *output, struct fs_block *block)
{
    if (!output->last)
        output->progress_at = fs_now();
    STAILQ_INSERT_TAIL(&output->blocks, block, link);
    output->last = block;
    output->bytes += block->bytes;
}

static bool add_copy(struct fs_connection *connection, const char *line, size_t bytes)
{
    struct fs_writer *output = &connection->output;
    if (!output->last || output->last->room < bytes) {
        uint64_t size = fs_slot_size(FS_MAX(SHARED_BLOCK_BYTES, sizeof(struct fs_block) + bytes));
        struct fs_slot slot;
        if (!fs_pool_take(connection->server->pool, FS_PARTITION_PLAIN, size, &slot))
            return false;
        struct fs_block *block = (struct fs_block *)slot.data;
        *block = (struct fs_block){
            .slot = slot, .text = (char *)(block + 1), .room = size - sizeof *block, .charge = size};
        fs_budget_overdraw(&connection->server->budget, &connection->account, size);
        enqueue(output, block);
    }
    memcpy(output->last->text + output->last->bytes, line, bytes);
    output->last->bytes += bytes;
    output->last->room -= bytes;
    output->bytes += bytes;
    return true;
}

void fs_writer_add_block(struct fs_connection *connection, struct fs_block *block)
{
    /* Short lines share a block, or those that a client leaves unread would hold many times their size. */
    bool short_line = block->bytes <= SHARED_BLOCK_BYTES / 2;
    if (!block->bytes || connection->output.gone ||
        (short_line && add_copy(connection, block->text, block->bytes)))
        fs_writer_free_block(connection, block);
    else
        enqueue(&connection->output, block);
}

static void add_watched_line(void *context, const char *line, size_t bytes)
{
    struct fs_connection *connection = context;
    if (!connection->output.gone && !connection->output.out_of_memory && !add_copy(connection, line, bytes))
        fs_connection_out_of_memory(connection);
}

bool fs_writer_feed_watcher(struct fs_connection *connection)
{
    return fs_watchers_collect(&connection->server->watchers, connection->watcher, add_watched_line,
                               connection);
}

static void advance(struct fs_connection *connection, uint64_t bytes)
{
    struct fs_writer *output = &connection->output;
    output->bytes -= bytes;
    while (bytes) {
        struct fs_block *block = STAILQ_FIRST(&output->blocks);
        size_t part = FS_MIN(bytes, block->bytes);
        block->text += part;
        block->bytes -= part;
        bytes -= part;
        if (!block->bytes) {
            STAILQ_REMOVE_HEAD(&output->blocks, link);
            fs_writer_free_block(connection, block);
        }
    }
    if (!output->bytes)
        output->last = NULL;
}

void fs_writer_discard(struct fs_connection *connection)
{
    connection->output.gone = true;
    advance(connection, connection->output.bytes);
}

bool fs_writer_flush(struct fs_connection *connection)
{
    struct fs_writer *output = &connection->output;
    uint64_t before = output->bytes;
    while (output->bytes && !output->blocked) {
        struct iovec parts[MAX_PARTS];
        struct msghdr message = {.msg_iov = parts};
        size_t offered = 0;
        for (struct fs_block *block = STAILQ_FIRST(&output->blocks); block && message.msg_iovlen < MAX_PARTS;
             block = STAILQ_NEXT(block, link)) {
            parts[message.msg_iovlen++] = (struct iovec){block->text, block->bytes};
            offered += block->bytes;
        }
        ssize_t sent = sendmsg(connection->socket, &message, MSG_NOSIGNAL);
        if (sent > 0) {
            advance(connection, sent);
            output->progress_at = fs_now();
        } else if (errno == EPIPE || errno == ECONNRESET) {
            fs_writer_discard(connection);
            break;
        }
        output->blocked = sent < (ssize_t)offered;
    }
    return output->bytes != before;
}

bool fs_writer_full(const struct fs_connection *connection)
{
    uint64_t unread = connection->output.bytes + connection->order.ready_bytes;
    return unread >= connection->limits.unread_bytes ||
           (unread && fs_budget_strained(&connection->server->budget, &connection->account));
}

void fs_writer_send_out_of_memory(int socket)
{
    static const char line[] =
        "{\"type\":\"error\",\"code\":\"internal\",\"message\":\"out of memory\",\"fatal\":true}\n";
    send(socket, line, strlen(line), MSG_NOSIGNAL);
}
