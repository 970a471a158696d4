/* How many threads can run at once. libuv counts the CPU quota only from version 1.49 on. */
#pragma once

/* The least of `most`, the processors in the affinity mask and the CPU quota, rounded up. At least 1. */
unsigned fs_usable_processors(unsigned most);

/* The least of `most` and the quotas, rounded up, of a process's control groups and their ancestors.
 * `membership` names a file like /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. */
unsigned fs_cpu_quota(const char *membership, const char *mount, unsigned most);
