/* A .npy file: it is refused with a message, or every pixel of its plane is filled from the file's own bytes.
 */
#include "protocol/containers/npy.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <string.h>

/* Into a plane that was full of `fill`, `step` items at a time. */
static float *read_plane(const struct fs_npy *npy, const uint8_t *data, int fill, uint64_t step)
{
    uint64_t items = npy->shape[0] * npy->shape[1];
    float *plane = memset(malloc(items * sizeof *plane), fill, items * sizeof *plane);
    for (uint64_t first = 0; first < items; first += step)
        fs_npy_read_items(npy, data + npy->data_offset + first * npy->item_bytes, first,
                          FS_MIN(step, items - first), plane);
    return plane;
}

/* A reader of a pipe learns the header's length from 12 bytes, and then has no byte behind it. */
static void check_header_alone(const struct fs_npy *whole, const uint8_t *data)
{
    struct fs_npy npy;
    struct fs_error error;
    fs_npy_read_header(&npy, data, 12, &error);
    if (npy.data_offset != whole->data_offset)
        abort();
    uint8_t *header = memcpy(malloc(npy.data_offset), data, npy.data_offset);
    if (!fs_npy_read_header(&npy, header, whole->data_offset, &error) || npy.data_bytes != whole->data_bytes)
        abort();
    free(header);
    uint64_t rest = npy.data_bytes;
    for (uint32_t i = 0; i < npy.dimensions && npy.data_bytes; i++)
        rest /= npy.shape[i];
    if (npy.data_bytes && rest != npy.item_bytes)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fs_npy npy;
    struct fs_error error = {0};
    bool ok = fs_npy_read_header(&npy, data, FS_MIN(size, FS_NPY_MAX_HEADER), &error);
    if (ok ? npy.data_offset > size || !npy.frames : !error.message[0])
        abort();
    if (ok)
        check_header_alone(&npy, data);
    if (!ok || npy.dimensions != 2 || !npy.data_bytes || npy.data_offset + npy.data_bytes > size)
        return 0;
    void *whole = read_plane(&npy, data, 0, size), *pieces = read_plane(&npy, data, 1, 3);
    if (memcmp(whole, pieces, npy.shape[0] * npy.shape[1] * sizeof(float)) != 0)
        abort();
    free(whole);
    free(pieces);
    return 0;
}
