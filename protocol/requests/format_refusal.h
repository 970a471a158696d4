/* Why a format's name is refused. */
#pragma once

#include "stats/error.h"

/* Fills `error` with the meanings of a name that has several, the cause and remedy for a format that we can't
 * measure, or the names nearest to an unknown one. Returns false. */
bool fs_format_refuse(const char *name, struct fs_error *error);
