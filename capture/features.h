/* A GenICam camera's features. */
#pragma once

#include <arv.h>
#include <cJSON.h>
#include <stdbool.h>

/* Sets an entry's `features` in order. The error names the feature. */
bool fs_features_set(ArvCamera *camera, const cJSON *features, GError **error);

/* Whether any of the camera's triggers is on. */
bool fs_features_triggered(ArvCamera *camera);
