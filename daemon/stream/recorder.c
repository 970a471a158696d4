#include "daemon/stream/recorder.h"

#include "stats/clock.h"

#include <stdlib.h>

#define CATCHING_UP FS_SECOND

bool fs_recorder_held_up(const struct fs_recorder *recorder)
{
    return recorder->starting || fs_now() < recorder->caught_up_at;
}

static bool starts_tap(const struct fs_frame_claim *claim)
{
    return claim->starts && claim->recording->request.has_stream;
}

void fs_recorder_replace(struct fs_recorder *recorder, struct fs_active_recording *recording)
{
    if (recorder->own)
        fs_recording_abort(recorder->own, &(struct fs_error){.code = FS_BAD_REQUEST});
    fs_recording_release(recorder->own);
    recorder->own = recording;
    fs_shared_plan_release(recorder->as_sent);
    fs_shared_plan_release(recorder->filtered);
    recorder->as_sent = recorder->filtered = NULL;
}

static struct fs_shared_plan *bind_plan(struct fs_recorder *recorder,
                                        const struct fs_active_recording *recording,
                                        const struct fs_frame *frame, struct fs_shared_settings *settings,
                                        struct fs_error *error)
{
    bool filtered = recording->request.filtered;
    const struct fs_plan_request request = {
        .frame = frame, .settings = filtered ? settings : NULL, .scope = recorder->scope, .records = true};
    return fs_shared_plan_bind(filtered ? &recorder->filtered : &recorder->as_sent, &request, error);
}

struct fs_shared_plan *fs_recorder_plan(struct fs_recorder *recorder, const struct fs_frame *frame,
                                        struct fs_shared_settings *settings, struct fs_error *error)
{
    struct fs_shared_plan *plan = bind_plan(recorder, recorder->own, frame, settings, error);
    if (!plan && error->code == FS_BAD_FRAME)
        fs_recorder_replace(recorder, NULL);
    return plan;
}

/* NULL if memory ran out; `claims` then stay as they are. */
static struct fs_claims *grow(struct fs_recorder *recorder, struct fs_claims *claims, size_t more,
                              struct fs_error *error)
{
    size_t count = claims ? claims->count : 0;
    struct fs_claims *grown = realloc(claims, sizeof *grown + (count + more) * sizeof *grown->all);
    if (!grown)
        fs_fail(error, FS_INTERNAL, "out of memory");
    else if (!count)
        *grown = (struct fs_claims){.recorder = recorder};
    return grown;
}

/* Takes over the plan. */
static enum fs_claim add_claim(struct fs_claims *claims, struct fs_active_recording *recording,
                               struct fs_shared_plan *plan, bool may_wait, struct fs_error *error)
{
    enum fs_claim claim = fs_recording_claim(recording, &plan->plan->frame, error);
    if (claim == FS_CLAIM_NONE || claim == FS_CLAIM_REFUSED) {
        fs_shared_plan_unbind(plan);
        return claim;
    }
    claims->all[claims->count++] = (struct fs_frame_claim){
        .recording = recording, .plan = plan, .starts = claim == FS_CLAIM_DECISIVE && !recording->started};
    claims->recorder->starting += starts_tap(&claims->all[claims->count - 1]);
    if (claim == FS_CLAIM_DECISIVE && may_wait)
        claims->decisive = claims->recorder->waiting = true;
    return claim;
}

struct fs_claims *fs_recorder_claim(struct fs_recorder *recorder, struct fs_shared_plan *plan,
                                    struct fs_error *error)
{
    struct fs_claims *claims = grow(recorder, NULL, 1, error);
    if (!claims) {
        fs_shared_plan_unbind(plan);
        return NULL;
    }
    if (add_claim(claims, recorder->own, plan, true, error) == FS_CLAIM_NONE)
        *error = recorder->own->error;
    if (claims->count)
        return claims;
    free(claims);
    fs_recorder_replace(recorder, NULL);
    return NULL;
}

void fs_recorder_claim_taps(struct fs_recorder *recorder, const struct fs_shared_plan *measured_with,
                            bool compressed, struct fs_claims **claims)
{
    struct fs_active_recording *found[FS_MAX_TAPS];
    size_t count = fs_taps_find(recorder->taps, measured_with->plan->settings->stream, found);
    if (!count)
        return;
    struct fs_error error;
    struct fs_claims *grown = grow(recorder, *claims, count, &error);
    *claims = grown ? grown : *claims;
    for (size_t i = 0; i < count; i++) {
        struct fs_shared_plan *plan = grown ? bind_plan(recorder, found[i], &measured_with->plan->frame,
                                                        measured_with->settings, &error)
                                            : NULL;
        if (plan) /* a camera doesn't wait for a tap, unless this frame may yet turn out to be damaged */
            add_claim(grown, found[i], plan, compressed, &error);
        else
            fs_recording_refuse(found[i], &error);
        fs_recording_release(found[i]);
    }
}

static void settle(struct fs_claims *claims, const struct fs_report *measured)
{
    if (claims->settled)
        return;
    claims->settled = true;
    for (const struct fs_frame_claim *claim = claims->all; claim < claims->all + claims->count; claim++)
        if (fs_recording_settle(claim->recording, claim->skipped ? NULL : measured))
            claims->completes |= !claim->recording->request.has_stream;
}

enum fs_settlement fs_claims_settle(struct fs_claims *claims, const struct fs_report *measured,
                                    struct fs_error *error)
{
    settle(claims, measured);
    if (!claims->completes)
        return FS_SETTLED;
    const struct fs_active_recording *recording = claims->all[0].recording;
    if (!recording->done)
        return FS_SETTLING;
    if (recording->made)
        return FS_SETTLED;
    fs_fail(error, recording->error.code, "the reference \"%s\" was not made: %s", recording->request.name,
            recording->error.message);
    return FS_NOT_MADE;
}

void fs_claims_free(struct fs_claims *claims)
{
    struct fs_recorder *recorder = claims->recorder;
    settle(claims, NULL);
    if (recorder->own && recorder->own->done)
        fs_recorder_replace(recorder, NULL);
    for (const struct fs_frame_claim *claim = claims->all; claim < claims->all + claims->count; claim++) {
        if (starts_tap(claim)) {
            recorder->starting--;
            recorder->caught_up_at = fs_now() + CATCHING_UP;
        }
        fs_shared_plan_unbind(claim->plan);
        fs_recording_release(claim->recording);
    }
    recorder->waiting &= !claims->decisive;
    free(claims);
}
