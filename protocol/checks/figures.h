/* Reads the figures that a frame's checks name, as its line prints them. NaN stands for one that is null or
 * absent. */
#pragma once

#include "protocol/replies/reply.h"

struct fs_check_plan;

/* For a plan whose settings have checks. Release it with free(); NULL if memory ran out. */
struct fs_check_plan *fs_check_plan_create(const struct fs_plan *plan);
size_t fs_check_plan_bytes(uint32_t check_count);

/* Gives a figure for each check. No statistic is derived twice, so it costs no more than writing the line. */
void fs_checks_read(const struct fs_check_plan *checks, const struct fs_report *report, double *figures);

/* Fills in those that name a figure of `health`, which is known only in the frame's turn. */
void fs_checks_read_health(const struct fs_check_plan *checks, const double *health, double *figures);
