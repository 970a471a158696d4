/* A check's condition, as people write one. */
#pragma once

#include "client/command/command.h"

/* Gives `check` the `figure`, `min` and `max` of such text as mean>50, 50<=mean<200, mean=50..200 or
 * beam.converged=true. It changes the text, and is false if that is malformed. */
bool fs_read_condition(cJSON *check, char *text);

/* Cuts the spaces off both ends. */
char *fs_trim(char *text);
