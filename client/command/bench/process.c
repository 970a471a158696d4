#include "client/command/bench/process.h"

#include "client/command/command.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TEXT_BYTES = 8192, USER_TIME_FIELD = 14 };

pid_t fs_peer_process(int socket)
{
    struct ucred peer = {0};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    /* Some sandboxes answer with the caller's own process. */
    return peer.pid == 1 || peer.pid == getpid() ? 0 : peer.pid;
}

static void read_proc(pid_t pid, const char *name, char text[TEXT_BYTES])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    FILE *file = fopen(path, "re");
    text[file ? fread(text, 1, TEXT_BYTES - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
}

static double cpu_seconds(const char *stat)
{
    /* The second field is a name in brackets, which may hold spaces. */
    const char *at = strrchr(stat, ')');
    for (int field = 2; at && field < USER_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    if (!at)
        return NAN;
    char *system;
    double user = strtod(at, &system);
    return (user + strtod(system, NULL)) / (double)sysconf(_SC_CLK_TCK);
}

static double memory_bytes(const char *status, const char *key)
{
    const char *at = strstr(status, key);
    return at ? strtod(at + strlen(key), NULL) * 1024 : NAN;
}

struct fs_process fs_process_sample(pid_t pid)
{
    char stat[TEXT_BYTES], status[TEXT_BYTES];
    double at = fs_now();
    read_proc(pid, "stat", stat);
    read_proc(pid, "status", status);
    return (struct fs_process){at, cpu_seconds(stat), memory_bytes(status, "\nVmRSS:"),
                               memory_bytes(status, "\nRssAnon:")};
}

double fs_process_cores(const struct fs_process *before, const struct fs_process *after)
{
    return (after->cpu_seconds - before->cpu_seconds) / (after->at - before->at);
}
