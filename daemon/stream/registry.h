/* What `status` knows of frames: totals, recent latency, and the latest streams by name. */
#pragma once

#include "protocol/replies/reply.h"

#include <stdio.h>

enum fs_verdict { FS_VERDICT_FRAME, FS_VERDICT_ERROR, FS_VERDICT_DROPPED, FS_VERDICTS };

struct fs_streams;
struct fs_stream;

struct fs_streams *fs_streams_create(void);
void fs_streams_destroy(struct fs_streams *streams);

/* Counts one frame. `held` is the connection's current stream, which this moves to the report's. */
void fs_streams_record(struct fs_streams *streams, struct fs_stream **held, enum fs_verdict verdict,
                       const struct fs_report *report, const struct fs_reply *reply, uint64_t latency_us);

/* The connection has ended. */
void fs_streams_release(struct fs_streams *streams, struct fs_stream **held);

/* Lasts while the stream is held. */
const char *fs_stream_name(const struct fs_stream *stream);

/* Its members of the `status` reply. */
void fs_streams_print(struct fs_streams *streams, FILE *out);
