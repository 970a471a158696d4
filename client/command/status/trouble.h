/* Which of a status's streams need attention first. */
#pragma once

#include <cJSON.h>

enum fs_trouble {
    FS_TROUBLE_ALARM,
    FS_TROUBLE_ABSENT, /* it is named, and sends nothing */
    FS_TROUBLE_FAULTS, /* it has had errors, or dropped, missed or failed frames */
    FS_TROUBLE_NONE,
    FS_TROUBLE_PAST, /* it had no name, and has ended */
    FS_TROUBLES,
};

/* The rank depends on the time, so it is fixed before sorting. */
struct fs_ranked {
    const cJSON *entry; /* its key is the stream's name */
    enum fs_trouble trouble;
};

struct fs_ranked fs_rank(const cJSON *entry);

/* For qsort(): the worst first, and then by name. */
int fs_compare_ranks(const void *left, const void *right);

/* "waiting", "ended" or "silent"; NULL while frames come. */
const char *fs_absence(const cJSON *entry);
