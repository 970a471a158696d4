/* The CUDA back end. */
#pragma once

#include "stats/engine.h"

/* One lane for each stream. The error says why there is no usable GPU. */
struct fs_engine *fs_gpu_engine_create(unsigned device, unsigned streams, struct fs_error *error);
