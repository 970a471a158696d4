#include "client/command/send/feed.h"

#include <errno.h>
#include <string.h>

enum { MOST_AT_ONCE = 192 << 10 };

void fs_feed_init(struct fs_feed *feed, struct fs_input *input)
{
    *feed = (struct fs_feed){.input = input, .chunks.raw = &input->raw, .header = input->header};
    fs_source_init(&feed->source, input->name, input->fd);
    feed->source.seekable = false; /* whoever shares standard input goes on where this stops */
    if (!input->raw.compression)
        feed->left = input->frames ? input->size : UINT64_MAX;
}

void fs_feed_destroy(struct fs_feed *feed)
{
    fs_source_destroy(&feed->source);
}

void fs_feed_read(struct fs_feed *feed)
{
    ssize_t got = fs_source_read(&feed->source);
    if (got < 0 && errno != EAGAIN)
        feed->input->fault = fs_need(strdup(strerror(errno)));
    feed->ended = got == 0;
}

/* A chunk's header has its size, so it waits until the chunk is whole. */
static void find_chunk(struct fs_feed *feed)
{
    struct fs_chunk_scan *scan = &feed->chunks;
    if (fs_chunk_find(scan, fs_source_peek(&feed->source), fs_source_waiting(&feed->source), feed->ended)) {
        fs_chunk_header(scan, feed->input->number, feed->chunk_header);
        feed->header = feed->chunk_header;
        feed->left = scan->length;
    } else if (*scan->fault) {
        feed->input->fault = fs_need(strdup(scan->fault));
    }
}

enum fs_feed_state fs_feed_next(struct fs_feed *feed, const void **bytes, size_t *size)
{
    const struct fs_input *input = feed->input;
    if (input->frames && !feed->left && (!input->raw.compression || feed->chunks.chunks == input->frames))
        return FS_FEED_DONE;
    if (!feed->left && !input->fault)
        find_chunk(feed);
    if (input->fault)
        return FS_FEED_FAILED;
    if (feed->header) {
        *bytes = feed->header;
        *size = strlen(feed->header);
        feed->header = NULL;
        return FS_FEED_BYTES;
    }
    *size = FS_MIN(FS_MIN(feed->left, MOST_AT_ONCE), fs_source_waiting(&feed->source));
    if (!*size)
        return !feed->ended ? FS_FEED_EMPTY : input->frames ? FS_FEED_FAILED : FS_FEED_DONE;
    *bytes = fs_source_take(&feed->source, *size);
    feed->left -= *size;
    feed->taken += *size;
    return FS_FEED_BYTES;
}
