/* A compressed frame's two ways to pixels. The engine decodes it if it can. The host's libraries take the
 * rest, and whatever the engine declines, so they alone judge damage and both back ends give the same lines.
 */
#pragma once

#include "daemon/memory/pool.h"
#include "decode/bslz4/bslz4.h"
#include "decode/jpeg.h"
#include "protocol/message.h"

#include <stdatomic.h>

/* What all connections share. Any thread may use it. */
struct fs_decoders {
    struct fs_engine *engine;
    atomic_bool engine_allowed;
    atomic_uint_fast64_t by_engine, by_host; /* frames */
};

/* How often the engine has declined a connection's frames of late. It belongs to the loop, and starts as 0.
 */
struct fs_decline_rate {
    unsigned score, passed_over;
};

/* A job's compressed frame. All zeros is none. */
struct fs_encoded {
    struct fs_compressed compressed;
    struct fs_slot slot; /* holds the bytes, unless an attached buffer does */
    struct fs_frame frame;
    union {
        struct fs_jpeg_shape jpeg;
        struct fs_bslz4_shape bslz4;
    };
    uint64_t host_cost;          /* nanoseconds */
    uint64_t host_bytes;         /* all that the host's way takes, with the pixels */
    enum fs_partition partition; /* for those */
    struct fs_decoding decoding; /* if the engine takes it */
    bool cut_off;                /* by the end of the input */
    bool truncated;              /* and it lacks pixels */
    char warning[FS_MAX_WARNING];
};

static inline bool fs_decoders_use_engine(const struct fs_decoders *decoders)
{
    return decoders->engine->can_decode && decoders->engine_allowed;
}

/* Where a slot that the engine will read belongs, for a loop whose pinned partition is `pinned`. */
enum fs_partition fs_decoding_partition(enum fs_partition pinned, uint64_t bytes);

/* Reads the headers of a frame whose bytes, slot and partition are set, and finds all that the host's way
 * needs. */
bool fs_encoded_probe(struct fs_encoded *encoded, const struct fs_header *header, bool colour,
                      uint64_t frame_bytes, struct fs_error *error);

/* Whether the engine should try it, which sets `decoding`. */
bool fs_encoded_offer(struct fs_encoded *encoded, const struct fs_decoders *decoders,
                      struct fs_decline_rate *rate);

/* After the engine has tried a frame. */
void fs_decline_rate_note(struct fs_decline_rate *rate, bool declined);

/* The host's way, for a worker. It takes `pixels` from the pool, which the caller frees also after a failure.
 */
bool fs_encoded_decode(struct fs_encoded *encoded, struct fs_pool *pool, struct fs_slot *pixels,
                       struct fs_error *error);
