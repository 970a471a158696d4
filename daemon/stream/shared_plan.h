/* Plans, shared by a stream and the frames that were sent under them. Any thread may read one
 * that a job holds; only the connection's loop counts holders.
 *
 * A plan doesn't hold its references, so neither an idle stream nor a history keeps their memory. Each frame
 * binds the plan instead, which looks the names up again. */
#pragma once

#include "daemon/reference/scope.h"
#include "daemon/stream/judging.h"
#include "stats/engine.h"

/* A name in the settings, and what it meant when the plan was made. */
struct fs_binding {
    const char *name;
    uint64_t serial;
    struct fs_named_reference *reference; /* valid only while the plan is bound */
};

struct fs_shared_plan {
    unsigned holders;
    struct fs_shared_settings *settings; /* NULL for a plan that records frames as they were sent */
    struct fs_plan *plan;
    struct fs_judging judging;
    struct fs_reply_bounds bounds;
    uint64_t work, scratch_bytes;                              /* with those of `health` */
    uint64_t measure_cost, write_cost, write_cost_with_arrays; /* estimated nanoseconds */
    uint32_t binding_count;
    struct fs_binding bindings[FS_MAX_PLAN_REFERENCES];
};

struct fs_plan_request {
    const struct fs_frame *frame;
    struct fs_shared_settings *settings;
    struct fs_scope *scope;
    bool records;
};

/* Returns the plan for one frame, held and bound until fs_shared_plan_unbind(). `*last` holds the plan of the
 * frame before, or NULL, and is replaced if that doesn't suit. */
struct fs_shared_plan *fs_shared_plan_bind(struct fs_shared_plan **last,
                                           const struct fs_plan_request *request, struct fs_error *error);

/* Whether their samples went through the same mask, dark frames and flat fields. */
bool fs_shared_plan_same_references(const struct fs_shared_plan *a, const struct fs_shared_plan *b);

/* The memory that it takes, with its settings. */
uint64_t fs_shared_plan_bytes(const struct fs_shared_plan *shared);

/* These take NULL too. */
void fs_shared_plan_unbind(struct fs_shared_plan *shared);
void fs_shared_plan_release(struct fs_shared_plan *shared);
