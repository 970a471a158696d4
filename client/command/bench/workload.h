/* The frames that the benchmark sends, and the answers that they must get. */
#pragma once

#include "client/command/command.h"
#include "stats/frame.h"

struct fs_workload {
    struct fs_frame frame; /* of raw frames */
    bool raw;
    uint8_t *file; /* the bytes of every frame, or NULL for random ones */
    size_t frame_bytes;
};

/* What a reply must hold, besides its type and `seq`. */
enum fs_check {
    FS_CHECK_COUNT,        /* the `count` worked out here */
    FS_CHECK_REPEAT,       /* the figures that the same frame got before */
    FS_CHECK_REPEAT_COUNT, /* the `count` that it got before, since sums of floats may round either way */
    FS_CHECK_ORDER,        /* nothing more */
};

struct fs_checker {
    enum fs_check check;
    double threshold, valid_low, valid_high;
};

/* What is known about one distinct frame's answer. */
struct fs_expected {
    bool known;
    uint64_t value;
};

void fs_workload_fill(const struct fs_workload *workload, uint8_t *pixels, uint64_t seed);

/* `settings` are those that the daemon says are in force. */
struct fs_checker fs_checker_choose(const struct fs_workload *workload, const cJSON *settings);

struct fs_expected fs_checker_expect(const struct fs_checker *checker, const struct fs_workload *workload,
                                     const uint8_t *pixels);

/* Ends the process if a frame's reply is wrong. */
void fs_checker_verify(const struct fs_checker *checker, struct fs_expected *expected, uint64_t index,
                       const char *reply, size_t length);

/* The whole number after a key such as ,"seq": or the first of a list there; UINT64_MAX if it is missing. */
uint64_t fs_reply_number(const char *reply, const char *key);
