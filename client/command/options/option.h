/* One option of a command line, and the readers of the usual kinds of argument. */
#pragma once

#include "client/command/command.h"

struct fs_option;

/* Stores an option's argument in its target; false if the argument is malformed. */
typedef bool fs_option_reader(const struct fs_option *option, const char *argument);

struct fs_option {
    const char *name;
    const char *argument; /* its name in --help, or NULL if there is none; [=NAME] if it may be left out */
    const char *help;
    fs_option_reader *read;
    void *target;
};

struct fs_size {
    unsigned width, height;
};

struct fs_whole {
    bool given;
    uint64_t value;
};

/* Free the list. */
struct fs_texts {
    const char **list;
    size_t count;
};

void fs_texts_add(struct fs_texts *texts, const char *text);

fs_option_reader fs_read_flag;   /* bool */
fs_option_reader fs_read_text;   /* const char * */
fs_option_reader fs_read_texts;  /* struct fs_texts, for an option that may be repeated */
fs_option_reader fs_read_amount; /* double, at least 0 */
fs_option_reader fs_read_count;  /* uint64_t, at least 1, with K, M or G for powers of 1,024 */
fs_option_reader fs_read_whole;  /* struct fs_whole */
fs_option_reader fs_read_size;   /* struct fs_size */

/* In any case. The words end with NULL. */
bool fs_is_one_of(const char *text, const char *const *words);
bool fs_means_off(const char *text);

/* Reads up to `most` finite numbers with any of `separators` between them. Returns how many, or 0. */
int fs_split_numbers(const char *text, const char *separators, double *numbers, int most);
