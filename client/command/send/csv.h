/* Lines of JSON as rows of CSV. Numbers are copied as text, so none is rounded. */
#pragma once

#include "client/command/command.h"

struct fs_csv;

/* `settings` are those in force. There is one table at a time, on standard output. */
struct fs_csv *fs_csv_open(const cJSON *settings);
void fs_csv_add(struct fs_csv *csv, const char *line);
void fs_csv_close(struct fs_csv *csv);
