#include "client/command/send/feed.h"

#include <errno.h>
#include <string.h>

enum { MOST_AT_ONCE = 192 << 10 };

void fs_feed_init(struct fs_feed *feed, struct fs_input *input)
{
    *feed = (struct fs_feed){.input = input, .chunks.raw = &input->raw, .header = input->header};
    fs_source_init(&feed->source, input->name, input->fd);
    feed->source.seekable = false; /* whoever shares standard input goes on where this stops */
    feed->recognised = input->frames;
    if (!input->raw.compression)
        feed->left = input->frames ? input->size : UINT64_MAX;
}

void fs_feed_destroy(struct fs_feed *feed)
{
    if (feed->input->decoding)
        fs_decoder_stop(&feed->decoder);
    feed->input->decoding = false;
    fs_source_destroy(&feed->source);
}

static struct fs_source *source_in_use(struct fs_feed *feed)
{
    return feed->input->decoding ? &feed->decoder.pipe : &feed->source;
}

int fs_feed_fd(struct fs_feed *feed)
{
    return source_in_use(feed)->fd;
}

void fs_feed_read(struct fs_feed *feed)
{
    ssize_t got = fs_source_read(source_in_use(feed));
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

/* Starts a decoder if the input needs one. False until enough has been read to tell. */
static bool recognise(struct fs_feed *feed)
{
    struct fs_input *input = feed->input;
    const uint8_t *first = fs_source_peek(&feed->source);
    size_t waiting = fs_source_waiting(&feed->source);
    if (!input->kind && !feed->ended && fs_picture_kind_undecided(first, waiting))
        return false;
    input->kind = input->kind ? input->kind : fs_picture_kind_find(first, waiting, fs_input_raw_name(input));
    if (input->kind) {
        struct fs_picture_options options = fs_picture_options_of(&input->raw);
        options.number = input->number;
        fs_decoder_start(&feed->decoder, input->kind, &feed->source, options);
        input->decoding = true;
        feed->left = 0;
    } else if (fs_input_needs_picture(input)) {
        input->fault = fs_need(strdup(FS_NOT_FOR_CONTAINERS));
    }
    return true;
}

static size_t take_bytes(struct fs_feed *feed, const void **bytes)
{
    struct fs_source *source = source_in_use(feed);
    size_t size = FS_MIN(FS_MIN(feed->left, MOST_AT_ONCE), fs_source_waiting(source));
    *bytes = fs_source_take(source, size);
    feed->left -= size;
    return size;
}

static enum fs_feed_state next_decoded(struct fs_feed *feed, const void **bytes, size_t *size)
{
    struct fs_input *input = feed->input;
    if (!feed->left) {
        enum fs_decoder_state state = fs_decoder_next(&feed->decoder, feed->ended, &feed->left);
        feed->taken = feed->decoder.position;
        if (feed->decoder.fault)
            input->fault = fs_need(strdup(feed->decoder.fault));
        if (state != FS_DECODER_FRAME)
            return state == FS_DECODER_EMPTY ? FS_FEED_EMPTY : FS_FEED_DONE;
        input->frames++;
    }
    *size = take_bytes(feed, bytes);
    return *size ? FS_FEED_BYTES : feed->ended ? FS_FEED_FAILED : FS_FEED_EMPTY;
}

enum fs_feed_state fs_feed_next(struct fs_feed *feed, const void **bytes, size_t *size)
{
    const struct fs_input *input = feed->input;
    if (!feed->recognised && !input->fault && !(feed->recognised = recognise(feed)))
        return FS_FEED_EMPTY;
    if (input->decoding)
        return input->fault ? FS_FEED_FAILED : next_decoded(feed, bytes, size);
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
    *size = take_bytes(feed, bytes);
    if (!*size)
        return !feed->ended ? FS_FEED_EMPTY : input->frames ? FS_FEED_FAILED : FS_FEED_DONE;
    feed->taken += *size;
    return FS_FEED_BYTES;
}
