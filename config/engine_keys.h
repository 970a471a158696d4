/* The keys that choose and size the engine, which the file and the flags share. */
#pragma once

#include "config/config.h"

struct cJSON;

#define FS_MAX_THREADS 256

/* Applies those of "backend", "device", "cuda_streams" and "threads" that the object has. */
bool fs_engine_keys_apply(struct fs_config *config, const struct cJSON *object, struct fs_error *error);
