/* The benchmark's result, as JSON or as a table. */
#pragma once

#include "client/command/bench/load.h"
#include "client/command/bench/process.h"

struct fs_result {
    struct fs_tally tally;
    struct fs_process daemon[2], client[2]; /* when the counting began, and at the end */
};

void fs_bench_report(const struct fs_bench *bench, const struct fs_result *result, bool json);
