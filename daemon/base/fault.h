/* Whether the engine has broken. Any thread that calls the engine may report it, and the main thread acts. */
#pragma once

#include "stats/engine.h"

#include <stdatomic.h>
#include <uv.h>

struct fs_fault {
    uv_async_t *alert; /* sent at the first report */
    atomic_bool breaking, broken;
    struct fs_error cause; /* once it is `broken` */
};

/* Takes what an engine call returned, and tells whether the call worked. */
static inline bool fs_fault_check(struct fs_fault *fault, enum fs_outcome outcome,
                                  const struct fs_error *error)
{
    if (outcome == FS_BROKEN && !atomic_exchange(&fault->breaking, true)) {
        fault->cause = *error;
        fault->broken = true;
        uv_async_send(fault->alert);
    }
    return outcome == FS_MEASURED;
}
