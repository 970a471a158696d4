#pragma once

#include "stats/error.h"

#include <cuda_runtime_api.h>

/* Makes a CUDA call. If it fails, the error names the call and the result is false. */
#define FS_CUDA(error, function, ...) fs_cuda_check(function(__VA_ARGS__), #function, error)

static inline bool fs_cuda_check(cudaError_t status, const char *function, struct fs_error *error)
{
    return status == cudaSuccess ||
           fs_fail(error, FS_INTERNAL, "%s: %s", function, cudaGetErrorString(status));
}
