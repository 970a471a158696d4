/* The options --check and --health. Each one's target is the settings' JSON object. */
#pragma once

#include "client/command/options/option.h"

/* [NAME:]CONDITION[ for SECONDS] */
fs_option_reader fs_read_check;

/* Nothing, false, or KEY=VALUE,... */
fs_option_reader fs_read_health;

/* For --help. */
void fs_print_check_help(void);

/* Joins the checks to the rest of a command line: the statistics that they need are added to `stats`, which
 * starts as a copy of `others` (or empty, for NULL) if it wasn't given. */
void fs_settle_checks(cJSON *settings, const cJSON *others);

/* Whether frames measured with these settings have those keys. */
bool fs_has_health(const cJSON *settings);
bool fs_has_alarms(const cJSON *settings);
