/* A complete frame's path off the event loops: a worker decodes it if it is compressed and the engine won't,
 * a lane of the engine measures it and writes its line while the totals are in cache, and its loop is woken.
 *
 * Each cost class has its own workers and lanes, so a light frame never waits for a heavy one. */
#pragma once

#include "daemon/base/fault.h"
#include "daemon/batch/job.h"

struct fs_pipeline;

/* The fault's alert is also sent when the engine starts work that nobody is timing. NULL if memory or
 * threads ran out. */
struct fs_pipeline *fs_pipeline_create(struct fs_engine *engine, struct fs_pool *pool, unsigned workers,
                                       struct fs_fault *fault);
void fs_pipeline_destroy(struct fs_pipeline *pipeline);

/* The next five are for the loops, and lanes pass jobs on with the first two. */
void fs_pipeline_submit(struct fs_pipeline *pipeline, struct fs_task_list *tasks);
void fs_pipeline_submit_one(struct fs_pipeline *pipeline, struct fs_job *job);

/* Measures a small frame on this thread, in an idle lane's place, and posts its wakeup without a signal.
 * False if it must be submitted instead. The thread has been enlisted with the engine. */
bool fs_pipeline_run_here(struct fs_pipeline *pipeline, struct fs_job *job);

/* A job whose plan needs history may come back without its line, or with one that guessed that history
 * wrongly. This writes it, or, if that would hold up the loop, passes the job to a worker and returns false.
 */
bool fs_pipeline_write_line(struct fs_pipeline *pipeline, struct fs_job *job);

/* Passes the job to a worker, to make its `copy`. */
void fs_pipeline_copy_line(struct fs_pipeline *pipeline, struct fs_job *job);

/* For the main thread; see fs_lane_clocks_tick(). */
uint64_t fs_pipeline_tick(struct fs_pipeline *pipeline);

/* True while batches run and the caller should go on ticking. After false, the alert announces the next. */
bool fs_pipeline_needs_ticks(struct fs_pipeline *pipeline);

uint64_t fs_pipeline_batches(const struct fs_pipeline *pipeline);
