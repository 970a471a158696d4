/* One random recording, through an engine and from its definition. */
#pragma once

#include "stats/engine.h"

/* With `trace`, it describes the frames before they run. */
bool fs_check_recording(struct fs_engine *engine, uint64_t seed, bool trace);
