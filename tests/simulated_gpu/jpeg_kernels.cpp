/* The JPEG decoder's kernels, as they are. */
#include "tests/simulated_gpu/arithmetic.cuh"

#include "gpu/jpeg/kernels.cu"
