/* What `status` knows of frames: totals, recent latency, and the latest streams by name. */
#pragma once

#include "protocol/replies/reply.h"

#include <stdio.h>

enum fs_verdict { FS_VERDICT_FRAME, FS_VERDICT_ERROR, FS_VERDICT_DROPPED, FS_VERDICTS };

struct fs_registry;
struct fs_stream;

struct fs_registry *fs_registry_create(void);
void fs_registry_destroy(struct fs_registry *streams);

/* Counts one frame. `held` is the connection's current stream, which this moves to the report's. */
void fs_registry_record(struct fs_registry *streams, struct fs_stream **held, enum fs_verdict verdict,
                        const struct fs_report *report, const struct fs_reply *reply, uint64_t latency_us);

/* The connection has ended. */
void fs_registry_release(struct fs_registry *streams, struct fs_stream **held);

/* Lasts while the stream is held. */
const char *fs_stream_name(const struct fs_stream *stream);

/* Its members of the `status` reply. */
void fs_registry_print(struct fs_registry *streams, FILE *out);
