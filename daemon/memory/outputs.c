#include "daemon/memory/outputs.h"

#include <inttypes.h>
#include <stdio.h>

struct range {
    const char *key, *contents; /* for errors */
    const struct fs_attachment *buffer;
    uint64_t offset, bytes;
    uint64_t needed;
};

static bool overlap(const struct range *a, const struct range *b)
{
    return a->buffer && b->buffer && a->buffer->inode == b->buffer->inode && a->bytes && b->bytes &&
           a->offset < b->offset + b->bytes && b->offset < a->offset + a->bytes;
}

static bool refuse(const struct range *range, const char *fault, struct fs_error *error)
{
    return fs_fail(error, FS_BAD_REQUEST,
                   "\"%s\": the range of %" PRIu64 " bytes at offset %" PRIu64 " %s; %" PRIu64
                   " bytes are needed for %s",
                   range->key, range->bytes, range->offset, fault, range->needed, range->contents);
}

static bool check_apart(const struct range *range, const struct range *other, struct fs_error *error)
{
    if (!overlap(range, other))
        return true;
    char fault[128];
    snprintf(fault, sizeof fault, "overlaps %s, %" PRIu64 " bytes at offset %" PRIu64, other->contents,
             other->bytes, other->offset);
    return refuse(range, fault, error);
}

static bool locate(struct range *range, const struct fs_attachments *attachments, int number,
                   struct fs_error *error)
{
    if (number < 0)
        return true;
    const struct fs_attachment *buffer = range->buffer = fs_attachments_find(attachments, number, error);
    if (!buffer)
        return false;
    if (!buffer->writable)
        return fs_fail(error, FS_BAD_REQUEST, "\"%s\" names buffer %d, which cannot be written", range->key,
                       number);
    if (range->offset <= buffer->size && range->bytes <= buffer->size - range->offset)
        return true;
    char fault[128];
    snprintf(fault, sizeof fault, "does not fit in buffer %d, of %" PRIu64 " bytes", number, buffer->size);
    return refuse(range, fault, error);
}

bool fs_outputs_find(struct fs_outputs *outputs, const struct fs_attachments *attachments,
                     const struct fs_header *header, uint64_t image_bytes, uint64_t array_bytes,
                     struct fs_error *error)
{
    bool attached = header->payload == FS_PAYLOAD_ATTACHED, fits = array_bytes <= header->arrays_size;
    const struct range frame = {.contents = "the frame itself",
                                .buffer = attached ? attachments->attached[header->place.buffer] : NULL,
                                .offset = header->place.offset,
                                .bytes = header->size};
    struct range image = {"out", "the image", NULL, header->out.offset, image_bytes, image_bytes};
    struct range arrays = {"arrays",   "the arrays", NULL, header->arrays.offset, header->arrays_size,
                           array_bytes};
    if (locate(&image, attachments, header->out.buffer, error) && check_apart(&image, &frame, error) &&
        locate(&arrays, attachments, header->arrays.buffer, error) && check_apart(&arrays, &frame, error) &&
        check_apart(&arrays, &image, error) &&
        (!arrays.buffer || fits || header->arrays_spill || refuse(&arrays, "is too small", error))) {
        outputs->image = image.buffer ? image.buffer->memory + image.offset : NULL;
        outputs->arrays_buffer = arrays.buffer && fits ? arrays.buffer->memory : NULL;
        return true;
    }
    if (!attached) {
        error->code = FS_BAD_MESSAGE;
        error->fatal = true;
    }
    return false;
}
