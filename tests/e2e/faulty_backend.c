/* Linked into framestatd-faulty: the real engine, which misbehaves on the marked frames of faulty.py. */
#include "config/config.h"
#include "stats/engine.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MARKER_HEIGHT 77

enum fault { NO_FAULT, FAULT_NO_MEMORY, FAULT_BROKEN, FAULT_HELD }; /* a marked frame's first pixel */

struct fs_engine *__real_fs_backend_open(const struct fs_config *config, struct fs_error *error);
struct fs_engine *__wrap_fs_backend_open(const struct fs_config *config, struct fs_error *error);

static struct fs_engine sound;

static void *sleep_for_good(void *unused)
{
    for (;;)
        pause();
    return unused;
}

/* A profiler or a preloaded library may start a thread before main(), and signals may be delivered to it. */
__attribute__((constructor)) static void start_foreign_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, sleep_for_good, NULL) == 0)
        pthread_detach(thread);
}
static enum fault every_batch;
static const char *gate;

static enum fault fault_of(const struct fs_work *batch, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (batch[i].plan->frame.height == MARKER_HEIGHT && batch[i].pixels[0] != NO_FAULT)
            return batch[i].pixels[0];
    return every_batch;
}

static void hold_while_gate_exists(void)
{
    fputs("injected: holding a batch\n", stderr);
    while (access(gate, F_OK) == 0)
        usleep(20000);
}

static enum fs_outcome run_faulty(struct fs_engine *engine, unsigned lane, const struct fs_work *batch,
                                  size_t count, struct fs_error *error)
{
    enum fault fault = fault_of(batch, count);
    if (fault == FAULT_NO_MEMORY || fault == FAULT_BROKEN) {
        fs_fail(error, FS_INTERNAL, "injected failure");
        return fault == FAULT_BROKEN ? FS_BROKEN : FS_NO_MEMORY;
    }
    if (fault == FAULT_HELD)
        hold_while_gate_exists();
    return sound.run(engine, lane, batch, count, error);
}

static bool refuse_to_pin(struct fs_engine *engine, void *memory, size_t bytes)
{
    (void)engine, (void)memory, (void)bytes;
    return false;
}

static void never_pinned(struct fs_engine *engine, void *memory)
{
    (void)engine, (void)memory;
    abort();
}

struct fs_engine *__wrap_fs_backend_open(const struct fs_config *config, struct fs_error *error)
{
    struct fs_engine *engine = __real_fs_backend_open(config, error);
    const char *lasting = getenv("FRAMESTAT_FAULT");
    gate = getenv("FRAMESTAT_GATE");
    if (!engine || !lasting || !gate)
        return engine;

    sound = *engine;
    engine->run = run_faulty;
    engine->short_work = 0; /* a batch that is held back is not about to end, however small */
    if (strcmp(lasting, "unpinned") == 0) {
        engine->pin = refuse_to_pin;
        engine->unpin = never_pinned;
    } else if (strcmp(lasting, "broken") == 0) {
        every_batch = FAULT_BROKEN;
    } else if (strcmp(lasting, "held") == 0) {
        every_batch = FAULT_HELD;
    }
    return engine;
}
