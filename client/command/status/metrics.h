/* The daemon's status in Prometheus's text format. */
#pragma once

#include <cJSON.h>
#include <stdio.h>

/* `status` is NULL if the daemon didn't answer. `daemon`, unless NULL, labels every metric. */
void fs_write_metrics(FILE *out, const cJSON *status, const char *daemon);
