/* Netpbm and PFM headers, and the samples of the plain-text kinds. */
#pragma once

#include "protocol/limits.h"
#include "protocol/message.h"

enum fs_netpbm_step {
    FS_NETPBM_MORE,
    FS_NETPBM_DONE,
    FS_NETPBM_DONE_BEFORE, /* the byte belongs to what follows */
    FS_NETPBM_FAILED,
};

struct fs_netpbm {
    char kind; /* the character after P */
    bool in_comment, crlf, awaiting_newline;
    uint8_t previous;
    unsigned fields; /* that have ended, the signature first */
    char word[48];
    size_t word_bytes;
    uint64_t header_bytes, width, height;
    uint64_t samples, samples_due;
    uint32_t maxval, value;
    bool in_sample;
};

void fs_netpbm_start(struct fs_netpbm *netpbm, char kind);

/* Takes one byte of the header. Once it is done, the cleared `header` describes the frame. */
enum fs_netpbm_step fs_netpbm_header_byte(struct fs_netpbm *netpbm, uint8_t byte,
                                          const struct fs_limits *limits, struct fs_header *header,
                                          struct fs_error *error);

/* Takes one byte of a plain raster, and adds up to two bytes of binary sample to `samples`. */
enum fs_netpbm_step fs_netpbm_plain_byte(struct fs_netpbm *netpbm, uint8_t byte, uint8_t *samples,
                                         size_t *filled, struct fs_error *error);
