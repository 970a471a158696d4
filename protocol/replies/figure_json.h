/* A statistic's figure as JSON. */
#pragma once

#include "stats/figure.h"

char *fs_write_figure(char *at, const struct fs_figure *figure);

/* A value that a derivation gave. */
char *fs_write_derived(char *at, struct fs_value value);

/* The number that a client reads for a value other than a box: NaN for null, and 1 or 0 for a boolean.
 * `listing` is the array that it came from, or NULL. */
double fs_value_as_printed(struct fs_value value, const struct fs_listing *listing);

/* The most that is written for this statistic of this window, apart from an image's data. */
uint64_t fs_figure_bound(const struct fs_statistic *statistic, const struct fs_plan *plan,
                         const struct fs_window *window);

/* How much of the bound of `spots` is for its list. */
uint64_t fs_spot_list_bound(const struct fs_window *window);
