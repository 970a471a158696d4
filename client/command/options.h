/* Command lines. One table of options drives the parsing and --help. */
#pragma once

#include "client/command/command.h"

struct fs_option;

/* Stores an option's argument in its target; false if the argument is malformed. */
typedef bool fs_option_reader(const struct fs_option *option, const char *argument);

struct fs_option {
    const char *name;
    const char *argument; /* its name in --help, or NULL if there is none */
    const char *help;
    fs_option_reader *read;
    void *target;
};

struct fs_usage {
    const char *synopsis, *summary, *examples;
    int most_operands;
    const struct fs_option *options; /* ended by one with no name */
    cJSON *settings;                 /* if not NULL, the settings' options fill it */
};

struct fs_arguments {
    const char *socket;
    char **operands;
    int operand_count;
};

struct fs_size {
    unsigned width, height;
};

struct fs_arguments fs_parse_options(int argc, char **argv, const struct fs_usage *usage);

fs_option_reader fs_read_flag;   /* bool */
fs_option_reader fs_read_text;   /* const char * */
fs_option_reader fs_read_amount; /* double, at least 0 */
fs_option_reader fs_read_count;  /* uint64_t, at least 1, with K, M or G for powers of 1,024 */
fs_option_reader fs_read_size;   /* struct fs_size */

/* Reads up to `most` finite numbers with any of `separators` between them. Returns how many, or 0. */
int fs_split_numbers(const char *text, const char *separators, double *numbers, int most);
