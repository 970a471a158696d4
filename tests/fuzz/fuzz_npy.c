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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fs_npy npy;
    struct fs_error error = {0};
    bool ok = fs_npy_read_header(&npy, data, FS_MIN(size, FS_NPY_MAX_HEADER), &error);
    if (ok ? npy.data_offset > size || !npy.frames : !error.message[0])
        abort();
    if (!ok || npy.dimensions != 2 || !npy.data_bytes || npy.data_offset + npy.data_bytes > size)
        return 0;
    void *whole = read_plane(&npy, data, 0, size), *pieces = read_plane(&npy, data, 1, 3);
    if (memcmp(whole, pieces, npy.shape[0] * npy.shape[1] * sizeof(float)) != 0)
        abort();
    free(whole);
    free(pieces);
    return 0;
}
