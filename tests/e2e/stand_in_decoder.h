/* Makes any engine take compressed frames, as the CUDA engine does, so that the daemon's side of that is
 * tested without one. */
#pragma once

#include "stats/engine.h"

/* Frames of this height are declined, and a batch with one of the next runs out of memory. */
#define DECLINED_HEIGHT 79
#define OVERSIZED_HEIGHT 80

void use_stand_in_decoder(struct fs_engine *engine);
