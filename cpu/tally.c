#include "cpu/tally.h"

#include "cpu/select.h"

/* Counting is bound by stores, so large planes of bytes count two samples with each: a byte for every pair of
 * values follows the 256 counters, and carries into them. */
#define PAIRS 65536
#define SAMPLES_WORTH_PAIRING 32768

static uint64_t sample_count(const struct fs_scan *scan)
{
    return (uint64_t)scan->window->plane.width * scan->window->plane.height;
}

static bool counts_pairs(const struct fs_scan *scan)
{
    return scan->plan->sample == FS_U8 && sample_count(scan) >= SAMPLES_WORTH_PAIRING;
}

static uint32_t counter_count(const struct fs_scan *scan)
{
    return 1U << (8 * fs_sample_bytes(scan->plan->sample) - scan->tally_shift);
}

/* How many low bits of a word decide nothing, as with the default range and bins. */
static uint32_t idle_bits(const struct fs_scan *scan)
{
    const struct fs_plan *plan = scan->plan;
    if (fs_sample_bytes(plan->sample) != 2 || scan->needs & FS_NEED_RANKS || plan->binning.low != 0)
        return 0;
    for (uint32_t bits = 1; bits <= 8; bits++)
        if (plan->binning.span == plan->binning.bins << bits)
            return bits;
    return 0;
}

bool fs_tally_suits(const struct fs_window *window)
{
    const struct fs_plane *plane = &window->plane;
    uint32_t bytes = fs_sample_bytes(plane->sample);
    return window->needs & (FS_NEED_BINS | FS_NEED_RANKS) &&
           (bytes == 1 || (bytes == 2 && (uint64_t)plane->width * plane->height >= FS_MANY_SAMPLES));
}

void fs_tally_begin(struct fs_scan *scan)
{
    scan->tallied = fs_tally_suits(scan->window);
    if (!scan->tallied)
        return;
    scan->tally_shift = idle_bits(scan);
    memset(scan->workspace->counters, 0,
           counter_count(scan) * sizeof(uint32_t) + (counts_pairs(scan) ? PAIRS : 0));
}

static inline void count_pair(const uint8_t *samples, uint32_t *counters)
{
    uint16_t pair;
    memcpy(&pair, samples, sizeof pair);
    if (__builtin_expect(++((uint8_t *)(counters + 256))[pair] == 0, 0)) {
        counters[pair & UINT8_MAX] += 256;
        counters[pair >> 8] += 256;
    }
}

/* Whether 32 bytes hold one value. In black and saturated areas each increment would wait for the one before,
 * so such a run is counted at once. */
static inline bool is_flat(enum fs_sample sample, const struct fs_row *row, size_t x)
{
    uint64_t words[4];
    uint64_t ones = UINT64_MAX / (uint64_t)fs_samples[sample].largest; /* a 1 in each sample's place */
    uint64_t same = fs_row_whole(sample, row, x) * ones;
    memcpy(words, row->samples + x * fs_sample_bytes(sample), sizeof words);
    return words[0] == same && words[1] == same && words[2] == same && words[3] == same;
}

static void tally_bytes(struct fs_row row, bool in_pairs, uint32_t *counters)
{
    size_t x = 0;
    for (; in_pairs && x + 32 <= row.width; x += 32) {
        fs_prefetch(row.ahead + x);
        if (is_flat(FS_U8, &row, x)) {
            counters[row.samples[x]] += 32;
            continue;
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < 32; i += 2)
            count_pair(row.samples + x + i, counters);
    }
#pragma GCC unroll 4
    for (; x < row.width; x++)
        counters[row.samples[x]]++;
}

/* Up to 256 bytes add up in 16 bits. */
static void add_pairs(uint32_t *counters)
{
    const uint8_t *pairs = (const uint8_t *)(counters + 256);
    uint16_t firsts[256] = {0};
    for (size_t second = 0; second < 256; second++, pairs += 256) {
        uint16_t total = 0;
        for (size_t first = 0; first < 256; first++) {
            firsts[first] += pairs[first];
            total += pairs[first];
        }
        counters[second] += total;
    }
    for (size_t first = 0; first < 256; first++)
        counters[first] += firsts[first];
}

static inline void tally_words(enum fs_sample sample, struct fs_row row, uint32_t shift, uint32_t *counters)
{
    size_t x = 0;
    for (; x + 16 <= row.width; x += 16) {
        fs_prefetch(row.ahead + 2 * x);
        if (is_flat(FS_U16, &row, x)) {
            counters[fs_row_key(sample, &row, x) >> shift] += 16;
            continue;
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++)
            counters[fs_row_key(sample, &row, x + i) >> shift]++;
    }
    for (; x < row.width; x++)
        counters[fs_row_key(sample, &row, x) >> shift]++;
}

void fs_tally_row(const struct fs_scan *scan, const struct fs_row *row)
{
    uint32_t *counters = scan->workspace->counters;
    switch (scan->plan->sample) {
    case FS_U8:
        tally_bytes(*row, counts_pairs(scan), counters);
        break;
    case FS_U16:
        tally_words(FS_U16, *row, scan->tally_shift, counters);
        break;
    case FS_S16:
        tally_words(FS_S16, *row, scan->tally_shift, counters);
        break;
    case FS_U32: /* these have too many values */
    case FS_S32:
    case FS_F32:
        break;
    }
}

/* Bins rise with the value, so a group whose ends share a bin needs no more divisions. */
static void bin_group(const struct fs_scan *scan, uint32_t first)
{
    const struct fs_binning *binning = &scan->plan->binning;
    const uint32_t *counters = scan->workspace->counters;
    uint32_t *bins = scan->arrays[FS_BINS], shift = scan->tally_shift;
    uint32_t total = fs_group_total(counters + first), last = first + FS_COUNTER_GROUP - 1;
    if (!total)
        return;
    double least = fs_samples[scan->plan->sample].least;
    uint32_t bin = fs_bin(binning, least + (first << shift));
    if (bin == fs_bin(binning, least + (last << shift))) {
        bins[bin] += total;
        return;
    }
    for (uint32_t i = first; i <= last; i++)
        if (counters[i])
            bins[fs_bin(binning, least + (i << shift))] += counters[i];
}

void fs_tally_end(const struct fs_scan *scan)
{
    const struct fs_plan *plan = scan->plan;
    uint32_t *counters = scan->workspace->counters, count = counter_count(scan);
    if (counts_pairs(scan))
        add_pairs(counters);
    counters[fs_zero_key(plan->sample) >> scan->tally_shift] -= fs_scan_left_out(scan);
    if (scan->needs & FS_NEED_BINS)
        for (uint32_t first = 0; first < count; first += FS_COUNTER_GROUP)
            bin_group(scan, first);
    if (scan->needs & FS_NEED_RANKS) {
        for (uint32_t i = 0; i < plan->settings->percentile_count; i++) {
            uint64_t rank =
                fs_rank(plan->settings->percentiles[i], sample_count(scan) - fs_scan_left_out(scan));
            scan->totals->ranked_keys[i] = fs_find_rank(counters, count, &rank);
        }
    }
}
