/* The options that become a connection's settings. The daemon judges their values. */
#pragma once

#include "client/command/option.h"
#include "stats/frame.h"

/* Each one's target is to be the settings' JSON object. */
extern const struct fs_option fs_setting_options[];

/* The raw formats and the statistics, for --help. */
void fs_print_vocabulary(void);

/* Connects and applies `settings`, with replies turned on. */
framestat_client *fs_connect_with(const char *path, const cJSON *settings);

/* The geometry of raw frames. An unknown format is a usage error. */
struct fs_frame fs_raw_frame(const char *format, struct fs_size size);
