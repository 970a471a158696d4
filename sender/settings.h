/* The arguments of a sender's `set`. */
#pragma once

#include <cJSON.h>

/* The user's settings, with the stream's name and those that a sender relies on. Either may be NULL. Returns
 * NULL unless `settings` is a JSON object. */
cJSON *fs_sender_settings_parse(const char *stream, const char *settings);

/* The text that replaces `earlier`, which may be NULL, with `settings`. Free it with free(). */
char *fs_sender_settings_print(const cJSON *settings, const cJSON *earlier);
