#include "client/command/bench/workload.h"

#include "stats/plane.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define COUNT_KEY ",\"count\":"

/* Whether its samples lie in memory as a plane holds them. */
static bool is_plain(enum fs_coding coding)
{
    return coding == FS_CODING_U8 || coding == FS_CODING_U16 || coding == FS_CODING_S16 ||
           coding == FS_CODING_U32 || coding == FS_CODING_S32 || coding == FS_CODING_F32;
}

static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 32) * 0x9E3779B97F4A7C15U;
    value = (value ^ value >> 29) * 0xBF58476D1CE4E5B9U;
    return value ^ value >> 32;
}

static uint64_t two_floats(uint64_t random)
{
    float low = (float)(random & 0xFFFFFF) * 0x1p-24F, high = (float)(random >> 40) * 0x1p-24F;
    return (uint64_t)fs_float_bits(high) << 32 | fs_float_bits(low);
}

/* Keeps the noise in eight bytes to the bits that full scale needs. A signed type's own has all of them. */
static uint64_t noise_mask(const struct fs_frame *frame)
{
    enum fs_coding coding = frame->format.coding;
    const struct fs_sample_type *type = &fs_samples[fs_coding_sample(coding)];
    if (!is_plain(coding) || frame->full_scale >= type->largest)
        return UINT64_MAX;
    uint64_t mask = UINT64_MAX >> __builtin_clzll((uint64_t)frame->full_scale);
    for (unsigned bits = 8 * type->bytes; bits < 64; bits *= 2)
        mask |= mask << bits;
    return mask;
}

void fs_workload_fill(const struct fs_workload *workload, uint8_t *pixels, uint64_t seed)
{
    size_t bytes = workload->frame_bytes;
    if (workload->file) {
        memcpy(pixels, workload->file, bytes);
        return;
    }
    struct fs_format format = workload->frame.format;
    uint64_t mask = noise_mask(&workload->frame);
    uint64_t state = mix(seed + 1);
    for (size_t at = 0; at < bytes; at += 8) {
        uint64_t word = format.coding == FS_CODING_F32 ? two_floats(mix(state++)) : mix(state++) & mask;
        if (bytes - at >= 8)
            memcpy(pixels + at, &word, 8);
        else
            memcpy(pixels + at, &word, bytes - at);
    }
}

static bool countable(const struct fs_workload *workload, const cJSON *settings)
{
    const struct fs_format *format = &workload->frame.format;
    bool plain = is_plain(format->coding) && (format->coding != FS_CODING_F32 || format->colour == FS_MONO);
    return workload->raw && plain && cJSON_GetArraySize(fs_member(settings, "filters")) == 0 &&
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
    return (struct fs_checker){.check = FS_CHECK_COUNT,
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

    /* A file that isn't raw may be a PFM. After a drop, motion compares other frames. */
    const cJSON *filters = fs_member(settings, "filters");
    bool floats = workload->raw ? workload->frame.format.coding == FS_CODING_F32
                                : workload->file[0] == 'P' && (workload->file[1] | 0x20) == 'f';
    if (floats || fs_lists(filters, "subtract_row_mean") || fs_lists(filters, "correct") ||
        measured_anywhere(settings, "beam") ||
        (measured_anywhere(settings, "motion") && strcmp(fs_string(settings, "when_busy"), "drop") == 0))
        return (struct fs_checker){.check = counted ? FS_CHECK_REPEAT_COUNT : FS_CHECK_ORDER};
    return (struct fs_checker){.check = FS_CHECK_REPEAT};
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
    struct fs_expected expected = {.known = checker->check == FS_CHECK_COUNT};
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

/* The figures follow the fields that change from one reply to the next. Four sums keep the multiplier busy.
 */
static uint64_t hash_figures(const char *reply, size_t length)
{
    const char *at = strstr(reply, ",\"width\":"), *end = reply + length;
    uint64_t sums[4] = {0}, words[4], hash = 0;
    for (at = at ? at : reply; end - at >= (ptrdiff_t)sizeof words; at += sizeof words) {
        memcpy(words, at, sizeof words);
        for (size_t i = 0; i < FS_COUNT(sums); i++)
            sums[i] = (sums[i] << 23 | sums[i] >> 41) * 0x9E3779B97F4A7C15U + words[i];
    }
    for (size_t i = 0; i < FS_COUNT(sums); i++)
        hash = mix(hash + sums[i]);
    for (; at < end; at++)
        hash = mix(hash + (uint8_t)*at);
    return hash;
}

void fs_checker_verify(const struct fs_checker *checker, struct fs_expected *expected, uint64_t index,
                       const char *reply, size_t length)
{
    /* Only the first frame has no motion, so its figures are not repeated. */
    if (checker->check == FS_CHECK_ORDER || (checker->check == FS_CHECK_REPEAT && index == 0))
        return;
    bool whole = checker->check == FS_CHECK_REPEAT;
    uint64_t value = whole ? hash_figures(reply, length) : fs_reply_number(reply, COUNT_KEY);
    if (!expected->known)
        *expected = (struct fs_expected){true, value};
    if (value != expected->value && whole)
        fs_die(FS_EXIT_FAILED, "wrong answer: the same frame had other figures before: %.200s", reply);
    if (value != expected->value)
        fs_die(FS_EXIT_FAILED, "wrong answer: count should be %" PRIu64 ": %.200s", expected->value, reply);
}
