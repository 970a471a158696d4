/* The probe and the decoder: they stay inside their buffers, and agree on what a JPEG needs. */
#include "decode/jpeg.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fs_jpeg_shape shape;
    struct fs_error error;
    if (!fs_jpeg_probe(data, size, size % 2, &shape, &error) || fs_frame_bytes(&shape.frame) > FS_MIB)
        return 0;
    uint8_t *pixels = malloc(fs_frame_bytes(&shape.frame));
    char warning[FS_MAX_WARNING];
    /* libjpeg asks for a backing store if the probe allowed it too little memory. */
    if (pixels && !fs_jpeg_decode(data, size, &shape, pixels, warning, &error) &&
        strstr(error.message, "Backing store"))
        abort();
    free(pixels);
    return 0;
}
