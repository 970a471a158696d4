/* The members of one JSON line, sorted by key. */
#pragma once

#include "protocol/message.h"
#include "protocol/requests/json_scan.h"

enum fs_key {
    FS_KEY_WIDTH,
    FS_KEY_HEIGHT,
    FS_KEY_FORMAT,
    FS_KEY_BUFFER,
    FS_KEY_OFFSET,
    FS_KEY_ID,
    FS_KEY_STRIDE,
    FS_KEY_SIZE,
    FS_KEY_BAYER,
    FS_KEY_FRAMES,
    FS_KEY_OUT,
    FS_KEY_NUMBER,
    FS_KEY_CAPTURED,
    FS_KEY_FULL_SCALE,
    FS_KEY_COMPRESSION,
    FS_KEY_ARRAYS,
    FS_KEY_PLANE_OFFSETS,
    FS_KEY_PLANE_STRIDES,
    FS_KEY_OP, /* those before it are a frame header's */
    FS_KEY_STREAM,
    FS_KEY_NAME,
    FS_KEY_KEEP,
    FS_KEY_FILTERED,
    FS_KEY_MEASURE,
    FS_KEY_SHARED,
    FS_KEY_TIMEOUT,
    FS_KEY_SPILL,
    FS_KEYS,
};

/* A token that isn't there has no text. */
struct fs_request {
    uint32_t written; /* a bit for each key */
    uint32_t given;   /* those that aren't null; only they have `values` */
    struct fs_token values[FS_KEYS];
    struct fs_token unknown, repeated, with_nul; /* the first such keys */
};

const char *fs_key_name(enum fs_key key);

bool fs_request_scan(struct fs_request *request, const char *text, size_t bytes, struct fs_json_fault *fault);

static inline const struct fs_token *fs_request_value(const struct fs_request *request, enum fs_key key)
{
    return request->given & 1U << key ? &request->values[key] : NULL;
}

/* These fail with FS_BAD_REQUEST. `allowed` has a bit for each key, and `what` names their owner. */
bool fs_request_check_keys(const struct fs_request *request, uint32_t allowed, const char *what,
                           struct fs_error *error);

/* Fails, saying that the key must be `expected` and what it is instead. */
bool fs_request_refuse(const struct fs_request *request, enum fs_key key, const char *expected,
                       struct fs_error *error);

bool fs_request_buffer(const struct fs_request *request, int *buffer, struct fs_error *error);

/* Leaves `boolean` as it is if the key is absent. */
bool fs_request_boolean(const struct fs_request *request, enum fs_key key, bool *boolean,
                        struct fs_error *error);

/* For a request whose keys are checked elsewhere: none is repeated, and nothing holds \u0000. */
bool fs_request_check_text(const struct fs_request *request, struct fs_error *error);
