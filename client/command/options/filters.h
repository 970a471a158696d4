/* The option --filter. Its target is the settings' JSON object. */
#pragma once

#include "client/command/options/option.h"

/* NAME, or NAME=VALUE,... where each value stands in its place or as KEY=VALUE. */
fs_option_reader fs_read_filter;
