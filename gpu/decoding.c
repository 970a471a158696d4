#include "gpu/decoding.h"

#include "gpu/cost.h"

#include <stdlib.h>

const struct fs_gpu_codec *const fs_gpu_codecs[FS_GPU_CODECS] = {
    [FS_JPEG] = &fs_gpu_jpeg_codec, [FS_BSLZ4] = &fs_gpu_bslz4_codec};

bool fs_gpu_estimate_decoding(const struct fs_compressed *compressed, const struct fs_frame *frame,
                              struct fs_decoding *decoding)
{
    if (!fs_gpu_codecs[compressed->kind]->estimate(compressed, frame, decoding))
        return false;
    decoding->cost += fs_gpu_upload_cost(compressed->size);
    decoding->saved = fs_gpu_upload_cost(fs_frame_bytes(frame));
    decoding->bytes += compressed->size + fs_frame_bytes(frame);
    return true;
}

bool fs_gpu_decoding_init(struct fs_gpu_decoding *decoding)
{
    for (size_t kind = FS_GPU_FIRST_CODEC; kind < FS_GPU_CODECS; kind++)
        if (!(decoding->states[kind] = calloc(1, fs_gpu_codecs[kind]->state_bytes)))
            return false;
    return true;
}

void fs_gpu_decoding_destroy(struct fs_gpu_decoding *decoding)
{
    for (size_t kind = FS_GPU_FIRST_CODEC; kind < FS_GPU_CODECS; kind++)
        free(decoding->states[kind]);
}

static void find_frames(struct fs_gpu_decoding *decoding, enum fs_compression kind)
{
    const struct fs_work *batch = decoding->batch;
    for (size_t i = 0; i < decoding->work_count; i++) {
        struct fs_compressed *compressed = batch[i].compressed;
        if (!compressed || compressed->kind != kind || (i && compressed == batch[i - 1].compressed))
            continue;
        compressed->declined = false;
        decoding->first_works[decoding->count] = i;
        decoding->frames[decoding->count++] =
            (struct fs_gpu_coded){.compressed = compressed, .frame = &batch[i].plan->frame};
    }
}

static size_t end_work(const struct fs_gpu_decoding *decoding, size_t frame)
{
    size_t end = decoding->first_works[frame];
    while (end < decoding->work_count &&
           decoding->batch[end].compressed == decoding->frames[frame].compressed)
        end++;
    return end;
}

static size_t count_of(const struct fs_gpu_decoding *decoding, size_t kind)
{
    return decoding->starts[kind + 1] - decoding->starts[kind];
}

static void describe(struct fs_gpu_decoding *decoding, struct fs_gpu_codec_memory *memory)
{
    for (struct fs_gpu_coded *frame = decoding->frames; frame < decoding->frames + decoding->count; frame++)
        frame->pixels = fs_gpu_take(&memory->spare, fs_frame_bytes(frame->frame));
    for (size_t kind = FS_GPU_FIRST_CODEC; kind < FS_GPU_CODECS; kind++)
        if (count_of(decoding, kind))
            fs_gpu_codecs[kind]->describe(decoding->states[kind], decoding->frames + decoding->starts[kind],
                                          count_of(decoding, kind), memory);
}

void fs_gpu_decoding_size(struct fs_gpu_decoding *decoding, const struct fs_work *batch, size_t count)
{
    decoding->batch = batch;
    decoding->work_count = count;
    decoding->count = 0;
    for (enum fs_compression kind = FS_GPU_FIRST_CODEC; kind < FS_GPU_CODECS; kind++) {
        find_frames(decoding, kind);
        decoding->starts[kind + 1] = decoding->count;
    }
    struct fs_gpu_codec_memory memory = {0};
    describe(decoding, &memory);
    decoding->table_bytes = memory.table.taken;
    decoding->flag_bytes = fs_round_up(decoding->count * sizeof(uint32_t), FS_GPU_PART_ALIGN);
    decoding->spare_bytes = memory.spare.taken;
}

void fs_gpu_decoding_write(struct fs_gpu_decoding *decoding, struct fs_gpu_frame *frames,
                           const struct fs_gpu_decoding_memory *memory)
{
    for (size_t i = 0; i < decoding->count; i++) {
        decoding->frames[i].bytes = frames[decoding->first_works[i]].input;
        decoding->frames[i].declined = (uint32_t *)memory->flags + i;
    }
    describe(decoding,
             &(struct fs_gpu_codec_memory){{memory->table, 0}, memory->host_table, {memory->spare, 0}});
    for (size_t i = 0; i < decoding->count; i++)
        for (size_t work = decoding->first_works[i], end = end_work(decoding, i); work < end; work++)
            frames[work].input = decoding->frames[i].pixels;
}

static bool has_image(const struct fs_gpu_decoding *decoding, size_t frame)
{
    uint32_t needs = 0;
    for (size_t work = decoding->first_works[frame], end = end_work(decoding, frame); work < end; work++)
        needs |= decoding->batch[work].plan->needs;
    return needs & FS_NEED_IMAGE;
}

bool fs_gpu_decoding_launch(const struct fs_gpu_decoding *decoding, cudaStream_t stream,
                            struct fs_error *error)
{
    /* An image may go straight to the client, so a declined frame's must not show an earlier frame. */
    for (size_t i = 0; i < decoding->count; i++)
        if (has_image(decoding, i) && !FS_CUDA(error, cudaMemsetAsync, decoding->frames[i].pixels, 0,
                                               fs_frame_bytes(decoding->frames[i].frame), stream))
            return false;
    for (size_t kind = FS_GPU_FIRST_CODEC; kind < FS_GPU_CODECS; kind++)
        if (count_of(decoding, kind) && !fs_gpu_codecs[kind]->launch(decoding->states[kind], stream, error))
            return false;
    return true;
}

void fs_gpu_decoding_finish(const struct fs_gpu_decoding *decoding, const uint32_t *flags)
{
    for (size_t i = 0; i < decoding->count; i++)
        decoding->frames[i].compressed->declined |= flags[i] != 0;
}
