/* Frames whose results can be worked out on paper, for every back end. */
#pragma once

#include "stats/engine.h"

/* Runs a group of cmocka tests, and returns how many failed. */
int fs_run_known_cases(struct fs_engine *tested);
