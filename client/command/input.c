#include "client/command/input.h"

#include "client/command/settings.h"
#include "client/command/sniff.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void fs_raw_settle(struct fs_raw *raw)
{
    if (!raw->size.width) {
        if (raw->format || raw->stride || raw->bayer)
            fs_die(FS_EXIT_USAGE,
                   "--format, --stride and --bayer describe raw frames, which need --size WxH; "
                   "JPEG, Netpbm and Y4M need none of them");
        return;
    }
    raw->format = raw->format ? raw->format : "gray8";
    struct fs_frame frame = fs_raw_frame(raw->format, raw->size);
    uint64_t row_bytes = fs_frame_row_bytes(&frame);
    if (raw->stride && (raw->stride < row_bytes || raw->stride > FS_MAX_STRIDE))
        fs_die(FS_EXIT_USAGE, "--stride is out of range: a row has %.0f bytes", (double)row_bytes);
    frame.stride = raw->stride;
    raw->frame_bytes = fs_frame_bytes(&frame);
}

static void describe_raw(struct fs_input *input, const struct fs_raw *raw)
{
    input->frames = input->size % raw->frame_bytes ? 0 : input->size / raw->frame_bytes;
    cJSON *header = fs_need(cJSON_CreateObject());
    fs_need(cJSON_AddNumberToObject(header, "width", raw->size.width));
    fs_need(cJSON_AddNumberToObject(header, "height", raw->size.height));
    fs_need(cJSON_AddStringToObject(header, "format", raw->format));
    if (raw->stride)
        fs_need(cJSON_AddNumberToObject(header, "stride", (double)raw->stride));
    if (raw->bayer)
        fs_need(cJSON_AddStringToObject(header, "bayer", raw->bayer));
    fs_need(input->frames ? cJSON_AddNumberToObject(header, "frames", (double)input->frames)
                          : cJSON_AddStringToObject(header, "frames", "all"));
    input->header = fs_need(cJSON_PrintUnformatted(header));
    cJSON_Delete(header);
}

static void describe_container(struct fs_input *input)
{
    uint8_t *bytes = mmap(NULL, input->size, PROT_READ, MAP_PRIVATE, input->fd, 0);
    if (bytes == MAP_FAILED)
        return;
    bool jpeg = fs_is_one_jpeg(bytes, input->size);
    input->frames = jpeg || fs_is_one_netpbm(bytes, input->size);
    munmap(bytes, input->size);
    if (jpeg && asprintf(&input->header, "{\"format\":\"jpeg\",\"size\":%.0f}", (double)input->size) < 0)
        fs_need(NULL);
}

bool fs_input_open(struct fs_input *input, const struct fs_raw *raw)
{
    bool standard = strcmp(input->name, "-") == 0;
    int fd = standard ? dup(STDIN_FILENO) : open(input->name, O_RDONLY | O_CLOEXEC);
    *input = (struct fs_input){.name = input->name, .fd = fd};
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return false;
    if (!standard && S_ISREG(status.st_mode))
        input->size = status.st_size;

    if (raw->frame_bytes)
        describe_raw(input, raw);
    else if (input->size)
        describe_container(input);
    return true;
}

void fs_input_close(struct fs_input *input)
{
    close(input->fd);
    free(input->header);
    input->header = NULL;
}
