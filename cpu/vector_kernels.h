/* What each vector source file puts into the table. Those with two names are compiled for both sets. */
#pragma once

#include "cpu/kernels.h"

void fs_use_gather_avx2(struct fs_kernels *kernels);
void fs_use_filters_avx2(struct fs_kernels *kernels);
void fs_use_filters_avx512(struct fs_kernels *kernels);
void fs_use_whole_avx2(struct fs_kernels *kernels);
void fs_use_whole_avx512(struct fs_kernels *kernels);
void fs_use_real_avx2(struct fs_kernels *kernels);
void fs_use_real_avx512(struct fs_kernels *kernels);
