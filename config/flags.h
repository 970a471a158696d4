/* The command line, before it is laid over the file. */
#pragma once

#include "config/config.h"

#include <stdio.h>

struct cJSON;

struct fs_flags {
    enum fs_action action;
    const char *socket, *file, *state; /* NULL if not given */
    struct cJSON *engine, *settings;   /* the other flags, under the file's keys */
};

/* Destroy `flags` even if it fails. */
bool fs_flags_read(struct fs_flags *flags, int argc, char **argv, struct fs_error *error);
void fs_flags_destroy(struct fs_flags *flags);

void fs_config_print_help(FILE *out);
