/* The daemon's configuration, from its flags and its file. */
#pragma once

#include "protocol/limits.h"
#include "stats/error.h"
#include "stats/settings.h"

#include <linux/limits.h>

#define FS_DEFAULT_SOCKET "/run/framestat/framestat.sock"
#define FS_MAX_SOCKET_PATH 107

enum fs_backend { FS_BACKEND_AUTO, FS_BACKEND_CUDA, FS_BACKEND_CPU };

enum fs_action { FS_SERVE, FS_CHECK_CONFIG, FS_SHOW_HELP, FS_SHOW_VERSION };

/* Which of a listener's clients may change what others use. */
enum fs_control {
    FS_CONTROL_OWNER, /* root and the daemon's user, unless `watch` is false */
    FS_CONTROL_ALL,
    FS_CONTROL_NONE,
};

struct fs_listener_config {
    char path[FS_MAX_SOCKET_PATH + 1];
    unsigned mode;
    bool watch;
    enum fs_control control;
    struct fs_settings settings; /* the defaults, then the file's, the listener's and the flags' */
};

struct fs_config {
    enum fs_action action;
    enum fs_backend backend;
    unsigned device;
    unsigned cuda_streams; /* 1 to 16; 4 by default */
    unsigned threads;      /* 1 to 256; by default as many as the CPU affinity and quota allow */
    unsigned busy_poll_us;
    bool gpu_decode;
    char state[PATH_MAX]; /* the folder, or empty for none */
    struct fs_limits limits;
    struct fs_settings settings; /* for a socket from systemd that no listener names */
    bool default_listener;       /* neither the flags nor the file named a socket */
    size_t listener_count;       /* at least 1 */
    struct fs_listener_config *listeners;
};
