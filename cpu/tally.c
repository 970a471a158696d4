#include "cpu/tally.h"

#include "cpu/select.h"

/* Neighbours are often equal, so bytes go to several tables in turn and don't wait for each other. The gap
 * keeps a value's counters from lying 4 KiB apart, which the processor mistakes for one address. */
#define BYTE_TABLES 8
#define BYTE_TABLE_SPACING (256 + 8)

static uint32_t counter_count(const struct fs_scan *scan)
{
    return scan->plan->sample == FS_U8 ? 256 : 65536 >> scan->tally_shift;
}

/* How many low bits of a word decide nothing, as with the default range and bins. */
static uint32_t idle_bits(const struct fs_plan *plan)
{
    if (plan->sample != FS_U16 || plan->needs & FS_NEED_RANKS || plan->binning.low != 0)
        return 0;
    for (uint32_t bits = 1; bits <= 8; bits++)
        if (plan->binning.span == plan->binning.bins << bits)
            return bits;
    return 0;
}

void fs_tally_begin(struct fs_scan *scan)
{
    const struct fs_plane *plane = &scan->window->plane;
    bool many = (uint64_t)plane->width * plane->height >= FS_MANY_SAMPLES;
    scan->tallied = scan->plan->needs & (FS_NEED_BINS | FS_NEED_RANKS) &&
                    (plane->sample == FS_U8 || (plane->sample == FS_U16 && many));
    if (!scan->tallied)
        return;
    scan->tally_shift = idle_bits(scan->plan);
    size_t counters = plane->sample == FS_U8 ? BYTE_TABLES * BYTE_TABLE_SPACING : counter_count(scan);
    memset(scan->workspace->counters, 0, counters * sizeof(uint32_t));
}

static void tally_bytes(struct fs_row row, uint32_t *counters)
{
    size_t x = 0;
    for (; x + 16 <= row.width; x += 16) {
        fs_prefetch(row.ahead + x);
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++)
            (counters + i % BYTE_TABLES * BYTE_TABLE_SPACING)[row.samples[x + i]]++;
    }
    for (; x < row.width; x++)
        counters[row.samples[x]]++;
}

static void tally_words(struct fs_row row, uint32_t shift, uint32_t *counters)
{
    size_t x = 0;
    row.sample = FS_U16;
    for (; x + 16 <= row.width; x += 16) {
        fs_prefetch(row.ahead + 2 * x);
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++)
            counters[fs_row_whole(&row, x + i) >> shift]++;
    }
    for (; x < row.width; x++)
        counters[fs_row_whole(&row, x) >> shift]++;
}

void fs_tally_row(const struct fs_scan *scan, const struct fs_row *row)
{
    if (row->sample == FS_U8)
        tally_bytes(*row, scan->workspace->counters);
    else
        tally_words(*row, scan->tally_shift, scan->workspace->counters);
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
    uint32_t bin = fs_bin(binning, first << shift);
    if (bin == fs_bin(binning, last << shift)) {
        bins[bin] += total;
        return;
    }
    for (uint32_t i = first; i <= last; i++)
        if (counters[i])
            bins[fs_bin(binning, i << shift)] += counters[i];
}

void fs_tally_end(const struct fs_scan *scan)
{
    const struct fs_plan *plan = scan->plan;
    uint32_t *counters = scan->workspace->counters, count = counter_count(scan);
    if (plan->sample == FS_U8)
        for (size_t table = 1; table < BYTE_TABLES; table++)
            for (size_t value = 0; value < 256; value++)
                counters[value] += counters[table * BYTE_TABLE_SPACING + value];
    if (plan->needs & FS_NEED_BINS)
        for (uint32_t first = 0; first < count; first += FS_COUNTER_GROUP)
            bin_group(scan, first);
    if (plan->needs & FS_NEED_RANKS) {
        uint64_t samples = (uint64_t)scan->window->plane.width * scan->window->plane.height;
        for (uint32_t i = 0; i < plan->settings->percentile_count; i++) {
            uint64_t rank = fs_rank(plan->settings->percentiles[i], samples);
            scan->totals->ranked_keys[i] = fs_find_rank(counters, count, &rank);
        }
    }
}
