/* Which of a picture's values are shown as black and as white. */
#pragma once

#include "client/command/snapshot/shot.h"

struct fs_levels {
    double black, white;
};

/* They span nearly all the samples that aren't left out, whatever the sample type. White is above black. */
struct fs_levels fs_levels_choose(const struct fs_shot *shot);
