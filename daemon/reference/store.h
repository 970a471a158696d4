/* The memory of references, within `reference_total_bytes`, and the threads that make and free them. Any
 * thread may call these functions, but a loop none that is marked as slow. */
#pragma once

#include "daemon/base/fault.h"
#include "daemon/base/runner.h"

struct fs_store {
    struct fs_engine *engine;
    struct fs_fault *fault;
    struct fs_runner small, large; /* so that a small plane never waits for a large one */
    atomic_uint_fast64_t bytes, limit;
    atomic_uint_fast64_t freeing; /* no longer among `bytes`, but not freed yet */
    atomic_uint_fast64_t last_serial;
};

/* A reference with its name. It lasts while a table or a job holds it. */
struct fs_named_reference {
    char name[FS_MAX_REFERENCE_NAME + 1];
    uint32_t frames;
    uint64_t serial; /* unlike its address, never used again */
    struct fs_reference plane;
    atomic_uint holders;
    bool in_engine;
    struct fs_store *store;
    struct fs_call call;
};

/* False if memory or threads ran out; destroy it all the same. */
bool fs_store_init(struct fs_store *store, struct fs_engine *engine, struct fs_fault *fault);
void fs_store_destroy(struct fs_store *store);

/* So much is yet to be freed that nothing can be taken. Whoever can wait should. */
static inline bool fs_store_is_behind(const struct fs_store *store)
{
    return store->freeing > store->limit;
}

/* Fails with FS_TOO_LARGE. */
bool fs_store_take(struct fs_store *store, uint64_t bytes, struct fs_error *error);
void fs_store_give(struct fs_store *store, uint64_t bytes);

/* Gives back memory that a call is about to free, so that its owner can use the room at once. The call then
 * reports it. */
void fs_store_give_early(struct fs_store *store, uint64_t bytes);
void fs_store_freed(struct fs_store *store, uint64_t bytes);

/* Waits a second at most for those calls. False if one may hang, and the store can't be destroyed. */
bool fs_store_await_freed(const struct fs_store *store);

/* Runs a call whose time goes with a plane of this size. */
void fs_store_run(struct fs_store *store, uint64_t plane_bytes, struct fs_call *call,
                  void (*run)(struct fs_call *call));

static inline uint64_t fs_reference_bytes(uint32_t width, uint32_t height)
{
    return (uint64_t)width * height * sizeof(float);
}

static inline uint64_t fs_named_reference_bytes(const struct fs_named_reference *reference)
{
    return fs_reference_bytes(reference->plane.width, reference->plane.height);
}

/* Takes over bytes that the caller has taken for it, also when it fails. The caller holds it, fills in its
 * values and then seals it. */
struct fs_named_reference *fs_named_reference_create(struct fs_store *store, const char *name, uint32_t width,
                                                     uint32_t height, uint32_t frames,
                                                     struct fs_error *error);

/* Makes it ready for plans. Slow. */
bool fs_named_reference_seal(struct fs_named_reference *reference, struct fs_error *error);

/* Takes NULL too. */
void fs_named_reference_release(struct fs_named_reference *reference);
