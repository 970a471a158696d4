/* The parts of a status reply that `status` and `top` both show. */
#pragma once

#include "client/command/display.h"

#include <cJSON.h>

enum { FS_SUMMARY_LINES = 3, FS_SUMMARY_BYTES = 2048 };

void fs_summarize_daemon(const cJSON *status, char lines[FS_SUMMARY_LINES][FS_SUMMARY_BYTES]);

/* As in "references dark, flat", or empty. */
void fs_summarize_references(const cJSON *status, char line[FS_SUMMARY_BYTES]);

/* As in "dark, frozen". The names are as users gave them, and not yet safe to print. */
void fs_summarize_names(const cJSON *names, char line[FS_SUMMARY_BYTES]);

/* A frame's single-number statistics, as in "count 12  mean 99.5". */
void fs_summarize_figures(const cJSON *frame, char line[FS_SUMMARY_BYTES]);
void fs_summarize_region(const cJSON *region, char line[FS_SUMMARY_BYTES]);

/* The Unix time of a stream's latest frame; NaN if it has had none. */
double fs_last_time(const cJSON *stream);

/* Seconds since a Unix time. */
double fs_age(double time);
