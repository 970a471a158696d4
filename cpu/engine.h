/* The CPU back end. */
#pragma once

#include "stats/engine.h"

enum fs_cpu_feature {
    FS_CPU_AVX2 = 1 << 0,
    FS_CPU_AVX512 = 1 << 1,
    FS_CPU_ANY = FS_CPU_AVX2 | FS_CPU_AVX512,
};

/* The features that this processor has. */
unsigned fs_cpu_features(void);

/* Uses the best of the `allowed` features that this processor has; with none it is the scalar reference. */
struct fs_engine *fs_cpu_engine_create(unsigned lanes, unsigned allowed, struct fs_error *error);
