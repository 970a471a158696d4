#include "tests/unit/cpu/engine_check.h"

#include "tests/unit/cpu/check_case.h"
#include "tests/unit/cpu/recording_check.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_BATCH 8

static bool number_from(const char *variable, uint64_t *number)
{
    const char *text = getenv(variable);
    if (text)
        *number = strtoull(text, NULL, 0);
    return text;
}

static bool tracing(void)
{
    return getenv("FRAMESTAT_TRACE");
}

static bool check_cases(struct fs_engine *engine, unsigned lane, const uint64_t *seeds, size_t count)
{
    struct fs_case *cases[MAX_BATCH];
    struct fs_work batch[MAX_BATCH] = {0};
    for (size_t i = 0; i < count; i++) {
        cases[i] = fs_case_create(seeds[i]);
        fs_case_hold(cases[i], engine);
        if (seeds[i] & 16)
            fs_case_pin(cases[i]);
        if (seeds[i] & 32)
            fs_case_pin_totals(cases[i]);
        if (tracing())
            fs_case_describe(cases[i]);
        batch[i] = cases[i]->work;
    }
    struct fs_error error;
    bool measured = engine->run(engine, lane, batch, count, &error) == FS_MEASURED, same = measured;
    if (!measured)
        fprintf(stderr, "the batch failed: %s\n", error.message);
    for (size_t i = 0; i < count; i++) {
        if (!measured)
            fs_case_describe(cases[i]);
        if (same && !(same = fs_check_case(cases[i])))
            fprintf(stderr, "FRAMESTAT_CASE=%" PRIu64 " runs it alone\n", seeds[i]);
        fs_case_destroy(cases[i]);
    }
    return same;
}

static bool check_batch(struct fs_engine *engine, unsigned lane, uint64_t seed)
{
    uint64_t state = seed, seeds[MAX_BATCH];
    size_t count = fs_random_in(&state, 1, MAX_BATCH);
    for (size_t i = 0; i < count; i++)
        seeds[i] = fs_random(&state);
    if (tracing())
        fprintf(stderr, "FRAMESTAT_BATCH=%" PRIu64 "\n", seed);
    bool same = check_cases(engine, lane, seeds, count);
    if (!same)
        fprintf(stderr, "FRAMESTAT_BATCH=%" PRIu64 " runs its batch alone\n", seed);
    return same;
}

bool fs_check_engine(struct fs_engine *engine, uint64_t seed, unsigned batches)
{
    if (number_from("FRAMESTAT_CASE", &seed))
        return check_cases(engine, 0, &seed, 1);
    if (number_from("FRAMESTAT_BATCH", &seed))
        return check_batch(engine, 0, seed);
    if (getenv("FRAMESTAT_RECORDING"))
        return true;
    number_from("FRAMESTAT_SEED", &seed);
    bool same = true;
    for (unsigned i = 0; same && i < batches; i++) {
        unsigned lane = i % (FS_COST_CLASSES * engine->lanes);
        same = check_batch(engine, lane, fs_random(&seed));
        if (fs_one_in(&seed, 32))
            engine->rest(engine, lane);
    }
    return same;
}

static bool check_recording(struct fs_engine *engine, uint64_t seed)
{
    if (tracing())
        fprintf(stderr, "FRAMESTAT_RECORDING=%" PRIu64 "\n", seed);
    bool same = fs_check_recording(engine, seed, tracing());
    if (!same)
        fprintf(stderr, "FRAMESTAT_RECORDING=%" PRIu64 " runs it alone\n", seed);
    return same;
}

bool fs_check_recordings(struct fs_engine *engine, uint64_t seed, unsigned count)
{
    if (number_from("FRAMESTAT_RECORDING", &seed))
        return check_recording(engine, seed);
    if (getenv("FRAMESTAT_CASE") || getenv("FRAMESTAT_BATCH"))
        return true;
    number_from("FRAMESTAT_SEED", &seed);
    bool same = true;
    for (unsigned i = 0; same && i < count; i++)
        same = check_recording(engine, fs_random(&seed));
    return same;
}
