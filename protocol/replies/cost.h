#pragma once

#include "stats/plan.h"

/* About how many nanoseconds one core takes to derive a frame's figures and write its line: within a factor
 * of 3 for most samples. An image counts as if it went into the line. With `arrays`, long figures don't. */
uint64_t fs_reply_cost(const struct fs_plan *plan, bool arrays);
