/* Streams and events. Work waits in its stream until the host waits for it, and then runs on the waiting
 * thread, so that a missing wait shows. */
#pragma once

#include <cuda_runtime_api.h>

/* Returns `bytes` of zeros for `run`'s argument, to be filled in and then passed to fs_sim_enqueue(). */
void *fs_sim_operation(void (*run)(void *argument), size_t bytes);
cudaError_t fs_sim_enqueue(cudaStream_t stream, void *argument);
