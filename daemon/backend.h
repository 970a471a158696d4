/* Choosing and trying the engine. */
#pragma once

#include "config/config.h"
#include "stats/engine.h"

struct fs_engine *fs_backend_open(const struct fs_config *config, struct fs_error *error);

/* Measures a known frame on every lane. */
bool fs_backend_try(struct fs_engine *engine, struct fs_error *error);
