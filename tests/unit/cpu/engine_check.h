/* One check for every back end. */
#pragma once

#include "stats/engine.h"

/* Runs seeded batches of mixed formats, sizes and settings through each lane in turn, pinning some frames if
 * the engine can. Images must equal the scalar reference's, and totals those of the reference's planes. On
 * the first difference it describes the case on standard error and returns false. */
bool fs_check_engine(struct fs_engine *engine, uint64_t seed, unsigned batches);
