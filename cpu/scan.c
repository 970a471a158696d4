#include "cpu/scan.h"

#include "cpu/band.h"
#include "cpu/border.h"
#include "cpu/select.h"
#include "cpu/tally.h"

void fs_scan_begin(struct fs_scan *scan, const struct fs_kernels *kernels,
                   const struct fs_workspace *workspace, const struct fs_work *work,
                   const struct fs_window *window)
{
    const struct fs_plan *plan = work->plan;
    uint8_t *totals = work->totals;
    *scan = (struct fs_scan){.all_kernels = kernels,
                             .kernels = &kernels->of[plan->sample],
                             .floats = fs_sample_is_float(plan->sample),
                             .line_cell = fs_samples[plan->sample].line_cell,
                             .workspace = workspace,
                             .plan = plan,
                             .window = window,
                             .needs = window->needs | fs_select_needs(window)};
    scan->totals = (struct fs_totals *)(totals + window->totals);
    for (size_t i = 0; i < FS_ARRAYS; i++)
        scan->arrays[i] = window->arrays[i] ? totals + window->arrays[i] : NULL;
    fs_window_rows_init(&scan->rows, kernels, workspace, window);
    scan->rows.depth = fs_scan_depth(scan);
    fs_band_begin(scan);
    fs_tally_begin(scan);
    if (fs_analysis_wanted(plan, window))
        scan->analysis = fs_analysis_begin(kernels->analysis, workspace->analysis, work, window);
}

bool fs_scan_rereads(const struct fs_scan *scan)
{
    return (scan->needs & FS_NEED_RANKS && !scan->tallied) || fs_analysis_rereads(scan->window);
}

static void put_row_total(const struct fs_scan *scan, enum fs_array array, union fs_total total)
{
    if (fs_cell_bytes(scan->line_cell) == sizeof(uint32_t))
        ((uint32_t *)scan->arrays[array])[scan->y] = total.whole;
    else
        memcpy((uint8_t *)scan->arrays[array] + scan->y * sizeof total, &total, sizeof total);
}

static void count_left_out(struct fs_scan *scan, uint32_t count)
{
    scan->totals->outside += scan->rows.outside;
    scan->totals->invalid += count - scan->rows.outside;
}

static void add_left_out(struct fs_scan *scan, const struct fs_row *row, uint32_t y, uint32_t count)
{
    count_left_out(scan, count);
    if (scan->arrays[FS_ROW_INVALID])
        ((uint32_t *)scan->arrays[FS_ROW_INVALID])[y] = count;
    if (scan->arrays[FS_COLUMN_INVALID] || scan->arrays[FS_BLOCK_INVALID]) {
        scan->kernels->count_invalid(row, scan->workspace->invalid);
        scan->band_has_invalid = true;
    }
}

/* Returns how many floats aren't finite. */
static uint32_t add_sums(struct fs_scan *scan, const struct fs_row *row)
{
    const struct fs_scan_kernels *kernels = &scan->kernels->scan;
    struct fs_totals *totals = scan->totals;
    void *columns = scan->needs & (FS_NEED_BLOCKS | FS_NEED_COLUMNS) ? scan->workspace->sums : NULL;
    struct fs_row_sum result = kernels->sum(row, scan->window->thresholds[0], columns);
    if (scan->floats)
        totals->sum.real += result.sum.real;
    else
        totals->sum.whole += result.sum.whole;
    if (scan->needs & FS_NEED_ROWS)
        put_row_total(scan, FS_ROWS, result.sum);

    totals->above[0] += result.above;
    if (scan->needs & FS_NEED_ABOVE)
        for (uint32_t i = 1; i < scan->window->threshold_count; i++)
            totals->above[i] += kernels->sum(row, scan->window->thresholds[i], NULL).above;
    return result.invalid;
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

/* Only a row that beats all before it is searched. */
static void add_extremes(const struct fs_scan *scan, const struct fs_row *row)
{
    struct fs_totals *totals = scan->totals;
    struct fs_bounds bounds = scan->kernels->bound(row);
    totals->inverted_min_key = FS_MAX(totals->inverted_min_key, ~bounds.min_key);
    totals->max_key = FS_MAX(totals->max_key, bounds.max_key);
    if (!(scan->needs & FS_NEED_PEAK))
        return;
    uint32_t key = bounds.max_key + (scan->floats && bounds.max_key == fs_float_key(-0.0F));
    if (fs_peak_code(key, 0, scan->y, row->width) > totals->peak)
        totals->peak = fs_peak_code(key, scan->kernels->find(row, key), scan->y, row->width);
}

/* Counts the integer Laplacians that touch no sample that is left out. Returns the kernel's `skip`. */
static const uint8_t *count_laplacians(const struct fs_scan *scan, const struct fs_row *row)
{
    const struct fs_workspace *workspace = scan->workspace;
    size_t count = row->width - 2;
    scan->totals->laplacian_count += count;
    if (!scan->above.left_out && !scan->middle.left_out && !row->left_out)
        return NULL;
    const uint8_t *above = fs_left_out_or_zeros(workspace, &scan->above),
                  *middle = fs_left_out_or_zeros(workspace, &scan->middle),
                  *below = fs_left_out_or_zeros(workspace, row);
    uint8_t *restrict skip = workspace->spare[0];
    for (size_t i = 0; i < count; i++)
        skip[i] = above[i + 1] | middle[i] | middle[i + 1] | middle[i + 2] | below[i + 1];
    scan->totals->laplacian_count -=
        scan->kernels->count_invalid(&(struct fs_row){.width = count, .left_out = skip}, NULL);
    return skip;
}

static void add_laplacians(struct fs_scan *scan, const struct fs_row *row)
{
    if (scan->y >= 2 && row->width >= 3)
        scan->kernels->scan.laplace(scan->above.samples, scan->middle.samples, row,
                                    scan->floats ? NULL : count_laplacians(scan, row), scan->totals);
    scan->above = scan->middle;
    scan->middle = *row;
}

/* All that doesn't come from the row's sum. */
static void add_others(struct fs_scan *scan, const struct fs_row *row, uint32_t left_out)
{
    const struct fs_scan_kernels *kernels = &scan->kernels->scan;
    uint32_t needs = scan->needs;
    if (needs & FS_NEED_SQUARES && (!scan->floats || find_pivot(scan->totals, row)))
        kernels->square(row, scan->totals);
    if (needs & (FS_NEED_EXTREMES | FS_NEED_PEAK) && left_out < row->width)
        add_extremes(scan, row);
    if (needs & FS_NEED_WEIGHTS)
        put_row_total(scan, FS_ROW_WEIGHTS,
                      kernels->weigh(row, scan->window->thresholds[0], scan->workspace->weights));
    if (needs & FS_NEED_LAPLACIAN)
        add_laplacians(scan, row);
    if (needs & FS_NEED_BORDER)
        fs_border_row(scan, row);
    if (scan->tallied)
        fs_tally_row(scan, row);
    else if (needs & FS_NEED_BINS)
        scan->kernels->bin(row, &scan->plan->binning, scan->arrays[FS_BINS]);
}

void fs_scan_row(struct fs_scan *scan, struct fs_row *row)
{
    const uint8_t *unsifted = row->samples;
    if (scan->rows.sifts)
        fs_window_sift(&scan->rows, scan->y, row);
    uint32_t left_out = 0;
    if (scan->needs & FS_NEEDS_ROW_SUM)
        left_out = add_sums(scan, row);
    else if (scan->floats)
        left_out = scan->kernels->count_invalid(row, NULL);
    left_out = scan->floats ? left_out : row->left_out_count;
    if (left_out)
        add_left_out(scan, row, scan->y, left_out);
    if (scan->needs & ~FS_NEEDS_ROW_SUM)
        add_others(scan, row, left_out);
    if (scan->analysis)
        fs_analysis_row(scan->analysis, row);
    if (scan->window->checks_scale)
        scan->totals->past_scale |=
            scan->all_kernels->has_bits(unsifted, row->width, scan->plan->excess_bits);
    if (++scan->y == scan->band_end)
        fs_band_end(scan);
}

static bool needs_sums_only(const struct fs_scan *scan)
{
    return scan->window->threshold_count == 1 &&
           !(scan->needs & ~(FS_NEEDS_ROW_SUM | FS_NEED_BLOCK_INVALID)) &&
           scan->needs & (FS_NEED_BLOCKS | FS_NEED_COLUMNS);
}

static void add_row_group(struct fs_scan *scan, uint32_t count)
{
    struct fs_row rows[FS_ROW_GROUP];
    uint32_t unlisted[FS_ROW_GROUP];
    uint32_t *sums = scan->arrays[FS_ROWS] ? (uint32_t *)scan->arrays[FS_ROWS] + scan->y : unlisted;
    for (uint32_t i = 0; i < count; i++)
        fs_plane_row(&scan->rows.plane, scan->y + i, &rows[i]);
    for (uint32_t i = 0; scan->rows.sifts && i < count; i++) {
        fs_window_sift(&scan->rows, scan->y + i, &rows[i]);
        if (rows[i].left_out)
            add_left_out(scan, &rows[i], scan->y + i, rows[i].left_out_count);
    }
    struct fs_totals *totals = scan->totals;
    totals->above[0] +=
        scan->kernels->sum_rows(rows, count, scan->window->thresholds[0], scan->workspace->sums, sums);
    for (uint32_t i = 0; i < count; i++)
        totals->sum.whole += sums[i];
    scan->y += count;
    if (scan->y == scan->band_end)
        fs_band_end(scan);
}

void fs_scan_all_rows(struct fs_scan *scan)
{
    uint32_t height = scan->window->plane.height;
    if (!fs_scan_reads_samples(scan->plan, scan->window)) {
        for (; scan->y < height; scan->y++)
            count_left_out(scan, fs_window_count_covered(&scan->rows, scan->y));
        return;
    }
    bool in_groups = scan->kernels->sum_rows && needs_sums_only(scan);
    if (in_groups)
        scan->rows.depth = FS_ROW_GROUP;
    while (scan->y < height) {
        uint32_t left = scan->band_end - scan->y;
        if (in_groups && left >= 2) {
            add_row_group(scan, left >= FS_ROW_GROUP ? FS_ROW_GROUP : 2);
        } else {
            struct fs_row row;
            fs_plane_row(&scan->rows.plane, scan->y, &row);
            fs_scan_row(scan, &row);
        }
    }
}

/* The kernels took the integers that are left out for zeros. */
static void take_out_zeros(const struct fs_scan *scan, uint64_t count)
{
    for (uint32_t i = 0; i < scan->window->threshold_count; i++)
        if (fs_zero_key(scan->plan->sample) > scan->window->thresholds[i])
            scan->totals->above[i] -= count;
    if (scan->needs & FS_NEED_BINS && !scan->tallied)
        ((uint32_t *)scan->arrays[FS_BINS])[fs_bin(&scan->plan->binning, 0)] -= count;
}

void fs_scan_end(struct fs_scan *scan)
{
    if (!scan->floats && fs_scan_left_out(scan))
        take_out_zeros(scan, fs_scan_left_out(scan));
    if (scan->tallied)
        fs_tally_end(scan);
    else if (scan->needs & FS_NEED_RANKS)
        fs_select_ranks(scan);
    if (scan->analysis)
        fs_analysis_end(scan->analysis, &scan->rows);
}
