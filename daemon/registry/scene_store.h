/* Keeps learned scenes in the state folder. Nobody waits for that. */
#pragma once

#include "daemon/registry/named_stream.h"

/* Under the stream's lock. Its file will be made to match its scene, or be removed if it has none. If too
 * many scenes wait already, this one still needs saving. */
void fs_scene_store_later(struct fs_named_stream *stream);
