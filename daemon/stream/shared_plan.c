#include "daemon/stream/shared_plan.h"

#include "protocol/replies/cost.h"

#include <stdlib.h>

static void release_references(const struct fs_shared_plan *shared, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        fs_named_reference_release(shared->bindings[i].reference);
}

static struct fs_named_reference *look_up(const struct fs_shared_plan *shared, struct fs_scope *scope,
                                          const char *name)
{
    return fs_settings_name_is_tuned(shared->settings, name)
               ? fs_reference_table_find(&scope->references->shared, name)
               : fs_scope_find(scope, name);
}

struct search {
    struct fs_shared_plan *shared;
    struct fs_scope *scope;
};

static const struct fs_reference *find_and_hold(void *context, const char *name)
{
    const struct search *search = context;
    struct fs_shared_plan *shared = search->shared;
    struct fs_named_reference *reference = look_up(shared, search->scope, name);
    if (!reference)
        return NULL;
    shared->bindings[shared->binding_count++] = (struct fs_binding){name, reference->serial, reference};
    return &reference->plane;
}

static void estimate(struct fs_shared_plan *shared, const struct fs_engine *engine)
{
    const struct fs_plan *plan = shared->plan, *health = shared->judging.health;
    shared->bounds = fs_reply_bounds(plan);
    shared->bounds.line += plan->records ? 0 : fs_judgement_bound(plan->settings);
    shared->work = engine->work ? engine->work(plan) : plan->work;
    shared->scratch_bytes = plan->scratch_bytes;
    shared->measure_cost = engine->cost(plan);
    shared->write_cost = fs_reply_cost(plan, false);
    shared->write_cost_with_arrays = fs_reply_cost(plan, true);
    if (health) {
        /* The two share their upload. */
        shared->work += health->work - FS_MIN(fs_plan_input_span(health), fs_plan_input_span(plan));
        shared->scratch_bytes += health->scratch_bytes;
        shared->measure_cost += engine->cost(health) + fs_health_cost(health);
    }
}

/* It is bound already. */
static struct fs_shared_plan *create(const struct fs_plan_request *request, struct fs_error *error)
{
    struct fs_shared_plan *shared = malloc(sizeof *shared);
    if (!shared) {
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    *shared = (struct fs_shared_plan){.holders = 1, .settings = request->settings};
    const struct fs_reference_finder finder = {find_and_hold, &(struct search){shared, request->scope}};
    const struct fs_settings *settings = request->settings ? request->settings->values : NULL;
    shared->plan = request->records ? fs_plan_create_recording(request->frame, settings, &finder, error)
                                    : fs_plan_create(request->frame, settings, &finder, error);
    fs_settings_hold(shared->settings);
    /* The mask is looked up first. */
    const struct fs_reference *mask =
        shared->plan && *shared->plan->settings->mask ? shared->plan->references[0] : NULL;
    if (!shared->plan ||
        (!request->records && !fs_judging_plan(&shared->judging, shared->plan, mask, error))) {
        fs_shared_plan_unbind(shared);
        return NULL;
    }
    estimate(shared, request->scope->references->store.engine);
    return shared;
}

static bool suits(const struct fs_shared_plan *shared, const struct fs_plan_request *request)
{
    const struct fs_frame *planned = &shared->plan->frame, *frame = request->frame;
    return shared->settings == request->settings && fs_frame_alike(planned, frame) &&
           fs_frame_same_rows(planned, frame);
}

/* False if a name has come to mean something else. */
static bool bind_again(const struct fs_shared_plan *shared, struct fs_scope *scope)
{
    for (uint32_t i = 0; i < shared->binding_count; i++) {
        struct fs_named_reference *reference = look_up(shared, scope, shared->bindings[i].name);
        if (!reference || reference->serial != shared->bindings[i].serial) {
            fs_named_reference_release(reference);
            release_references(shared, i);
            return false;
        }
    }
    return true;
}

struct fs_shared_plan *fs_shared_plan_bind(struct fs_shared_plan **last,
                                           const struct fs_plan_request *request, struct fs_error *error)
{
    if (!*last || !suits(*last, request) || !bind_again(*last, request->scope)) {
        fs_shared_plan_release(*last);
        *last = create(request, error);
    }
    if (*last)
        (*last)->holders++;
    return *last;
}

void fs_shared_plan_unbind(struct fs_shared_plan *shared)
{
    if (shared)
        release_references(shared, shared->binding_count);
    fs_shared_plan_release(shared);
}

/* Labels are looked up last, and change no sample. */
static uint32_t operand_count(const struct fs_shared_plan *shared)
{
    return shared->binding_count - (shared->plan->labels != NULL);
}

bool fs_shared_plan_same_references(const struct fs_shared_plan *a, const struct fs_shared_plan *b)
{
    if (operand_count(a) != operand_count(b))
        return false;
    for (uint32_t i = 0; i < operand_count(a); i++)
        if (a->bindings[i].serial != b->bindings[i].serial)
            return false;
    return true;
}

uint64_t fs_shared_plan_bytes(const struct fs_shared_plan *shared)
{
    return sizeof *shared + fs_plan_bytes(shared->plan) +
           fs_judging_plan_bytes(&shared->judging, shared->plan);
}

void fs_shared_plan_release(struct fs_shared_plan *shared)
{
    if (!shared || --shared->holders)
        return;
    fs_settings_release(shared->settings);
    fs_judging_destroy(&shared->judging);
    free(shared->plan);
    free(shared);
}
