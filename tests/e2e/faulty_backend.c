/* Linked into framestatd-faulty: the real engine, which misbehaves on the marked frames of faulty.py. */
#include "config/config.h"
#include "stats/engine.h"
#include "tests/e2e/stand_in_decoder.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MARKER_HEIGHT 77
#define TROUBLED_HEIGHT 78 /* such a plane's width is ten times a call, plus a fault */

enum call { START_RECORDING = 1, ADD, FINISH_RECORDING, DROP_RECORDING, HOLD, RELEASE };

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
static atomic_long in_engine; /* references and recordings */

static enum fault fault_in(enum call call, uint32_t width, uint32_t height)
{
    return height == TROUBLED_HEIGHT && width / 10 == call ? width % 10 : NO_FAULT;
}

static enum fault fault_of(const struct fs_work *batch, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct fs_frame *frame = &batch[i].plan->frame;
        if (frame->height == MARKER_HEIGHT && !batch[i].compressed && batch[i].pixels[0] != NO_FAULT)
            return batch[i].pixels[0];
        if (batch[i].recording && fault_in(ADD, frame->width, frame->height))
            return fault_in(ADD, frame->width, frame->height);
    }
    return every_batch;
}

static void hold_while_gate_exists(void)
{
    fputs("injected: holding a batch\n", stderr);
    while (access(gate, F_OK) == 0)
        usleep(20000);
}

/* FS_MEASURED if the real call is to follow. */
static enum fs_outcome inject(enum fault fault, struct fs_error *error)
{
    if (fault == FAULT_NO_MEMORY || fault == FAULT_BROKEN) {
        fs_fail(error, FS_INTERNAL, "injected failure");
        return fault == FAULT_BROKEN ? FS_BROKEN : FS_NO_MEMORY;
    }
    if (fault == FAULT_HELD)
        hold_while_gate_exists();
    return FS_MEASURED;
}

static enum fs_outcome run_faulty(struct fs_engine *engine, unsigned lane, const struct fs_work *batch,
                                  size_t count, struct fs_error *error)
{
    enum fs_outcome outcome = inject(fault_of(batch, count), error);
    return outcome ? outcome : sound.run(engine, lane, batch, count, error);
}

static enum fs_outcome hold_faulty(struct fs_engine *engine, struct fs_reference *reference,
                                   struct fs_error *error)
{
    enum fs_outcome outcome = inject(fault_in(HOLD, reference->width, reference->height), error);
    outcome = outcome ? outcome : sound.hold(engine, reference, error);
    in_engine += !outcome;
    return outcome;
}

static void release_faulty(struct fs_engine *engine, struct fs_reference *reference)
{
    inject(fault_in(RELEASE, reference->width, reference->height), &(struct fs_error){0});
    sound.release(engine, reference);
    in_engine--;
}

static enum fs_outcome start_faulty(struct fs_engine *engine, struct fs_recording *recording,
                                    struct fs_error *error)
{
    enum fs_outcome outcome = inject(fault_in(START_RECORDING, recording->width, recording->height), error);
    outcome = outcome ? outcome : sound.start_recording(engine, recording, error);
    in_engine += !outcome;
    return outcome;
}

static enum fs_outcome finish_faulty(struct fs_engine *engine, struct fs_recording *recording, float *values,
                                     struct fs_error *error)
{
    enum fs_outcome outcome = inject(fault_in(FINISH_RECORDING, recording->width, recording->height), error);
    return outcome ? outcome : sound.finish_recording(engine, recording, values, error);
}

static void drop_faulty(struct fs_engine *engine, struct fs_recording *recording)
{
    inject(fault_in(DROP_RECORDING, recording->width, recording->height), &(struct fs_error){0});
    sound.drop_recording(engine, recording);
    in_engine--;
}

/* No sanitizer would see a leak on the card. */
static void destroy_if_empty(struct fs_engine *engine)
{
    if (in_engine)
        abort();
    sound.destroy(engine);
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

    if (strcmp(lasting, "decoding") == 0)
        use_stand_in_decoder(engine);
    sound = *engine;
    engine->run = run_faulty;
    engine->hold = hold_faulty;
    engine->release = release_faulty;
    engine->start_recording = start_faulty;
    engine->finish_recording = finish_faulty;
    engine->drop_recording = drop_faulty;
    engine->destroy = destroy_if_empty;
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
