/* What each vector source file puts into the table. */
#pragma once

#include "cpu/kernels.h"

void fs_use_gather_avx2(struct fs_kernels *kernels);

/* Those that are compiled for both sets. */
#define FS_VECTOR_FILES(X) X(filters) X(correct) X(sieve) X(whole) X(wide) X(real) X(extremes) X(bins)

#define FS_DECLARE_VECTOR_FILE(file)                                                                         \
    void fs_use_##file##_avx2(struct fs_kernels *kernels);                                                   \
    void fs_use_##file##_avx512(struct fs_kernels *kernels);
FS_VECTOR_FILES(FS_DECLARE_VECTOR_FILE)
