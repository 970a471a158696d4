/* The card's JPEG decoder stays inside its arrays, and takes only what libjpeg decodes alike and in silence.
 */
#include "tests/fuzz/target.h"
#include "tests/unit/gpu/jpeg_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fs_jpeg_effort effort;
    fs_jpeg_model_check(data, size, FS_MIB, &effort);
    return 0;
}
