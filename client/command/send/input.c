#include "client/command/send/input.h"

#include "client/command/frames/chunks.h"
#include "client/command/frames/container.h"
#include "client/command/send/sniff.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void describe_raw(struct fs_input *input)
{
    const struct fs_raw *raw = &input->raw;
    input->frames = input->size % raw->frame_bytes ? 0 : input->size / raw->frame_bytes;
    char frames[24] = "\"all\"", number[32] = "", more[72], line[FS_HEADER_BYTES];
    if (input->frames)
        snprintf(frames, sizeof frames, "%" PRIu64, input->frames);
    if (input->number.given)
        snprintf(number, sizeof number, ",\"number\":%" PRIu64, input->number.value);
    snprintf(more, sizeof more, ",\"frames\":%s%s", frames, number);
    fs_raw_header(raw, more, line);
    input->header = fs_need(strdup(line));
}

static void describe_container(struct fs_input *input, const uint8_t *bytes)
{
    bool jpeg = fs_is_one_jpeg(bytes, input->size);
    input->frames = jpeg || fs_is_one_netpbm(bytes, input->size);
    if (jpeg)
        input->header = fs_print_text(FS_JPEG_HEADER_START "%" PRIu64 "}\n", input->size);
}

static void count_chunks(struct fs_input *input, const uint8_t *bytes)
{
    struct fs_chunk_scan scan = {.raw = &input->raw};
    for (uint64_t at = 0; fs_chunk_find(&scan, bytes + at, input->size - at, true);)
        at += scan.length;
    input->frames = *scan.fault ? 0 : scan.chunks;
}

static void look_inside(struct fs_input *input)
{
    uint8_t *bytes = mmap(NULL, input->size, PROT_READ, MAP_PRIVATE, input->fd, 0);
    if (bytes == MAP_FAILED)
        return;
    if (input->raw.compression)
        count_chunks(input, bytes);
    else
        describe_container(input, bytes);
    munmap(bytes, input->size);
}

bool fs_input_open(struct fs_input *input, struct fs_whole number)
{
    bool standard = strcmp(input->name, "-") == 0;
    int fd = standard ? dup(STDIN_FILENO) : open(input->name, O_RDONLY | O_CLOEXEC);
    *input = (struct fs_input){.name = input->name, .fd = fd, .raw = input->raw, .number = number};
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return false;
    if (!standard && S_ISREG(status.st_mode))
        input->size = status.st_size;

    uint8_t first[FS_MOST_PICTURE_MAGIC];
    ssize_t got = input->size ? pread(fd, first, sizeof first, 0) : 0;
    input->kind = got > 0 ? fs_picture_kind_find(first, got, fs_input_raw_name(input)) : NULL;
    if (input->kind)
        return true;
    if (input->raw.frame_bytes && !input->raw.compression)
        describe_raw(input);
    else if (input->size && !fs_input_needs_picture(input))
        look_inside(input);
    return true;
}

void fs_input_close(struct fs_input *input)
{
    close(input->fd);
    free(input->header);
    free(input->fault);
    input->header = input->fault = NULL;
}
