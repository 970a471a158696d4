/* One check for every back end, against definitions that are worked out without an engine. On the first
 * difference, each of these describes the case on standard error, says how to run it alone, and returns
 * false.
 *
 *   FRAMESTAT_SEED=N       other cases
 *   FRAMESTAT_CASE=N       only this frame
 *   FRAMESTAT_BATCH=N      only this batch
 *   FRAMESTAT_RECORDING=N  only this recording
 *   FRAMESTAT_TRACE=1      describe each case before it runs, to find one that crashes
 *   FRAMESTAT_WITHOUT=A,B  never ask for these statistics
 */
#pragma once

#include "stats/engine.h"

/* Runs batches of mixed formats, sizes and settings through each lane in turn, pinning some frames if the
 * engine can. */
bool fs_check_engine(struct fs_engine *engine, uint64_t seed, unsigned batches);

/* Makes recordings of each kind from frames of mixed formats, on several lanes at once. */
bool fs_check_recordings(struct fs_engine *engine, uint64_t seed, unsigned count);
