/* The daemon's life: start, reload, watch over the engine and the loops, stop. */
#pragma once

#include "config/config.h"

/* Serves until it is told to stop or the engine fails, and returns the exit status. A reload reads the same
 * arguments again and replaces `config`. */
int fs_service_run(struct fs_config *config, int argc, char **argv);
