#include "client/command/pictures/output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void write_record(struct fs_picture_output *output, const char *text, const void *bytes, size_t size)
{
    struct fs_picture_record record = {.size = strlen(text) + size,
                                       .position = output->source->offset - fs_source_waiting(output->source),
                                       .is_end = !bytes};
    fwrite(&record, sizeof record, 1, output->pipe);
    fputs(text, output->pipe);
    if (bytes)
        fwrite(bytes, 1, size, output->pipe);
    if (fflush(output->pipe) != 0 || ferror(output->pipe))
        _exit(FS_EXIT_FAILED);
}

void fs_picture_write(struct fs_picture_output *output, struct fs_picture picture)
{
    const struct fs_picture_options *options = &output->options;
    if (options->bayer && picture.channels != 1)
        fs_refuse("--bayer is for frames of one channel, and it has colours");
    if (options->full_scale && picture.kind == 'f')
        fs_refuse("--full-scale is for integers, and it has floats; give --threshold and --range");
    struct fs_raw raw = {.size = {picture.width, picture.height}, .format = fs_picture_convert(&picture)};
    raw.bayer = options->bayer ? options->bayer : picture.bayer;
    raw.full_scale = options->full_scale ? options->full_scale : picture.full_scale;

    char more[128] = "", *at = more, header[FS_HEADER_BYTES];
    if (picture.name)
        at += sprintf(at, ",\"id\":\"%.80s\"", picture.name);
    if (options->number.given)
        sprintf(at, ",\"number\":%" PRIu64, options->number.value + output->frames);
    fs_raw_header(&raw, more, header);
    write_record(output, header, picture.samples, fs_picture_bytes(&picture));
    free(picture.samples);
    output->frames++;
}

void fs_picture_end(struct fs_picture_output *output, const char *fault)
{
    char text[2048];
    if (*fault && output->frames)
        snprintf(text, sizeof text, "after %" PRIu64 " frame(s): %.1024s", output->frames, fault);
    write_record(output, *fault && output->frames ? text : fault, NULL, 0);
    _exit(FS_EXIT_OK);
}
