#include "daemon/net/writer.h"

#include "stats/clock.h"

#include <errno.h>
#include <sys/socket.h>

#define SHARED_BLOCK_BYTES (8 * FS_KIB)
#define MAX_PARTS 64
/* The most in one flush, so that a fast reader of long lines doesn't keep the loop. */
#define FLUSH_BYTES FS_MIB

void fs_writer_init(struct fs_writer *writer, int socket, struct fs_pool *pool, struct fs_account *account)
{
    *writer = (struct fs_writer){.socket = socket, .pool = pool, .account = account};
    STAILQ_INIT(&writer->blocks);
}

static void enqueue(struct fs_writer *writer, struct fs_block *block)
{
    block->queued_at = fs_now();
    if (!writer->last)
        writer->sent_at = block->queued_at;
    STAILQ_INSERT_TAIL(&writer->blocks, block, link);
    writer->last = block;
    writer->bytes += block->bytes;
    writer->charge += block->charge;
}

bool fs_writer_copy(struct fs_writer *writer, const char *text, size_t bytes)
{
    if (!bytes || writer->gone)
        return true;
    if (!writer->last || writer->last->room < bytes) {
        uint64_t size = fs_slot_size(FS_MAX(SHARED_BLOCK_BYTES, sizeof(struct fs_block) + bytes));
        struct fs_slot slot;
        if (!fs_pool_take(writer->pool, FS_PARTITION_PLAIN, size, &slot))
            return false;
        struct fs_block *block = (struct fs_block *)slot.data;
        *block = (struct fs_block){
            .slot = slot, .text = (char *)(block + 1), .room = size - sizeof *block, .charge = size};
        fs_account_force(writer->account, size);
        enqueue(writer, block);
    }
    memcpy(writer->last->text + writer->last->bytes, text, bytes);
    writer->last->bytes += bytes;
    writer->last->room -= bytes;
    writer->bytes += bytes;
    return true;
}

void fs_writer_add(struct fs_writer *writer, struct fs_block *block)
{
    /* Short lines share a block, or those that a client leaves unread would hold many times their size. */
    if (writer->gone ||
        (block->bytes <= SHARED_BLOCK_BYTES / 2 && fs_writer_copy(writer, block->text, block->bytes)))
        fs_block_free(block, writer->account);
    else
        enqueue(writer, block);
}

static void advance(struct fs_writer *writer, uint64_t bytes)
{
    writer->bytes -= bytes;
    while (bytes) {
        struct fs_block *block = STAILQ_FIRST(&writer->blocks);
        size_t part = FS_MIN(bytes, block->bytes);
        block->text += part;
        block->bytes -= part;
        bytes -= part;
        if (!block->bytes) {
            STAILQ_REMOVE_HEAD(&writer->blocks, link);
            writer->charge -= block->charge;
            fs_block_free(block, writer->account);
        }
    }
    if (!writer->bytes)
        writer->last = NULL;
}

void fs_writer_discard(struct fs_writer *writer)
{
    writer->gone = true;
    advance(writer, writer->bytes);
}

bool fs_writer_flush(struct fs_writer *writer)
{
    uint64_t before = writer->bytes;
    while (writer->bytes && !writer->blocked) {
        struct iovec parts[MAX_PARTS];
        struct msghdr message = {.msg_iov = parts};
        size_t offered = 0;
        for (struct fs_block *block = STAILQ_FIRST(&writer->blocks);
             block && message.msg_iovlen < MAX_PARTS && offered < FLUSH_BYTES;
             block = STAILQ_NEXT(block, link)) {
            size_t bytes = FS_MIN(block->bytes, FLUSH_BYTES - offered);
            parts[message.msg_iovlen++] = (struct iovec){block->text, bytes};
            offered += bytes;
        }
        ssize_t sent = sendmsg(writer->socket, &message, MSG_NOSIGNAL);
        if (sent > 0) {
            advance(writer, sent);
            writer->sent_at = fs_now();
        } else if (errno == EPIPE || errno == ECONNRESET) {
            fs_writer_discard(writer);
            break;
        }
        writer->blocked = writer->bytes && (sent < (ssize_t)offered || before - writer->bytes >= FLUSH_BYTES);
    }
    return writer->bytes != before;
}
