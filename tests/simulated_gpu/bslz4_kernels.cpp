/* The kernels that decode chunks, as they are. */
#include "tests/simulated_gpu/arithmetic.cuh"

#include "gpu/bslz4/kernels.cu"
