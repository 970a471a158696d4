#include "client/command/frames/array.h"

#include "client/command/frames/raw.h"
#include "protocol/containers/npy.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_COLOURS = 4 };

struct fs_array_file {
    struct fs_npy plane; /* the header, as if the file had one */
    uint64_t planes_left;
    const char *format; /* or NULL, and the items are made floats */
};

/* Floats would round 32-bit counts before they are added up. */
static const char *matching_format(const struct fs_npy *npy)
{
    for (size_t i = 0; i < FS_SAMPLE_TYPES && !npy->big_endian && !npy->fortran_order; i++) {
        const struct fs_sample_type *type = &fs_samples[i];
        if (type->bytes == npy->item_bytes && npy->kind == (type->is_float    ? 'f'
                                                            : type->is_signed ? 'i'
                                                                              : 'u'))
            return type->image_format;
    }
    return NULL;
}

static const char *shape_fault(const struct fs_npy *npy)
{
    if (npy->dimensions != 2 && npy->dimensions != 3)
        return "the array must have the shape (height, width) or (frames, height, width)";
    const uint64_t *sides = npy->shape + npy->dimensions - 2;
    if (!npy->data_bytes || sides[0] > FS_MAX_SIDE || sides[1] > FS_MAX_SIDE)
        return "the array is empty, or has a side of over 65,535";
    if (npy->dimensions == 3 && sides[1] <= MOST_COLOURS)
        return "the array's last axis looks like colours; save one plane, such as array[..., 0]";
    if (npy->dimensions == 3 && npy->fortran_order)
        return "the stack is in Fortran order; save numpy.ascontiguousarray() of it";
    return NULL;
}

struct fs_array_file *fs_array_open(struct fs_source *source)
{
    /* A byte at a time, so that a pipe of tiny frames isn't waited for. */
    for (size_t i = 0; i < strlen(FS_NPY_MAGIC); i++)
        if (fs_source_fill(source, i + 1) <= i || fs_source_peek(source)[i] != (uint8_t)FS_NPY_MAGIC[i])
            return NULL;
    size_t waiting = fs_source_fill(source, FS_NPY_MAX_HEADER);
    struct fs_npy npy;
    struct fs_error error;
    const char *fault =
        fs_npy_read_header(&npy, fs_source_peek(source), waiting, &error) ? shape_fault(&npy) : error.message;
    if (fault)
        fs_die(FS_EXIT_FAILED, "%s: %s", source->name, fault);
    fs_source_take(source, npy.data_offset);

    struct fs_array_file *array = fs_need(malloc(sizeof *array));
    *array = (struct fs_array_file){npy, npy.dimensions == 3 ? npy.shape[0] : 1, matching_format(&npy)};
    memcpy(array->plane.shape, npy.shape + npy.dimensions - 2, 2 * sizeof *npy.shape);
    array->plane.dimensions = 2;
    array->plane.data_bytes /= array->planes_left;
    return array;
}

void fs_array_close(struct fs_array_file *array)
{
    free(array);
}

bool fs_array_next(struct fs_array_file *array, struct fs_source *source, FILE *out)
{
    if (!array->planes_left) {
        if (fs_source_fill(source, 1))
            fs_die(FS_EXIT_FAILED, "%s: more bytes follow the array; give each .npy as a file of its own",
                   source->name);
        return false;
    }
    array->planes_left--;
    const struct fs_npy *plane = &array->plane;
    const uint8_t *items = fs_source_take_whole(source, plane->data_bytes);
    struct fs_raw raw = {.size = {plane->shape[1], plane->shape[0]},
                         .format = array->format ? array->format : fs_samples[FS_F32].image_format};
    char header[FS_HEADER_BYTES];
    fs_raw_header(&raw, "", header);
    fputs(header, out);
    if (array->format) {
        fwrite(items, 1, plane->data_bytes, out);
        return true;
    }
    uint64_t count = plane->shape[0] * plane->shape[1];
    float *values = fs_need(reallocarray(NULL, count, sizeof *values));
    fs_npy_read_items(plane, items, 0, count, values);
    fwrite(values, sizeof *values, count, out);
    free(values);
    return true;
}
