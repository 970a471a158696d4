/* The text under a snapshot: which frame it is, and what its colours mean. */
#pragma once

#include "client/command/snapshot/overlay.h"

/* Makes the canvas taller. Each line is also printed to `copy`, unless that is NULL. */
void fs_caption_add(struct fs_overlay *overlay, FILE *copy);
