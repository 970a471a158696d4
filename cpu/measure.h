/* Takes frames through their plans' steps and scans. */
#pragma once

#include "cpu/kernels.h"

/* The workspace is prepared for this work. */
void fs_cpu_measure(const struct fs_kernels *kernels, const struct fs_workspace *workspace,
                    const struct fs_work *work);
