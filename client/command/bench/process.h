/* What a process has used, from /proc. */
#pragma once

#include <sys/types.h>

/* NaN for what can't be known. */
struct fs_process {
    double at, cpu_seconds, rss_bytes, rss_anon_bytes;
};

/* The process that listens on a socket, or 0 if it is systemd or in another container. */
pid_t fs_peer_process(int socket);

struct fs_process fs_process_sample(pid_t pid);

double fs_process_cores(const struct fs_process *before, const struct fs_process *after);
