#include "client/command/frames/reader.h"

#include "client/command/frames/array.h"
#include "client/command/frames/container.h"

#include <stdlib.h>

struct fs_frame_reader {
    struct fs_source source;
    /* One of these is in use. */
    struct fs_array_file *array;
    const struct fs_raw *raw;
    struct fs_parser *container;
    /* The last message. */
    FILE *out;
    char *message;
    size_t size;
};

struct fs_frame_reader *fs_frame_reader_open(const char *name, int fd, const struct fs_raw *raw)
{
    struct fs_frame_reader *reader = fs_need(calloc(1, sizeof *reader));
    fs_source_init(&reader->source, name, fd);
    reader->out = fs_need(open_memstream(&reader->message, &reader->size));
    reader->array = fs_array_open(&reader->source);
    if (!reader->array && raw->frame_bytes)
        reader->raw = raw;
    else if (!reader->array)
        reader->container = fs_container_open();
    return reader;
}

void fs_frame_reader_close(struct fs_frame_reader *reader)
{
    fs_array_close(reader->array);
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

const char *fs_frame_reader_next(struct fs_frame_reader *reader, size_t *size)
{
    rewind(reader->out);
    bool more = reader->array ? fs_array_next(reader->array, &reader->source, reader->out)
                : reader->raw ? next_raw(reader->raw, &reader->source, reader->out)
                              : fs_container_next(reader->container, &reader->source, reader->out);
    if (fflush(reader->out) != 0 || ferror(reader->out))
        fs_need(NULL);
    *size = reader->size;
    return more ? reader->message : NULL;
}
