#include "client/command/bench/workload.h"

#include "stats/plane.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define COUNT_KEY ",\"count\":"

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

void fs_workload_fill(const struct fs_workload *workload, uint8_t *pixels, uint64_t seed)
{
    size_t bytes = workload->frame_bytes;
    if (workload->file) {
        memcpy(pixels, workload->file, bytes);
        return;
    }
    struct fs_format format = workload->frame.format;
    uint64_t mask =
        format.coding == FS_CODING_U16 ? ((1U << format.bits) - 1) * 0x0001000100010001U : UINT64_MAX;
    uint64_t state = mix(seed + 1);
    for (size_t at = 0; at < bytes; at += 8) {
        uint64_t word = format.coding == FS_CODING_F32 ? two_floats(mix(state++)) : mix(state++) & mask;
        if (bytes - at >= 8)
            memcpy(pixels + at, &word, 8);
        else
            memcpy(pixels + at, &word, bytes - at);
    }
}

static bool lists(const cJSON *list, const char *name)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, list)
        if (strcmp(cJSON_IsString(entry) ? entry->valuestring : fs_string(entry, "name"), name) == 0)
            return true;
    return false;
}

static bool countable(const struct fs_workload *workload, const cJSON *settings)
{
    const struct fs_format *format = &workload->frame.format;
    bool plain = format->coding == FS_CODING_U8 || format->coding == FS_CODING_U16 ||
                 (format->coding == FS_CODING_F32 && format->colour == FS_MONO);
    return workload->raw && plain && cJSON_GetArraySize(fs_member(settings, "filters")) == 0 &&
           strcmp(fs_string(settings, "channels"), "luma") == 0;
}

struct fs_checker fs_checker_choose(const struct fs_workload *workload, const cJSON *settings)
{
    const cJSON *stats = fs_member(settings, "stats"), *threshold = fs_member(settings, "threshold");
    if (cJSON_IsArray(threshold))
        threshold = threshold->child;
    bool counted = lists(stats, "count");
    if (counted && countable(workload, settings))
        return (struct fs_checker){FS_CHECK_COUNT, threshold && cJSON_IsNumber(threshold)
                                                       ? threshold->valuedouble
                                                       : workload->frame.full_scale / 2};

    /* A file that isn't raw may be a PFM. After a drop, motion compares other frames. */
    bool floats = workload->raw ? workload->frame.format.coding == FS_CODING_F32
                                : workload->file[0] == 'P' && (workload->file[1] | 0x20) == 'f';
    if (floats || lists(fs_member(settings, "filters"), "subtract_row_mean") ||
        (lists(stats, "motion") && strcmp(fs_string(settings, "when_busy"), "drop") == 0))
        return (struct fs_checker){.check = counted ? FS_CHECK_REPEAT_COUNT : FS_CHECK_ORDER};
    return (struct fs_checker){.check = FS_CHECK_REPEAT};
}

static inline uint32_t element(const uint8_t *row, size_t index, bool words)
{
    return words ? row[2 * index] | row[2 * index + 1] << 8 : row[index];
}

static uint64_t count_row(struct fs_format format, const uint8_t *row, size_t width, double threshold)
{
    uint64_t count = 0;
    if (format.coding == FS_CODING_F32) {
        for (size_t x = 0; x < width; x++) {
            float value;
            memcpy(&value, row + 4 * x, 4);
            count += isfinite(value) && value > threshold;
        }
        return count;
    }
    bool words = format.coding == FS_CODING_U16;
    int64_t limit = (int64_t)floor(fmax(-1, fmin(threshold, 65536)));
    const struct fs_component *parts = format.components;
    for (size_t at = 0; at < width * parts[0].pitch; at += parts[0].pitch) {
        uint32_t value = element(row, at + parts[0].first, words);
        if (format.colour == FS_RGB)
            value = (19595 * value + 38470 * element(row, at + parts[1].first, words) +
                     7471 * element(row, at + parts[2].first, words) + 32768) >>
                    16;
        count += value > limit;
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
        expected.value += count_row(frame->format, pixels + y * stride, frame->width, checker->threshold);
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

void fs_checker_verify(const struct fs_checker *checker, struct fs_expected *expected, uint64_t seq,
                       const char *reply, size_t length)
{
    /* Only the first frame has no motion, so its figures are not repeated. */
    if (checker->check == FS_CHECK_ORDER || (checker->check == FS_CHECK_REPEAT && seq == 0))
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
