#include "daemon/batch/decoding.h"

#include <inttypes.h>

/* Pinning more would hold up the other lanes, to save a small part of the time that decoding takes. */
#define LARGEST_PINNED (16 * FS_MIB)

/* A frame that the engine declines may have held up a batch of other clients' frames for nothing. So while
 * over a third of a connection's are declined, only a sample of them is offered. */
#define DECLINE_SCORE 2
#define SAMPLING_SCORE 16
#define HIGHEST_SCORE 24
#define SAMPLE_EVERY 16

enum fs_partition fs_decoding_partition(enum fs_partition pinned, uint64_t bytes)
{
    return bytes <= LARGEST_PINNED ? pinned : FS_PARTITION_PLAIN;
}

static bool probe_jpeg(struct fs_encoded *encoded, const struct fs_frame *claimed, bool colour,
                       uint64_t frame_bytes, struct fs_error *error)
{
    if (!fs_jpeg_probe(encoded->compressed.bytes, encoded->compressed.size, colour, &encoded->jpeg, error))
        return false;
    const struct fs_frame *found = &encoded->jpeg.frame;
    if ((claimed->width && claimed->width != found->width) ||
        (claimed->height && claimed->height != found->height))
        return fs_fail(error, FS_BAD_FRAME,
                       "the JPEG is %" PRIu32 "x%" PRIu32
                       ", which contradicts the width or height in its header",
                       found->width, found->height);
    if (fs_frame_bytes(found) > frame_bytes)
        return fs_fail(error, FS_TOO_LARGE,
                       "the JPEG is %" PRIu32 "x%" PRIu32 ": decoded, it is over the limit of %" PRIu64
                       " bytes (frame_bytes)",
                       found->width, found->height, frame_bytes);
    encoded->frame = *found;
    if (claimed->full_scale > 0)
        encoded->frame.full_scale = claimed->full_scale;
    encoded->host_cost = encoded->jpeg.cost;
    encoded->host_bytes = encoded->jpeg.decoder_bytes;
    return true;
}

static bool probe_bslz4(struct fs_encoded *encoded, const struct fs_frame *frame, struct fs_error *error)
{
    if (!fs_bslz4_probe(encoded->compressed.bytes, encoded->compressed.size, frame, &encoded->bslz4, error))
        return false;
    encoded->frame = *frame;
    encoded->host_cost = encoded->bslz4.cost;
    encoded->host_bytes = encoded->bslz4.decoder_bytes;
    return true;
}

/* libjpeg-turbo may read a byte twice, so a client must not be able to change it. */
static uint64_t copy_bytes(const struct fs_encoded *encoded)
{
    return encoded->compressed.kind == FS_JPEG && !encoded->slot.data ? encoded->compressed.size : 0;
}

bool fs_encoded_probe(struct fs_encoded *encoded, const struct fs_header *header, bool colour,
                      uint64_t frame_bytes, struct fs_error *error)
{
    encoded->compressed.kind = header->jpeg ? FS_JPEG : FS_BSLZ4;
    encoded->cut_off = header->cut_off;
    if (header->jpeg ? !probe_jpeg(encoded, &header->frame, colour, frame_bytes, error)
                     : !probe_bslz4(encoded, &header->frame, error))
        return false;
    encoded->host_bytes += fs_slot_size(fs_frame_bytes(&encoded->frame)) + fs_slot_size(copy_bytes(encoded));
    return true;
}

bool fs_encoded_offer(struct fs_encoded *encoded, const struct fs_decoders *decoders,
                      struct fs_decline_rate *rate)
{
    if (!fs_decoders_use_engine(decoders) ||
        (rate->score >= SAMPLING_SCORE && ++rate->passed_over % SAMPLE_EVERY))
        return false;
    return decoders->engine->can_decode(&encoded->compressed, &encoded->frame, &encoded->decoding);
}

void fs_decline_rate_note(struct fs_decline_rate *rate, bool declined)
{
    if (declined)
        rate->score = FS_MIN(rate->score + DECLINE_SCORE, HIGHEST_SCORE);
    else if (rate->score)
        rate->score--;
}

bool fs_encoded_decode(struct fs_encoded *encoded, struct fs_pool *pool, struct fs_slot *pixels,
                       struct fs_error *error)
{
    const uint8_t *bytes = encoded->compressed.bytes;
    size_t size = encoded->compressed.size;
    uint64_t pixel_bytes = fs_frame_bytes(&encoded->frame);
    struct fs_slot copy;
    if (!fs_pool_take(pool, fs_decoding_partition(encoded->partition, pixel_bytes), pixel_bytes, pixels) ||
        !fs_pool_take(pool, FS_PARTITION_PLAIN, copy_bytes(encoded), &copy))
        return fs_fail(error, FS_INTERNAL, "out of memory: the system refused room to decode this frame");
    if (copy.data)
        bytes = memcpy(copy.data, bytes, size);
    bool decoded = encoded->compressed.kind == FS_JPEG
                       ? fs_jpeg_decode(bytes, size, &encoded->jpeg, pixels->data, encoded->warning, error)
                       : fs_bslz4_decode(bytes, size, &encoded->bslz4, pixels->data, error);
    fs_slot_free(&copy);
    encoded->truncated = !decoded && encoded->cut_off && error->code == FS_BAD_FRAME;
    if (encoded->truncated)
        fs_fail(error, FS_TRUNCATED, "the input ended " FS_UNENDED_JPEG, (uint64_t)size);
    return decoded;
}
