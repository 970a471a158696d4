/* The answers that the benchmark's frames must get. */
#pragma once

#include "client/command/bench/workload.h"

/* What a reply must hold, besides its type and `seq`. */
enum fs_verification {
    FS_VERIFY_COUNT,        /* the `count` worked out here */
    FS_VERIFY_REPEAT,       /* the figures that the same frame got before */
    FS_VERIFY_REPEAT_COUNT, /* the `count` that it got before, since other figures may vary */
    FS_VERIFY_ORDER,        /* nothing more */
};

struct fs_checker {
    enum fs_verification check;
    double threshold, valid_low, valid_high;
    const uint8_t *arrays; /* the memory that long results go to, or NULL */
    size_t arrays_bytes;
};

/* What is known about one distinct frame's answer. */
struct fs_expected {
    bool known;
    uint64_t value;
};

/* `settings` are those that the daemon says are in force. */
struct fs_checker fs_checker_choose(const struct fs_workload *workload, const cJSON *settings);

struct fs_expected fs_checker_expect(const struct fs_checker *checker, const struct fs_workload *workload,
                                     const uint8_t *pixels);

/* Ends the process if a frame's reply is wrong. */
void fs_checker_verify(const struct fs_checker *checker, struct fs_expected *expected, uint64_t index,
                       const char *reply, size_t length);

/* The whole number after a key such as ,"seq": or the first of a list there; UINT64_MAX if it is missing. */
uint64_t fs_reply_number(const char *reply, const char *key);
