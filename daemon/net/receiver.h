/* Follows one frame at a time, from its header to a complete job. */
#pragma once

#include "daemon/batch/admission.h"

#include <sys/uio.h>

struct fs_receiver {
    struct fs_admitter admitter;
    bool active;  /* a frame's bytes are arriving */
    bool refused; /* it has had its error already, and they are thrown away */
    uint64_t next_seq;
    bool numbered;        /* a frame of this stream has had a `number`... */
    uint64_t last_number; /* ...and this was the last */
    bool upload;          /* the frame in hand is one */
    uint64_t received;
    uint64_t run_index;  /* the next frame of a run in an attached buffer, or 0 outside one */
    struct fs_job *job;  /* a raw frame's, which holds its pixels */
    struct fs_slot slot; /* a compressed frame has no job until it is complete */
    uint64_t capacity;
    uint64_t likely_bytes; /* of the next bare JPEG */
    struct fs_header header;
};

enum fs_receipt_kind {
    FS_RECEIPT_NONE,
    FS_RECEIPT_DEFERRED, /* there is no room yet: make the same call again */
    FS_RECEIPT_JOB,
    FS_RECEIPT_ERROR,
};

/* What came of a call. */
struct fs_receipt {
    struct fs_job *job;
    const struct fs_label
        *label; /* the error's frame, or NULL if that has had its error; until the next call */
    struct fs_label own_label;
    struct fs_error error;
};

/* One header stands for a whole run of attached frames: call it again while `run_index` is not 0. */
enum fs_receipt_kind fs_receiver_begin(struct fs_receiver *receiver, const struct fs_header *header,
                                       struct fs_receipt *receipt);

/* Where the socket can put the frame's next bytes itself; add them to `received`. It may be empty. */
struct iovec fs_receiver_room(const struct fs_receiver *receiver);

enum fs_receipt_kind fs_receiver_append(struct fs_receiver *receiver, const uint8_t *bytes, size_t count,
                                        struct fs_receipt *receipt);
enum fs_receipt_kind fs_receiver_complete(struct fs_receiver *receiver, struct fs_receipt *receipt);

/* The parser has refused a header, or the frame that is arriving. */
enum fs_receipt_kind fs_receiver_reject(struct fs_receiver *receiver, const struct fs_header *header,
                                        const struct fs_error *error, struct fs_receipt *receipt);

/* The input is over. Sets the receipt's label, if a frame was arriving and still needs an answer. */
void fs_receiver_abort(struct fs_receiver *receiver, struct fs_receipt *receipt);

/* The memory charged for the frame that is arriving. */
uint64_t fs_receiver_held_bytes(const struct fs_receiver *receiver);
