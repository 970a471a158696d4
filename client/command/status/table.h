/* The daemon's status as a table for people. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>
#include <stdio.h>

/* A status that is `filtered` by a pattern shows its streams' regions too. */
void fs_write_table(FILE *out, const cJSON *status, bool filtered);
