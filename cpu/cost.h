#pragma once

#include "stats/plan.h"

/* About how many nanoseconds one core takes to measure a frame: within a factor of 3, with the vector
 * kernels. The scalar ones are slower throughout. */
uint64_t fs_cpu_cost(const struct fs_plan *plan);
