/* The options that make regions. Each one's target is the settings' JSON object. */
#pragma once

#include "client/command/options/option.h"

fs_option_reader fs_read_rectangle, fs_read_ellipse, fs_read_polygon;

/* These change a region that came earlier on the command line. */
fs_option_reader fs_read_region_stats, fs_read_region_threshold;
