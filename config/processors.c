#include "config/processors.h"

#include "stats/util.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The file's first or second number. It is 0 for a missing file or a word such as "max". */
static long long read_number(const char *folder, const char *name, bool second)
{
    char path[PATH_MAX], text[64] = "", *rest;
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        return 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    long long first = strtoll(fgets(text, sizeof text, file) ? text : "", &rest, 10);
    long long number = second ? strtoll(rest, NULL, 10) : first;
    fclose(file);
    return number;
}

static unsigned own_quota(const char *folder, bool version_2, unsigned most)
{
    long long quota = read_number(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", false);
    long long period = read_number(folder, version_2 ? "cpu.max" : "cpu.cfs_period_us", version_2);
    return quota > 0 && period > 0 ? (unsigned)FS_MIN((quota - 1) / period + 1, (long long)most) : most;
}

/* Folders can be missing on the way up: a container may have its own group mounted as the top one. */
static unsigned inherited_quota(const char *mount, const char *group, bool version_2, unsigned most)
{
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s%s/", mount, version_2 ? "" : "/cpu", group) >=
        (int)sizeof folder)
        return most;
    for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
        *slash = '\0';
        most = own_quota(folder, version_2, most);
    }
    return most;
}

static bool lists_cpu(char *controllers)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    return false;
}

unsigned fs_cpu_quota(const char *membership, const char *mount, unsigned most)
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return most;
    /* Each line is ID:CONTROLLERS:GROUP, and version 2 lists no controllers. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        bool version_2 = group && !*controllers;
        if (version_2 || (group && lists_cpu(controllers)))
            most = inherited_quota(mount, group, version_2, most);
    }
    fclose(file);
    return most;
}

unsigned fs_usable_processors(unsigned most)
{
    cpu_set_t set;
    /* It fails only where there are more processors than the set can hold. */
    if (sched_getaffinity(0, sizeof set, &set) == 0)
        most = FS_MIN((unsigned)CPU_COUNT(&set), most);
    return fs_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup", most);
}
