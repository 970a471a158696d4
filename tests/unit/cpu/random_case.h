/* Seeded random frames and settings, with memory that shows an engine's stray reads and writes. */
#pragma once

#include "stats/engine.h"

struct fs_case {
    uint64_t seed;
    const char *format;
    struct fs_settings settings;
    struct fs_plan *plan;
    struct fs_work work; /* its outputs are poisoned */

    /* The pages that hold the pixels. Those before and after them can't be read. */
    uint8_t *pages;
    size_t page_bytes;
};

uint64_t fs_random(uint64_t *state);

/* From `low` to `high`, both included. */
uint32_t fs_random_in(uint64_t *state, uint32_t low, uint32_t high);

/* Exits if memory runs out. */
struct fs_case *fs_case_create(uint64_t seed);
void fs_case_destroy(struct fs_case *made);

/* Whether the bytes around the totals and the image are still poison. */
bool fs_case_fences_hold(const struct fs_case *made);

void fs_case_describe(const struct fs_case *made);

/* Zeros; exits if memory runs out. */
void *fs_test_memory(size_t count, size_t size);
