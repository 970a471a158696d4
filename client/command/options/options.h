/* Command lines. One table of options drives the parsing and --help. */
#pragma once

#include "client/command/options/option.h"

struct fs_usage {
    const char *synopsis, *summary, *examples;
    int most_operands;
    const struct fs_option *options; /* ended by one with no name */
    cJSON *settings;                 /* if not NULL, the settings' options fill it */
    bool measures_nothing;           /* it takes only the settings that change samples */
    bool takes_no_files;             /* neither frames nor references */
};

struct fs_arguments {
    const char *socket;
    char **operands;
    int operand_count;
};

struct fs_arguments fs_parse_options(int argc, char **argv, const struct fs_usage *usage);
