/* The way of a complete frame off the loops: workers decode it if it is a JPEG, a lane of the engine measures
 * it and writes its line while the totals are in cache, and its loop is told. */
#pragma once

#include "daemon/batch/job.h"

struct fs_pipeline;

/* `alert` is sent when the engine breaks, and when it starts work that nobody is timing. */
struct fs_pipeline *fs_pipeline_create(struct fs_engine *engine, unsigned workers, uv_async_t *alert);
void fs_pipeline_destroy(struct fs_pipeline *pipeline);

/* Takes the tasks of one connection's jobs. */
void fs_pipeline_submit(struct fs_pipeline *pipeline, struct fs_job_source *source,
                        struct fs_task_list *tasks);

/* Has a lane stay awake until then. */
void fs_pipeline_expect(struct fs_pipeline *pipeline, uint64_t until);

/* A line with `motion` can only be written in order: the job comes back with none. This writes it, or returns
 * false and sends the job round again, if it is too long for a loop to write. */
bool fs_pipeline_write_in_order(struct fs_pipeline *pipeline, struct fs_job *job);

/* Why the engine is broken, or NULL. */
const char *fs_pipeline_fault(struct fs_pipeline *pipeline);

/* How long the slowest running batch has taken, less what its size excuses; 0 if none is. */
uint64_t fs_pipeline_delay(struct fs_pipeline *pipeline);

/* True while batches run and the caller should go on timing them. After false, `alert` announces the next. */
bool fs_pipeline_needs_timing(struct fs_pipeline *pipeline);

uint64_t fs_pipeline_batches(const struct fs_pipeline *pipeline);
