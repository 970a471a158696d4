#include "client/command/reader/reader.h"

#include "client/command/frames/chunks.h"
#include "client/command/frames/container.h"
#include "client/command/pictures/decoder.h"

#include <stdlib.h>
#include <string.h>

struct fs_frame_reader {
    struct fs_source source;
    struct fs_raw options;
    /* One of these is in use. */
    bool decoding;
    struct fs_decoder decoder;
    const struct fs_raw *raw;
    struct fs_chunk_scan chunks;
    struct fs_parser *container;
    /* The last message. */
    FILE *out;
    char *message;
    size_t size;
};

struct fs_frame_reader *fs_frame_reader_open(const char *name, int fd, const struct fs_raw *raw,
                                             bool for_reference)
{
    struct fs_frame_reader *reader = fs_need(calloc(1, sizeof *reader));
    fs_source_init(&reader->source, name, fd);
    reader->out = fs_need(open_memstream(&reader->message, &reader->size));
    reader->options = fs_raw_of_file(raw, name);
    raw = &reader->options;
    const struct fs_picture_kind *kind =
        fs_picture_kind_read(&reader->source, raw->frame_bytes ? name : NULL);
    reader->decoding = kind;
    if (kind) {
        struct fs_picture_options options = fs_picture_options_of(raw);
        options.for_reference = for_reference;
        fs_decoder_start(&reader->decoder, kind, &reader->source, options);
    } else if (raw->compression) {
        reader->chunks.raw = raw;
    } else if (raw->frame_bytes) {
        reader->raw = raw;
    } else if (raw->bayer || raw->full_scale) {
        fs_die(FS_EXIT_USAGE, "%s: " FS_NOT_FOR_CONTAINERS, name);
    } else {
        reader->container = fs_container_open();
    }
    return reader;
}

void fs_frame_reader_close(struct fs_frame_reader *reader)
{
    if (reader->decoding)
        fs_decoder_stop(&reader->decoder);
    fs_container_close(reader->container);
    fclose(reader->out);
    free(reader->message);
    fs_source_destroy(&reader->source);
    free(reader);
}

static bool next_raw(const struct fs_raw *raw, struct fs_source *source, FILE *out)
{
    if (!fs_source_fill(source, 1))
        return false;
    char header[FS_HEADER_BYTES];
    fs_raw_header(raw, "", header);
    fputs(header, out);
    fwrite(fs_source_take_whole(source, raw->frame_bytes), 1, raw->frame_bytes, out);
    return true;
}

static bool next_chunk(struct fs_chunk_scan *scan, struct fs_source *source, FILE *out)
{
    size_t waiting = fs_source_fill(source, 1);
    for (bool ended = !waiting; !fs_chunk_find(scan, fs_source_peek(source), waiting, ended);) {
        if (*scan->fault)
            fs_die(FS_EXIT_FAILED, "%s: %s", source->name, scan->fault);
        if (ended)
            return false;
        size_t before = waiting;
        waiting = fs_source_fill(source, before + 1);
        ended = waiting == before;
    }
    char header[FS_HEADER_BYTES];
    fs_chunk_header(scan, (struct fs_whole){0}, header);
    fputs(header, out);
    fwrite(fs_source_take(source, scan->length), 1, scan->length, out);
    return true;
}

static const char *next_picture(struct fs_decoder *decoder, size_t *size)
{
    enum fs_decoder_state state;
    for (bool ended = false; (state = fs_decoder_next(decoder, ended, size)) == FS_DECODER_EMPTY;) {
        size_t before = fs_source_waiting(&decoder->pipe);
        ended = fs_source_fill(&decoder->pipe, before + 1) == before;
    }
    if (decoder->fault)
        fs_die(FS_EXIT_FAILED, "%s: %s", decoder->pipe.name, decoder->fault);
    return state == FS_DECODER_FRAME ? (const char *)fs_source_take_whole(&decoder->pipe, *size) : NULL;
}

const char *fs_frame_reader_next(struct fs_frame_reader *reader, size_t *size)
{
    if (reader->decoding)
        return next_picture(&reader->decoder, size);
    rewind(reader->out);
    bool more = reader->raw          ? next_raw(reader->raw, &reader->source, reader->out)
                : reader->chunks.raw ? next_chunk(&reader->chunks, &reader->source, reader->out)
                                     : fs_container_next(reader->container, &reader->source, reader->out);
    if (fflush(reader->out) != 0 || ferror(reader->out))
        fs_need(NULL);
    *size = reader->size;
    return more ? reader->message : NULL;
}

enum fs_frames_kind fs_frame_reader_kind(const struct fs_frame_reader *reader)
{
    if (reader->raw || reader->chunks.raw)
        return reader->raw ? FS_FRAMES_RAW : FS_FRAMES_CHUNKS;
    return !reader->decoding &&
                   strncmp(reader->message, FS_JPEG_HEADER_START, strlen(FS_JPEG_HEADER_START)) == 0
               ? FS_FRAMES_JPEG
               : FS_FRAMES_OTHER;
}
