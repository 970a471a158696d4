#include "cpu/scan.h"

#include "cpu/band.h"
#include "cpu/select.h"
#include "cpu/tally.h"

#include <math.h>

void fs_scan_begin(struct fs_scan *scan, const struct fs_kernels *kernels,
                   const struct fs_workspace *workspace, const struct fs_plan *plan,
                   const struct fs_window *window, uint8_t *totals)
{
    *scan = (struct fs_scan){.all_kernels = kernels,
                             .kernels = &kernels->of[plan->sample],
                             .floats = fs_sample_is_float(plan->sample),
                             .line_cell = fs_samples[plan->sample].line_cell,
                             .workspace = workspace,
                             .plan = plan,
                             .window = window};
    scan->totals = (struct fs_totals *)(totals + window->totals);
    for (size_t i = 0; i < FS_ARRAYS; i++)
        scan->arrays[i] = window->arrays[i] ? totals + window->arrays[i] : NULL;
    fs_band_begin(scan);
    fs_tally_begin(scan);
}

bool fs_scan_rereads(const struct fs_scan *scan)
{
    return scan->plan->needs & FS_NEED_RANKS && !scan->tallied;
}

static void put_row_total(const struct fs_scan *scan, enum fs_array array, union fs_total total)
{
    if (scan->line_cell == FS_CELL_U32)
        ((uint32_t *)scan->arrays[array])[scan->y] = total.whole;
    else
        memcpy((uint8_t *)scan->arrays[array] + scan->y * sizeof total, &total, sizeof total);
}

static void add_invalid(struct fs_scan *scan, const struct fs_row *row, uint32_t invalid)
{
    scan->totals->invalid += invalid;
    if (scan->arrays[FS_ROW_INVALID])
        ((uint32_t *)scan->arrays[FS_ROW_INVALID])[scan->y] = invalid;
    if (scan->arrays[FS_COLUMN_INVALID] || scan->arrays[FS_BLOCK_INVALID]) {
        scan->kernels->count_invalid(row, scan->workspace->invalid);
        scan->band_has_invalid = true;
    }
}

static void add_sums(struct fs_scan *scan, const struct fs_scan_kernels *kernels, const struct fs_row *row)
{
    const struct fs_plan *plan = scan->plan;
    struct fs_totals *totals = scan->totals;
    void *columns = plan->needs & (FS_NEED_BLOCKS | FS_NEED_COLUMNS) ? scan->workspace->sums : NULL;
    struct fs_row_sum result = kernels->sum(row, scan->window->thresholds[0], columns);
    if (scan->floats)
        totals->sum.real += result.sum.real;
    else
        totals->sum.whole += result.sum.whole;
    if (plan->needs & FS_NEED_ROWS)
        put_row_total(scan, FS_ROWS, result.sum);
    if (result.invalid)
        add_invalid(scan, row, result.invalid);

    totals->above[0] += result.above;
    if (plan->needs & FS_NEED_ABOVE)
        for (uint32_t i = 1; i < scan->window->threshold_count; i++)
            totals->above[i] += kernels->sum(row, scan->window->thresholds[i], NULL).above;
}

/* The pivot is the first finite sample. No finite float has the key 0. */
static bool find_pivot(struct fs_totals *totals, const struct fs_row *row)
{
    for (size_t x = 0; !totals->pivot_key && x < row->width; x++) {
        float value = fs_row_real(row, x);
        if (isfinite(value))
            totals->pivot_key = fs_float_key(value);
    }
    return totals->pivot_key;
}

void fs_scan_row(struct fs_scan *scan, const struct fs_row *row)
{
    const struct fs_plan *plan = scan->plan;
    const struct fs_scan_kernels *kernels = &scan->kernels->scan;
    uint32_t needs = plan->needs;

    if (needs & FS_NEEDS_ROW_SUM)
        add_sums(scan, kernels, row);
    else if (scan->window->may_leave_out)
        scan->totals->invalid += scan->kernels->count_invalid(row, NULL);
    if (needs & FS_NEED_SQUARES && (!scan->floats || find_pivot(scan->totals, row)))
        kernels->square(row, scan->totals);
    if (needs & FS_NEED_EXTREMES)
        kernels->bound(row, scan->totals);
    if (needs & FS_NEED_WEIGHTS)
        put_row_total(scan, FS_ROW_WEIGHTS,
                      kernels->weigh(row, scan->window->thresholds[0], scan->workspace->weights));
    if (needs & FS_NEED_LAPLACIAN && scan->y >= 2 && row->width >= 3)
        kernels->laplace(scan->above, scan->middle, row, scan->totals);
    if (scan->tallied)
        fs_tally_row(scan, row);
    else if (needs & FS_NEED_BINS)
        scan->kernels->bin(row, &plan->binning, scan->arrays[FS_BINS]);

    scan->above = scan->middle;
    scan->middle = row->samples;
    if (++scan->y == scan->band_end)
        fs_band_end(scan);
}

static bool needs_sums_only(const struct fs_scan *scan)
{
    const struct fs_plan *plan = scan->plan;
    return scan->window->threshold_count == 1 && !(plan->needs & ~FS_NEEDS_ROW_SUM) &&
           plan->needs & (FS_NEED_BLOCKS | FS_NEED_COLUMNS);
}

static void add_row_group(struct fs_scan *scan, const struct fs_plane_rows *reader, uint32_t count)
{
    struct fs_row rows[FS_ROW_GROUP];
    uint32_t unlisted[FS_ROW_GROUP];
    uint32_t *sums = scan->arrays[FS_ROWS] ? (uint32_t *)scan->arrays[FS_ROWS] + scan->y : unlisted;
    for (uint32_t i = 0; i < count; i++)
        rows[i] = fs_plane_row(reader, scan->y + i);
    struct fs_totals *totals = scan->totals;
    totals->above[0] +=
        scan->kernels->sum_rows(rows, count, scan->window->thresholds[0], scan->workspace->sums, sums);
    for (uint32_t i = 0; i < count; i++)
        totals->sum.whole += sums[i];
    scan->y += count;
    if (scan->y == scan->band_end)
        fs_band_end(scan);
}

void fs_scan_all_rows(struct fs_scan *scan, const struct fs_plane_rows *reader)
{
    bool in_groups = scan->kernels->sum_rows && needs_sums_only(scan);
    while (scan->y < reader->plane.height) {
        uint32_t left = scan->band_end - scan->y;
        if (in_groups && left >= 2) {
            add_row_group(scan, reader, left >= FS_ROW_GROUP ? FS_ROW_GROUP : 2);
        } else {
            struct fs_row row = fs_plane_row(reader, scan->y);
            fs_scan_row(scan, &row);
        }
    }
}

void fs_scan_end(struct fs_scan *scan)
{
    if (scan->tallied)
        fs_tally_end(scan);
    else if (fs_scan_rereads(scan))
        fs_select_ranks(scan);
}
