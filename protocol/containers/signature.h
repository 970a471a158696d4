/* What a message's first bytes say it is, and the remedy for those that are none of ours. */
#pragma once

#include "stats/error.h"

#define FS_MAX_SIGNATURE 12

enum fs_start {
    FS_START_UNDECIDED, /* more bytes are needed */
    FS_START_FOREIGN,
    FS_START_BYTE_ORDER_MARK,
    FS_START_JSON,
    FS_START_NETPBM,
    FS_START_JPEG,
    FS_START_MULTIPART,
    FS_START_Y4M,
    FS_START_Y4M_FRAME,
};

/* Ask after each byte, so that the answer doesn't depend on how they were split. Without `naming`, foreign
 * bytes aren't waited for to learn what they are. */
enum fs_start fs_signature_find(const uint8_t *first, size_t bytes, bool naming);

/* Fills `error` for bytes that are foreign, or still undecided when the input ends. */
void fs_signature_refuse(const uint8_t *first, size_t bytes, struct fs_error *error);

static inline bool fs_is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}
