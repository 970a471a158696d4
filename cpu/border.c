#include "cpu/border.h"

static void add_part(const struct fs_scan *scan, const struct fs_row *row, uint32_t start, uint32_t width)
{
    struct fs_totals *totals = scan->totals;
    const uint8_t *samples = row->samples + (size_t)start * fs_sample_bytes(scan->plan->sample);
    struct fs_row part = {.samples = samples, .ahead = samples, .width = width};
    struct fs_row_sum result = scan->kernels->scan.sum(&part, 0, NULL);
    if (scan->floats)
        totals->border_sum.real += result.sum.real;
    else
        totals->border_sum.whole += result.sum.whole;
    if (!scan->floats && row->left_out) {
        part.left_out = row->left_out + start;
        result.invalid = scan->kernels->count_invalid(&part, NULL);
    }
    totals->border_count += width - result.invalid;
}

void fs_border_row(const struct fs_scan *scan, const struct fs_row *row)
{
    uint64_t border = scan->plan->settings->border;
    if (scan->y < border || scan->y + border >= scan->window->plane.height || 2 * border >= row->width) {
        add_part(scan, row, 0, row->width);
        return;
    }
    add_part(scan, row, 0, border);
    add_part(scan, row, row->width - border, border);
}
