/* The CUDA back end of a build without the toolkit. */
#include "gpu/engine.h"

struct fs_engine *fs_gpu_engine_create(unsigned device, unsigned streams, struct fs_error *error)
{
    (void)device;
    (void)streams;
    fs_fail(error, FS_INTERNAL, "this program was built without CUDA");
    return NULL;
}
