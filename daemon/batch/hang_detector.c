#include "daemon/batch/hang_detector.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

/* A batch may take this many times its estimate, which is for a fast machine with nothing else to do. */
#define SLOWEST_FACTOR 1000

void fs_lane_clock_start(struct fs_lane_clock *clock, uint64_t cost)
{
    /* A loop may run a batch in a lane's place. */
    static _Thread_local pid_t thread;
    static _Thread_local clockid_t cpu_clock;
    if (!thread) {
        pthread_getcpuclockid(pthread_self(), &cpu_clock);
        thread = gettid();
    }
    clock->cpu_clock = cpu_clock;
    clock->thread = thread;
    clock->cost = cost;
    clock->batch++;
}

void fs_lane_clock_stop(struct fs_lane_clock *clock)
{
    clock->batch++;
}

/* As opposed to running, waiting for a processor, or stopped by a debugger. Where the state can't be read, it
 * is taken for running, because a false alarm ends every stream. */
static bool is_blocked(pid_t thread)
{
    char path[64], state = 'R';
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool read = fscanf(file, "%*d (%*[^)]) %c", &state) == 1;
    fclose(file);
    return read && (state == 'S' || state == 'D');
}

uint64_t fs_lane_clocks_tick(struct fs_lane_clock *clocks, size_t count)
{
    /* Lanes share a GPU, so any batch may have to wait for the heaviest. */
    uint64_t heaviest = 0, overdue = 0;
    for (size_t i = 0; i < count; i++)
        heaviest = fs_lane_clock_running(&clocks[i]) ? FS_MAX(heaviest, clocks[i].cost) : heaviest;

    for (struct fs_lane_clock *clock = clocks; clock < clocks + count; clock++) {
        uint64_t batch = clock->batch;
        if (batch % 2 == 0)
            continue;
        uint64_t cpu_time = fs_clock_us(clock->cpu_clock);
        /* Ticks are counted, not timed: a pause of any length delays only one. */
        if (batch == clock->seen_batch)
            clock->spent += is_blocked(clock->thread) ? FS_HANG_TICK : cpu_time - clock->cpu_time;
        else
            clock->spent = clock->allowed = 0;
        clock->seen_batch = batch;
        clock->cpu_time = cpu_time;
        clock->allowed = FS_MAX(clock->allowed, heaviest / 1000 * SLOWEST_FACTOR);
        if (clock->spent > clock->allowed)
            overdue = FS_MAX(overdue, clock->spent - clock->allowed);
    }
    return overdue;
}
