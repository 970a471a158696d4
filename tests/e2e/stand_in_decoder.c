#include "tests/e2e/stand_in_decoder.h"

#include "decode/bslz4/bslz4.h"
#include "decode/jpeg.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct fs_engine sound;

static bool can_decode(const struct fs_compressed *compressed, const struct fs_frame *frame,
                       struct fs_decoding *decoding)
{
    *decoding =
        (struct fs_decoding){.cost = 1000, .work = compressed->size, .bytes = 3 * fs_frame_bytes(frame)};
    return frame->format.colour == FS_MONO;
}

static bool decode(const struct fs_compressed *compressed, const struct fs_frame *frame, uint8_t *pixels)
{
    struct fs_error error;
    if (compressed->kind == FS_BSLZ4) {
        struct fs_bslz4_shape shape;
        return fs_bslz4_probe(compressed->bytes, compressed->size, frame, &shape, &error) &&
               fs_bslz4_decode(compressed->bytes, compressed->size, &shape, pixels, &error);
    }
    struct fs_jpeg_shape shape;
    char warning[FS_MAX_WARNING];
    return fs_jpeg_probe(compressed->bytes, compressed->size, false, &shape, &error) &&
           fs_jpeg_decode(compressed->bytes, compressed->size, &shape, pixels, warning, &error) && !*warning;
}

/* A declined frame is measured all the same, with the wrong pixels. */
static const uint8_t *pixels_of(const struct fs_work *work)
{
    const struct fs_frame *frame = &work->plan->frame;
    uint8_t *pixels = malloc(fs_frame_bytes(frame));
    if (!pixels || work->recording)
        abort();
    work->compressed->declined = frame->height == DECLINED_HEIGHT || !decode(work->compressed, frame, pixels);
    if (work->compressed->declined) {
        memset(pixels, 0x55, fs_frame_bytes(frame));
        fputs("injected: declined a frame\n", stderr);
    }
    return pixels;
}

static enum fs_outcome run(struct fs_engine *engine, unsigned lane, const struct fs_work *batch, size_t count,
                           struct fs_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (batch[i].compressed && batch[i].plan->frame.height == OVERSIZED_HEIGHT) {
            fs_fail(error, FS_INTERNAL, "injected failure");
            return FS_NO_MEMORY;
        }
    }
    struct fs_work works[FS_MAX_BATCH] = {0};
    for (size_t i = 0; i < count; i++) {
        works[i] = batch[i];
        if (batch[i].compressed) {
            works[i].pixels = pixels_of(&batch[i]);
            works[i].compressed = NULL;
            works[i].mapping = NULL;
        }
    }
    enum fs_outcome outcome = sound.run(engine, lane, works, count, error);
    for (size_t i = 0; i < count; i++)
        if (batch[i].compressed)
            free((void *)works[i].pixels);
    return outcome;
}

void use_stand_in_decoder(struct fs_engine *engine)
{
    sound = *engine;
    engine->can_decode = can_decode;
    engine->run = run;
}
