#include "daemon/reference/store.h"

#include "stats/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_SMALL_PLANE (2 * FS_MIB)
#define THREADS_FOR_LARGE 2
#define HUGE_PAGE (2 * FS_MIB)

bool fs_store_init(struct fs_store *store, struct fs_engine *engine, struct fs_fault *fault)
{
    store->engine = engine;
    store->fault = fault;
    return fs_runner_start(&store->small, "fs-reference", 1, engine) &&
           fs_runner_start(&store->large, "fs-reference", THREADS_FOR_LARGE, engine);
}

void fs_store_destroy(struct fs_store *store)
{
    fs_runner_stop(&store->large);
    fs_runner_stop(&store->small);
}

bool fs_store_take(struct fs_store *store, uint64_t bytes, struct fs_error *error)
{
    if (fs_store_is_behind(store))
        return fs_fail(error, FS_TOO_LARGE,
                       "more than reference_total_bytes of older references is being freed: try again");
    uint_fast64_t used = store->bytes, limit = store->limit;
    while (used + bytes <= limit)
        if (atomic_compare_exchange_weak(&store->bytes, &used, used + bytes))
            return true;
    return fs_fail(error, FS_TOO_LARGE,
                   "the reference needs %" PRIu64 " bytes while it is made, and %" PRIu64 " of the %" PRIu64
                   " for all are in use (reference_total_bytes): forget some, or raise that limit",
                   bytes, used, limit);
}

void fs_store_give(struct fs_store *store, uint64_t bytes)
{
    store->bytes -= bytes;
}

void fs_store_give_early(struct fs_store *store, uint64_t bytes)
{
    store->freeing += bytes;
    store->bytes -= bytes;
}

void fs_store_freed(struct fs_store *store, uint64_t bytes)
{
    store->freeing -= bytes;
}

bool fs_store_await_freed(const struct fs_store *store)
{
    for (uint64_t until = fs_now() + FS_SECOND; store->freeing && fs_now() < until;)
        usleep(1000);
    return !store->freeing;
}

void fs_store_run(struct fs_store *store, uint64_t plane_bytes, struct fs_call *call,
                  void (*run)(struct fs_call *call))
{
    fs_runner_push(plane_bytes <= LARGEST_SMALL_PLANE ? &store->small : &store->large, call, run);
}

static float *allocate_values(uint64_t bytes)
{
    void *values;
    if (posix_memalign(&values, bytes >= HUGE_PAGE ? HUGE_PAGE : FS_CACHE_LINE, bytes + FS_REFERENCE_SLACK) !=
        0)
        return NULL;
    if (bytes >= HUGE_PAGE)
        madvise(values, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    memset((char *)values + bytes, 0, FS_REFERENCE_SLACK);
    return values;
}

struct fs_named_reference *fs_named_reference_create(struct fs_store *store, const char *name, uint32_t width,
                                                     uint32_t height, uint32_t frames, struct fs_error *error)
{
    uint64_t bytes = fs_reference_bytes(width, height);
    struct fs_named_reference *reference = malloc(sizeof *reference);
    float *values = reference ? allocate_values(bytes) : NULL;
    if (!values) {
        free(reference);
        fs_store_give(store, bytes);
        fs_fail(error, FS_INTERNAL, "out of memory: the system refused %" PRIu64 " bytes", bytes);
        return NULL;
    }
    *reference = (struct fs_named_reference){.frames = frames,
                                             .serial = ++store->last_serial,
                                             .plane = {.width = width, .height = height, .values = values},
                                             .holders = 1,
                                             .store = store};
    snprintf(reference->name, sizeof reference->name, "%s", name);
    return reference;
}

bool fs_named_reference_seal(struct fs_named_reference *reference, struct fs_error *error)
{
    struct fs_store *store = reference->store;
    fs_reference_summarize(&reference->plane);
    reference->in_engine =
        fs_fault_check(store->fault, store->engine->hold(store->engine, &reference->plane, error), error);
    return reference->in_engine;
}

static void destroy(struct fs_call *call)
{
    struct fs_named_reference *reference = FS_CONTAINER(call, struct fs_named_reference, call);
    struct fs_store *store = reference->store;
    if (reference->in_engine)
        store->engine->release(store->engine, &reference->plane);
    free(reference->plane.values);
    fs_store_freed(store, fs_named_reference_bytes(reference));
    free(reference);
}

void fs_named_reference_release(struct fs_named_reference *reference)
{
    if (!reference || --reference->holders)
        return;
    uint64_t bytes = fs_named_reference_bytes(reference);
    fs_store_give_early(reference->store, bytes);
    fs_store_run(reference->store, bytes, &reference->call, destroy);
}
