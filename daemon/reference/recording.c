#include "daemon/reference/recording.h"

#include "daemon/reference/files.h"
#include "stats/clock.h"

#include <inttypes.h>
#include <stdlib.h>

/* While a frame is on its way, the time is looked at this often. */
#define RECHECK_TIME (FS_SECOND / 10)

static uint64_t next_deadline(const struct fs_record_request *request)
{
    return request->has_stream ? fs_now() + (uint64_t)(request->timeout * FS_SECOND) : UINT64_MAX;
}

struct fs_active_recording *fs_recording_create(const struct fs_record_request *request,
                                                struct fs_scope *scope, struct fs_wakeup *wakeup)
{
    struct fs_active_recording *recording = malloc(sizeof *recording);
    if (!recording)
        return NULL;
    /* One frame is its own mean, sum, least and largest, and the largest is the cheapest to keep. */
    bool copies = request->frames == 1 && request->keep != FS_KEEP_VARIANCE;
    *recording = (struct fs_active_recording){.request = *request,
                                              .store = &scope->references->store,
                                              .holders = 1,
                                              .collecting = true,
                                              .scope = scope,
                                              .wakeup = wakeup,
                                              .deadline = next_deadline(request),
                                              .totals.keep = copies ? FS_KEEP_MAX : request->keep};
    pthread_mutex_init(&recording->lock, NULL);
    pthread_mutex_init(&recording->start_lock, NULL);
    return recording;
}

static uint64_t plane_bytes(const struct fs_active_recording *recording)
{
    return fs_reference_bytes(recording->totals.width, recording->totals.height);
}

static struct fs_reference_table *table_of(const struct fs_active_recording *recording)
{
    return recording->request.shared ? &recording->scope->references->shared : &recording->scope->own;
}

static void drop_totals(struct fs_active_recording *recording)
{
    struct fs_engine *engine = recording->store->engine;
    if (atomic_exchange(&recording->started, false))
        engine->drop_recording(engine, &recording->totals);
}

static void destroy(struct fs_call *call)
{
    struct fs_active_recording *recording = FS_CONTAINER(call, struct fs_active_recording, call);
    drop_totals(recording);
    fs_store_freed(recording->store, recording->charge);
    free(recording);
}

void fs_recording_release(struct fs_active_recording *recording)
{
    if (!recording || --recording->holders)
        return;
    fs_store_give_early(recording->store, recording->charge);
    if (recording->started)
        fs_store_run(recording->store, plane_bytes(recording), &recording->call, destroy);
    else
        destroy(&recording->call);
}

/* Collecting. All that is static here is called with the lock held. */

static void give_up(struct fs_active_recording *recording, const struct fs_error *cause)
{
    if (!recording->collecting)
        return;
    recording->collecting = false;
    recording->error = *cause;
    fs_wakeup_queue_signal(fs_wakeup_post_flag(recording->wakeup, &recording->done));
}

void fs_recording_abort(struct fs_active_recording *recording, const struct fs_error *cause)
{
    pthread_mutex_lock(&recording->lock);
    give_up(recording, cause);
    pthread_mutex_unlock(&recording->lock);
}

void fs_recording_refuse(struct fs_active_recording *recording, const struct fs_error *cause)
{
    pthread_mutex_lock(&recording->lock);
    if (recording->claimed < recording->request.frames)
        give_up(recording, cause);
    pthread_mutex_unlock(&recording->lock);
}

static bool take_size(struct fs_active_recording *recording, const struct fs_frame *frame,
                      struct fs_error *error)
{
    const struct fs_record_request *request = &recording->request;
    struct fs_scope *scope = recording->scope;
    uint64_t bytes = fs_reference_bytes(frame->width, frame->height);
    uint64_t beside = request->shared ? 0 : fs_reference_table_bytes_beside(&scope->own, request->name);
    if (beside + bytes > scope->limit)
        return fs_fail(error, FS_TOO_LARGE,
                       "the reference \"%s\" would take %" PRIu64 " bytes, and this connection has %" PRIu64
                       " left of %" PRIu64 " (reference_bytes): forget some, or raise that limit",
                       request->name, bytes, scope->limit - beside, scope->limit);
    uint64_t charge = bytes + (uint64_t)frame->width * frame->height * fs_keep_bytes(recording->totals.keep);
    uint64_t most = FS_MAX(recording->store->limit / 2, 2 * scope->limit); /* so that others can record too */
    if (charge > most)
        return fs_fail(error, FS_TOO_LARGE,
                       "recording \"%s\" takes %" PRIu64 " bytes, and one recording may take %" PRIu64
                       ": raise reference_bytes or reference_total_bytes",
                       request->name, charge, most);
    fs_store_give(recording->store, recording->charge);
    recording->charge = 0;
    if (!fs_store_take(recording->store, charge, error))
        return false;
    recording->charge = charge;
    recording->totals.width = frame->width;
    recording->totals.height = frame->height;
    return true;
}

static bool suits(struct fs_active_recording *recording, const struct fs_frame *frame, struct fs_error *error)
{
    const struct fs_recording *totals = &recording->totals;
    if (frame->width == totals->width && frame->height == totals->height)
        return true;
    /* A JPEG that turned out to be damaged has not fixed the size. */
    if (!recording->claimed && !recording->started)
        return take_size(recording, frame, error);
    return fs_fail(error, FS_BAD_FRAME,
                   "the recording of \"%s\" has ended: its frames are %" PRIu32 "x%" PRIu32
                   ", but this one's size is %" PRIu32 "x%" PRIu32,
                   recording->request.name, totals->width, totals->height, frame->width, frame->height);
}

static enum fs_claim claim(struct fs_active_recording *recording, const struct fs_frame *frame,
                           struct fs_error *error)
{
    if (!recording->collecting || recording->claimed == recording->request.frames)
        return FS_CLAIM_NONE;
    if (!suits(recording, frame, error)) {
        give_up(recording, error);
        return FS_CLAIM_REFUSED;
    }
    recording->holders++;
    recording->claimed++;
    return recording->claimed == 1 || recording->claimed == recording->request.frames ? FS_CLAIM_DECISIVE
                                                                                      : FS_CLAIM_TAKEN;
}

enum fs_claim fs_recording_claim(struct fs_active_recording *recording, const struct fs_frame *frame,
                                 struct fs_error *error)
{
    pthread_mutex_lock(&recording->lock);
    enum fs_claim result = claim(recording, frame, error);
    pthread_mutex_unlock(&recording->lock);
    return result;
}

bool fs_recording_start(struct fs_active_recording *recording, struct fs_error *error)
{
    if (recording->started)
        return true;
    struct fs_store *store = recording->store;
    pthread_mutex_lock(&recording->start_lock);
    bool started =
        recording->started ||
        fs_fault_check(store->fault, store->engine->start_recording(store->engine, &recording->totals, error),
                       error);
    recording->started = started;
    pthread_mutex_unlock(&recording->start_lock);
    if (!started)
        fs_recording_abort(recording, error);
    return started;
}

static void end_if_overdue(struct fs_active_recording *recording)
{
    const struct fs_record_request *request = &recording->request;
    if (fs_now() < recording->deadline)
        return;
    struct fs_error cause;
    fs_fail(&cause, FS_BAD_REQUEST,
            "no frame of it was measured within the timeout of %g s, after %" PRIu32 " of %" PRIu32
            ": check the stream's name, or raise \"timeout\"",
            request->timeout, recording->added, request->frames);
    give_up(recording, &cause);
}

uint64_t fs_recording_check_time(struct fs_active_recording *recording)
{
    pthread_mutex_lock(&recording->lock);
    if (recording->claimed == recording->added)
        end_if_overdue(recording);
    uint64_t now = fs_now(), due = recording->deadline > now ? recording->deadline : now + RECHECK_TIME;
    due = recording->collecting ? due : 0;
    pthread_mutex_unlock(&recording->lock);
    return due;
}

/* Finishing. Nothing else changes the recording by now, and its owner waits. */

static void conclude(struct fs_active_recording *recording, bool made)
{
    recording->made =
        made && fs_reference_table_put(table_of(recording), recording->result, &recording->error);
    fs_named_reference_release(recording->result);
    fs_wakeup_queue_signal(fs_wakeup_post_flag(recording->wakeup, &recording->done));
    fs_recording_release(recording);
}

static void save(struct fs_call *call)
{
    struct fs_active_recording *recording = FS_CONTAINER(call, struct fs_active_recording, call);
    struct fs_references *references = recording->scope->references;
    conclude(recording,
             fs_reference_table_reserve(&references->shared, recording->request.name, &recording->error) &&
                 fs_reference_file_write(references->folder, recording->result, &recording->error));
}

static bool make_reference(struct fs_active_recording *recording, struct fs_error *error)
{
    struct fs_store *store = recording->store;
    struct fs_recording *totals = &recording->totals;
    struct fs_named_reference *result = recording->result = fs_named_reference_create(
        store, recording->request.name, totals->width, totals->height, recording->request.frames, error);
    bool filled = result && fs_fault_check(store->fault,
                                           store->engine->finish_recording(store->engine, totals,
                                                                           result->plane.values, error),
                                           error);
    drop_totals(recording);
    fs_store_give(store, recording->charge - plane_bytes(recording));
    recording->charge = 0;
    return filled && fs_named_reference_seal(result, error);
}

static void finish(struct fs_call *call)
{
    struct fs_active_recording *recording = FS_CONTAINER(call, struct fs_active_recording, call);
    struct fs_folder *folder = recording->scope->references->folder;
    bool made = make_reference(recording, &recording->error);
    if (made && recording->request.shared && folder)
        fs_runner_push(&folder->runner, call, save);
    else
        conclude(recording, made);
}

bool fs_recording_settle(struct fs_active_recording *recording, const struct fs_report *added)
{
    pthread_mutex_lock(&recording->lock);
    if (added) {
        recording->added++;
        recording->last_seq = added->label.seq;
        recording->last_time_us = added->time_us;
        recording->deadline = next_deadline(&recording->request);
    } else {
        recording->claimed--;
        end_if_overdue(recording); /* failing frames may follow each other without a gap */
    }
    bool last = recording->collecting && recording->added == recording->request.frames;
    recording->collecting &= !last;
    pthread_mutex_unlock(&recording->lock);
    if (last) {
        recording->holders++;
        fs_store_run(recording->store, plane_bytes(recording), &recording->call, finish);
    }
    return last;
}
