#include "client/command/bench/checker.h"

#include "client/command/options/checks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_KEY ",\"count\":"
#define ARRAY_START "{\"offset\":"
#define SHAPE_KEY ",\"shape\":"

/* Reading all of a long array would make the client slower than the daemon. */
enum { ARRAY_PROBES = 64 };

static bool countable(const struct fs_workload *workload, const cJSON *settings)
{
    const struct fs_format *format = &workload->frame.format;
    bool plain = fs_workload_is_plain(workload) &&
                 (format->coding != FS_CODING_F32 || format->colour == FS_MONO) &&
                 (format->colour != FS_RGB || format->planes == 1);
    return workload->kind == FS_FRAMES_RAW && plain &&
           cJSON_GetArraySize(fs_member(settings, "filters")) == 0 &&
           strcmp(fs_string(settings, "channels"), "luma") == 0 && !*fs_string(settings, "mask");
}

static double number_or(const cJSON *value, double otherwise)
{
    return value && cJSON_IsNumber(value) ? value->valuedouble : otherwise;
}

static struct fs_checker counting_checker(const struct fs_frame *frame, const cJSON *settings)
{
    const cJSON *threshold = fs_member(settings, "threshold"), *valid = fs_member(settings, "valid");
    bool no_zeros = frame->format.depth && !cJSON_IsArray(valid);
    return (struct fs_checker){.check = FS_VERIFY_COUNT,
                               .threshold = number_or(cJSON_IsArray(threshold) ? threshold->child : threshold,
                                                      frame->full_scale / 2),
                               .valid_low = number_or(cJSON_GetArrayItem(valid, 0), no_zeros ? 1 : -DBL_MAX),
                               .valid_high = number_or(cJSON_GetArrayItem(valid, 1), DBL_MAX)};
}

static bool measured_anywhere(const cJSON *settings, const char *statistic)
{
    const cJSON *region;
    cJSON_ArrayForEach (region, fs_member(settings, "regions"))
        if (fs_lists(fs_member(region, "stats"), statistic))
            return true;
    return fs_lists(fs_member(settings, "stats"), statistic);
}

struct fs_checker fs_checker_choose(const struct fs_workload *workload, const cJSON *settings)
{
    bool counted = fs_lists(fs_member(settings, "stats"), "count");
    if (counted && countable(workload, settings))
        return counting_checker(&workload->frame, settings);

    /* Sums of floats may round either way. After a drop, motion compares other frames. */
    const cJSON *filters = fs_member(settings, "filters");
    if (workload->floats || fs_lists(filters, "subtract_row_mean") || fs_lists(filters, "correct") ||
        measured_anywhere(settings, "beam") || fs_has_alarms(settings) ||
        (measured_anywhere(settings, "motion") && strcmp(fs_string(settings, "when_busy"), "drop") == 0))
        return (struct fs_checker){.check = counted ? FS_VERIFY_REPEAT_COUNT : FS_VERIFY_ORDER};
    return (struct fs_checker){.check = FS_VERIFY_REPEAT};
}

static inline double element(enum fs_sample sample, const uint8_t *row, size_t index)
{
#define READ(name, Type, ...)                                                                                \
    case FS_##name: {                                                                                        \
        Type value;                                                                                          \
        memcpy(&value, row + index * sizeof value, sizeof value);                                            \
        return value;                                                                                        \
    }
    switch (sample) {
        FS_SAMPLES(READ)
    }
    return NAN;
}

static uint64_t count_row(const struct fs_checker *checker, struct fs_format format, const uint8_t *row,
                          size_t width)
{
    enum fs_sample sample = fs_coding_sample(format.coding);
    const struct fs_component *parts = format.components;
    uint64_t count = 0;
    for (size_t at = 0; at < width * parts[0].pitch; at += parts[0].pitch) {
        double value = element(sample, row, at + parts[0].first);
        if (format.colour == FS_RGB)
            value = (uint32_t)(19595 * value + 38470 * element(sample, row, at + parts[1].first) +
                               7471 * element(sample, row, at + parts[2].first) + 32768) >>
                    16;
        count +=
            (value > checker->threshold) & (value >= checker->valid_low) & (value <= checker->valid_high);
    }
    return count;
}

struct fs_expected fs_checker_expect(const struct fs_checker *checker, const struct fs_workload *workload,
                                     const uint8_t *pixels)
{
    struct fs_expected expected = {.known = checker->check == FS_VERIFY_COUNT};
    if (!expected.known)
        return expected;
    const struct fs_frame *frame = &workload->frame;
    uint64_t stride = fs_frame_row_bytes(frame);
    for (uint32_t y = 0; y < frame->height; y++)
        expected.value += count_row(checker, frame->format, pixels + y * stride, frame->width);
    return expected;
}

uint64_t fs_reply_number(const char *reply, const char *key)
{
    const char *found = strstr(reply, key);
    if (!found)
        return UINT64_MAX;
    found += strlen(key);
    return strtoull(found + (*found == '['), NULL, 10);
}

/* Four sums keep the multiplier busy. */
static uint64_t hash_text(uint64_t hash, const char *at, const char *end)
{
    uint64_t sums[4] = {0}, words[4];
    for (; end - at >= (ptrdiff_t)sizeof words; at += sizeof words) {
        memcpy(words, at, sizeof words);
        for (size_t i = 0; i < FS_COUNT(sums); i++)
            sums[i] = (sums[i] << 23 | sums[i] >> 41) * 0x9E3779B97F4A7C15U + words[i];
    }
    for (size_t i = 0; i < FS_COUNT(sums); i++)
        hash = fs_mix(hash + sums[i]);
    for (; at < end; at++)
        hash = fs_mix(hash + (uint8_t)*at);
    return hash;
}

/* `text` is {"offset":N,"shape":[...],"dtype":"<u4"}. Moves it past the offset, which changes. */
static uint64_t hash_array(const struct fs_checker *checker, uint64_t hash, const char **text)
{
    char *at;
    uint64_t offset = strtoull(*text + strlen(ARRAY_START), &at, 10), items = 1;
    *text = at;
    if (strncmp(at, SHAPE_KEY, strlen(SHAPE_KEY)) != 0)
        return hash; /* a region of that name */
    for (at += strlen(SHAPE_KEY); *at == '[' || *at == ',';)
        items *= strtoull(at + 1, &at, 10);
    uint64_t item_bytes = strtoull(at + strcspn(at, "1248"), NULL, 10);
    if (!item_bytes || item_bytes > sizeof hash || offset > checker->arrays_bytes ||
        items > (checker->arrays_bytes - offset) / item_bytes)
        fs_die(FS_EXIT_FAILED, "wrong answer: an array lies outside its memory: %.200s", *text);
    for (uint64_t i = 0; i < ARRAY_PROBES && items; i++) {
        uint64_t item = 0;
        memcpy(&item, checker->arrays + offset + i * (items - 1) / (ARRAY_PROBES - 1) * item_bytes,
               item_bytes);
        hash += fs_mix(item + i);
    }
    return hash;
}

/* The figures follow the fields that change from one reply to the next. */
static uint64_t hash_figures(const struct fs_checker *checker, const char *reply, size_t length)
{
    const char *at = strstr(reply, ",\"width\":");
    at = at ? at : reply;
    uint64_t hash = 0;
    for (const char *array = at; checker->arrays && (array = strstr(array, ARRAY_START)); at = array) {
        hash = hash_text(hash, at, array);
        hash = hash_array(checker, hash, &array);
    }
    return hash_text(hash, at, reply + length);
}

void fs_checker_verify(const struct fs_checker *checker, struct fs_expected *expected, uint64_t index,
                       const char *reply, size_t length)
{
    /* Only the first frame has no motion, so its figures are not repeated. */
    if (checker->check == FS_VERIFY_ORDER || (checker->check == FS_VERIFY_REPEAT && index == 0))
        return;
    bool whole = checker->check == FS_VERIFY_REPEAT;
    uint64_t value = whole ? hash_figures(checker, reply, length) : fs_reply_number(reply, COUNT_KEY);
    if (!expected->known)
        *expected = (struct fs_expected){true, value};
    if (value != expected->value && whole)
        fs_die(FS_EXIT_FAILED, "wrong answer: the same frame had other figures before: %.200s", reply);
    if (value != expected->value)
        fs_die(FS_EXIT_FAILED, "wrong answer: count should be %" PRIu64 ": %.200s", expected->value, reply);
}
