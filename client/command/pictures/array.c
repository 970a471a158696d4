/* The frames of a .npy file: a plane, or a stack of planes. */
#include "client/command/pictures/readers.h"
#include "protocol/containers/npy.h"

#include <string.h>

enum { MOST_COLOURS = 4, LONGEST_PREAMBLE = 12 };

/* It waits for no byte behind the header, since the pipe may be a live one. */
static struct fs_npy read_header(struct fs_source *source)
{
    struct fs_npy npy;
    struct fs_error error;
    size_t waiting = fs_source_fill(source, LONGEST_PREAMBLE);
    fs_npy_read_header(&npy, fs_source_peek(source), FS_MIN(waiting, LONGEST_PREAMBLE), &error);
    waiting = fs_source_fill(source, FS_MIN(npy.data_offset, FS_NPY_MAX_HEADER));
    if (!fs_npy_read_header(&npy, fs_source_peek(source), FS_MIN(waiting, FS_NPY_MAX_HEADER), &error))
        fs_refuse("%s", error.message);
    fs_source_take(source, npy.data_offset);
    return npy;
}

static void settle_shape(struct fs_npy *npy)
{
    if (npy->dimensions < 2)
        fs_refuse("the array must have the shape (height, width) or (frames, height, width)");
    if (!npy->data_bytes)
        fs_refuse("the array is empty");
    if (npy->dimensions > 2 && npy->shape[npy->dimensions - 1] == 1)
        npy->dimensions--;
    else if (npy->dimensions > 2 && npy->shape[npy->dimensions - 1] <= MOST_COLOURS)
        fs_refuse("the array's last axis looks like colours, whose order a .npy doesn't say; save one plane, "
                  "such as array[..., 0], or save it as PNG or TIFF");
}

/* In Fortran order the planes are interleaved, with the first axis running fastest. */
static void gather_plane(const struct fs_npy *npy, const uint8_t *items, uint64_t plane, uint64_t planes,
                         const struct fs_picture *picture)
{
    uint64_t first =
        npy->dimensions == 4 ? plane % npy->shape[1] * npy->shape[0] + plane / npy->shape[1] : plane;
    uint8_t *at = picture->samples;
    for (uint64_t y = 0; y < picture->height; y++)
        for (uint64_t x = 0; x < picture->width; x++)
            at = mempcpy(at, items + ((x * picture->height + y) * planes + first) * npy->item_bytes,
                         npy->item_bytes);
}

void fs_read_array(struct fs_source *source, struct fs_picture_output *output)
{
    struct fs_npy npy = read_header(source);
    settle_shape(&npy);
    struct fs_picture picture = {.width = npy.shape[npy.dimensions - 1],
                                 .height = npy.shape[npy.dimensions - 2],
                                 .channels = 1,
                                 .kind = npy.kind,
                                 .item_bytes = npy.item_bytes,
                                 .big_endian = npy.big_endian};
    size_t bytes = fs_picture_bytes(&picture);
    uint64_t planes = npy.data_bytes / bytes;
    bool interleaved = npy.fortran_order && planes > 1;
    struct fs_mapping stack = interleaved ? fs_source_map(source, 0) : (struct fs_mapping){0};
    if (interleaved && stack.size < npy.data_bytes)
        fs_refuse("it ends inside the array");

    for (uint64_t plane = 0; plane < planes; plane++) {
        fs_picture_allocate(&picture);
        if (interleaved) {
            gather_plane(&npy, stack.bytes, plane, planes, &picture);
            source->offset += bytes;
        } else if (npy.fortran_order) {
            gather_plane(&npy, fs_source_take_whole(source, bytes), 0, 1, &picture);
        } else {
            fs_source_copy_whole(source, picture.samples, bytes);
        }
        fs_picture_write(output, picture);
    }
    if (interleaved)
        fs_mapping_close(&stack);
}
