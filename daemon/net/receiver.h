/* Follows one frame at a time from its header to the pipeline. A function that returns false is waiting for
 * room: call it again, with the same arguments. */
#pragma once

#include "daemon/batch/job.h"

#include <sys/uio.h>

struct fs_connection;

struct fs_receiver {
    bool active;  /* a frame's bytes are arriving */
    bool refused; /* it has had its error already, and they are thrown away */
    struct fs_header header;
    uint64_t next_seq;
    uint64_t received, started_at;
    uint64_t run_index;  /* the next frame of a run in an attached buffer, or 0 outside one */
    struct fs_job *job;  /* a raw frame's, which holds its pixels */
    struct fs_slot jpeg; /* a JPEG has no job until its size is known */
    uint64_t jpeg_capacity, last_jpeg_bytes;
    struct fs_shared_plan *shared_plan; /* the last frame's, which will probably suit the next */
    struct fs_task_list ready;
};

bool fs_receiver_begin(struct fs_connection *connection, const struct fs_header *header);

/* Where the socket can put the frame's next bytes itself; add them to `received`. It may be empty. */
struct iovec fs_receiver_room(const struct fs_receiver *intake);

bool fs_receiver_append(struct fs_connection *connection, const uint8_t *bytes, size_t count);
bool fs_receiver_complete(struct fs_connection *connection);

/* The parser has refused a header, or the frame that is arriving. */
void fs_receiver_reject(struct fs_connection *connection, const struct fs_header *header,
                        const struct fs_error *error);

/* The input is over. `error`, if there is one, is answered in the name of any frame that was arriving. */
void fs_receiver_abort(struct fs_connection *connection, const struct fs_error *error);

/* Hands the complete frames to the pipeline together. */
void fs_receiver_submit(struct fs_connection *connection);
