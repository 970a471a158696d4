/* Seeded random frames and settings, with memory that shows an engine's stray reads and writes. */
#pragma once

#include "stats/engine.h"
#include "tests/unit/cpu/expected.h"
#include "tests/unit/cpu/random.h"
#include "tests/unit/cpu/random_frame.h"

struct fs_case {
    uint64_t seed;
    struct fs_scene scene;
    struct fs_settings settings;
    struct fs_reference references[FS_ROLES]; /* without values unless they were named */
    struct fs_reference_finder finder;
    struct fs_engine *holder;
    struct fs_plan *plan;
    struct fs_work work; /* its outputs are poisoned */

    /* What each channel should hold after the filters. */
    uint32_t plane_count;
    struct fs_expected planes[FS_MAX_CHANNELS];

    /* The pages that hold the pixels. Those before and after them can't be read. */
    uint8_t *pages;
    size_t page_bytes;
};

/* These exit if memory runs out. The second one's settings leave one plane of the frame's size. */
struct fs_case *fs_case_create(uint64_t seed);
struct fs_case *fs_case_create_recordable(uint64_t seed, const struct fs_scene *scene);

/* Has the engine hold the references, and then pin the pixels if it can, until the case is destroyed. */
void fs_case_hold(struct fs_case *made, struct fs_engine *engine);
void fs_case_pin(struct fs_case *made);
void fs_case_pin_totals(struct fs_case *made);

void fs_case_destroy(struct fs_case *made);

/* Whether the bytes around the totals and the image are still poison. */
bool fs_case_fences_hold(const struct fs_case *made);

void fs_case_describe(const struct fs_case *made);
void fs_region_describe(const struct fs_region *region);
