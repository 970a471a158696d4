/* The engine's general kernels, as they are. */
#include "tests/simulated_gpu/arithmetic.cuh"

#include "gpu/general/kernels.cu"
