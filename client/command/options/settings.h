/* The options that become a connection's settings. The daemon judges their values. */
#pragma once

#include "client/command/options/option.h"

/* Each one's target is to be the settings' JSON object. The first say what is measured, and the second what
 * is done to the samples before that. */
extern const struct fs_option fs_statistic_options[], fs_sample_options[];

/* For --help. */
void fs_print_sample_help(bool takes_files);
void fs_print_statistics(void);

/* The setting that an option of this name changes. It may be the same text, changed. */
const char *fs_setting_key(char *option);

/* Calls `visit` for each member that names a reference. */
typedef void fs_reference_visitor(void *context, cJSON *owner, const char *key);
void fs_visit_references(cJSON *settings, fs_reference_visitor *visit, void *context);

/* Applies `settings`, with replies turned on. */
void fs_apply_settings(framestat_client *client, const cJSON *settings);

/* Those in the last answer, such as all in force right after that. Release them with cJSON_Delete(). */
cJSON *fs_applied_settings(const framestat_client *client);
