#include "cpu/analysis/beam.h"

#include "stats/keys.h"

/* How much smaller a second moment may become by moving its origin, before rounding would show. */
#define MOST_CANCELLATION 1e-4

/* A row's samples that have weight lie from `start` up to `end`. Its moments count from `origin`. */
struct fs_beam_row {
    double total, x, xx;
    uint16_t start, end, origin;
};

/* Sums of v - pivot, where the pivot is the first sample, so that equal samples give exact zeros. */
struct corners {
    double pivot, count, sum, squares;
};

void fs_beam_lay_out(struct fs_beam_meter *meter, const struct fs_plan *plan, const struct fs_window *window,
                     struct fs_arena *arena)
{
    *meter = (struct fs_beam_meter){.settings = plan->settings, .plane = &window->plane};
    meter->bits = fs_arena_take(arena, fs_ceil_div(window->plane.width, FS_WORD_BITS), sizeof *meter->bits);
    meter->rows = fs_arena_take(arena, window->plane.height, sizeof *meter->rows);
}

static struct fs_row part_of(const struct fs_beam_meter *meter, struct fs_row row, uint32_t left,
                             uint32_t right)
{
    size_t skipped = (size_t)left * fs_sample_bytes(meter->plane->sample);
    row.samples += skipped;
    row.ahead += skipped;
    row.width = right - left;
    if (row.left_out)
        row.left_out += left;
    return row;
}

static void add_corner_row(const struct fs_beam_meter *meter, struct fs_row row, int64_t below_all,
                           struct corners *corners)
{
    if (!meter->above->mark(&row, below_all, meter->bits))
        return;
    for (uint32_t x = 0; x < row.width; x += FS_WORD_BITS) {
        uint64_t word = meter->bits[x / FS_WORD_BITS];
        if (word && corners->count == 0)
            corners->pivot = fs_row_value(meter->plane->sample, &row, x + __builtin_ctzll(word));
        corners->count += __builtin_popcountll(word);
    }
    struct fs_row_moments sums = meter->moments->square(&row, meter->bits, corners->pivot);
    corners->sum += sums.total;
    corners->squares += sums.squares;
}

static struct corners measure_corners(const struct fs_beam_meter *meter)
{
    uint32_t width = meter->plane->width, height = meter->plane->height;
    uint32_t across = fs_beam_corner(width), down = fs_beam_corner(height);
    int64_t below_all = fs_key_at_most(meter->plane->sample, -INFINITY);
    struct corners corners = {0};
    for (uint32_t i = 0; i < 2 * down; i++) {
        struct fs_row row = fs_window_row(meter->reader, i < down ? i : height + i - 2 * down);
        add_corner_row(meter, part_of(meter, row, 0, across), below_all, &corners);
        add_corner_row(meter, part_of(meter, row, width - across, width), below_all, &corners);
    }
    return corners;
}

static void measure_row(const struct fs_beam_meter *meter, const struct fs_beam *beam, int64_t cutoff,
                        uint32_t y)
{
    struct fs_beam_row *found = &meter->rows[y];
    struct fs_row row = fs_window_row(meter->reader, y),
                  inside = part_of(meter, row, beam->left, beam->right);
    if (!meter->above->mark(&inside, cutoff, meter->bits)) {
        *found = (struct fs_beam_row){0};
        return;
    }
    uint32_t first = 0, last = (inside.width - 1) / FS_WORD_BITS;
    while (!meter->bits[first])
        first++;
    while (!meter->bits[last])
        last--;
    uint32_t left = beam->left + first * FS_WORD_BITS, start = left + __builtin_ctzll(meter->bits[first]);
    uint32_t end = beam->left + (last + 1) * FS_WORD_BITS - __builtin_clzll(meter->bits[last]);
    /* From here to this round's x0, nothing cancels. */
    uint32_t origin = FS_MIN(FS_MAX(beam->x0, start), end - 1);
    inside = part_of(meter, row, left, end);
    struct fs_row_moments sums =
        meter->moments->spread(&inside, meter->bits + first, beam->background, (double)left - origin);
    *found = (struct fs_beam_row){sums.total, sums.x, sums.xx, start, end, origin};
}

static double second_moment(const struct fs_beam_row *row, uint32_t x0)
{
    double shift = (double)row->origin - x0;
    return row->xx + shift * (2 * row->x + shift * row->total);
}

static bool still_holds(const struct fs_beam_row *row, const struct fs_beam *beam)
{
    return !row->end || (row->start >= beam->left && row->end <= beam->right &&
                         fabs(second_moment(row, beam->x0)) >= MOST_CANCELLATION * fabs(row->xx));
}

/* A window mostly shrinks, and loses nothing from most rows, which then aren't read again. */
static struct fs_moments measure_round(const struct fs_beam_meter *meter, const struct fs_beam *beam,
                                       const struct fs_beam *before)
{
    int64_t cutoff = fs_key_at_most(meter->plane->sample, beam->cutoff);
    bool narrowed =
        beam->cutoff == before->cutoff && beam->left >= before->left && beam->right <= before->right;
    struct fs_moments sums = {0};
    for (uint32_t y = beam->top; y < beam->bottom; y++) {
        const struct fs_beam_row *row = &meter->rows[y];
        if (!narrowed || y < before->top || y >= before->bottom || !still_holds(row, beam))
            measure_row(meter, beam, cutoff, y);
        if (!row->end)
            continue;
        double dy = (double)y - beam->y0, x = row->x + ((double)row->origin - beam->x0) * row->total;
        sums.total += row->total;
        sums.x += x;
        sums.xx += second_moment(row, beam->x0);
        sums.y += row->total * dy;
        sums.yy += row->total * dy * dy;
        sums.xy += x * dy;
    }
    return sums;
}

void fs_beam_measure(struct fs_beam_meter *meter, const struct fs_analysis_kernels *kernels,
                     struct fs_window_rows *reader, struct fs_beam *beam)
{
    const struct fs_plane *plane = meter->plane;
    meter->above = &kernels->above[plane->sample];
    meter->moments = &kernels->moments[plane->sample];
    meter->reader = reader;
    struct corners corners = measure_corners(meter);
    if (corners.count == 0)
        return;
    bool strict = meter->settings->strict_beam;
    double spread = fmax(corners.count * corners.squares - corners.sum * corners.sum, 0);
    fs_beam_start(beam, plane->width, plane->height, corners.pivot + corners.sum / corners.count,
                  spread / (corners.count * corners.count), meter->settings->clip);
    for (struct fs_beam before = {0}; beam->state == FS_BEAM_RUNNING;) {
        struct fs_moments sums = measure_round(meter, beam, &before);
        before = *beam;
        fs_beam_advance(beam, &sums, plane->width, plane->height, strict);
    }
}
