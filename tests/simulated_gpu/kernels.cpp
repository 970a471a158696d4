/* The engine's kernels, as they are. */
#include "tests/simulated_gpu/arithmetic.cuh"

#include "gpu/kernels.cu"
