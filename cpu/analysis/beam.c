#include "cpu/analysis/beam.h"

#include "stats/keys.h"

struct source {
    const struct fs_above_kernels *above;
    const struct fs_moment_kernels *moments;
    const struct fs_plane *plane;
    struct fs_window_rows *reader;
    uint64_t *bits;
};

/* Sums of v - pivot, where the pivot is the first sample, so that equal samples give exact zeros. */
struct corners {
    double pivot, count, sum, squares;
};

static struct fs_row part_of(const struct source *source, struct fs_row row, uint32_t left, uint32_t right)
{
    size_t skipped = (size_t)left * fs_sample_bytes(source->plane->sample);
    row.samples += skipped;
    row.ahead += skipped;
    row.width = right - left;
    if (row.left_out)
        row.left_out += left;
    return row;
}

static void add_corner_row(const struct source *source, struct fs_row row, int64_t below_all,
                           struct corners *corners)
{
    if (!source->above->mark(&row, below_all, source->bits))
        return;
    for (uint32_t x = 0; x < row.width; x += FS_WORD_BITS) {
        uint64_t word = source->bits[x / FS_WORD_BITS];
        if (word && corners->count == 0)
            corners->pivot = fs_row_value(source->plane->sample, &row, x + __builtin_ctzll(word));
        corners->count += __builtin_popcountll(word);
    }
    struct fs_row_moments sums = source->moments->square(&row, source->bits, corners->pivot);
    corners->sum += sums.total;
    corners->squares += sums.squares;
}

static struct corners measure_corners(const struct source *source)
{
    uint32_t width = source->plane->width, height = source->plane->height;
    uint32_t across = fs_beam_corner(width), down = fs_beam_corner(height);
    int64_t below_all = fs_key_at_most(source->plane->sample, -INFINITY);
    struct corners corners = {0};
    for (uint32_t i = 0; i < 2 * down; i++) {
        struct fs_row row = fs_window_row(source->reader, i < down ? i : height + i - 2 * down);
        add_corner_row(source, part_of(source, row, 0, across), below_all, &corners);
        add_corner_row(source, part_of(source, row, width - across, width), below_all, &corners);
    }
    return corners;
}

static struct fs_moments measure_round(const struct source *source, const struct fs_beam *beam)
{
    int64_t cutoff = fs_key_at_most(source->plane->sample, beam->cutoff);
    struct fs_moments sums = {0};
    for (uint32_t y = beam->top; y < beam->bottom; y++) {
        struct fs_row row = part_of(source, fs_window_row(source->reader, y), beam->left, beam->right);
        if (!source->above->mark(&row, cutoff, source->bits))
            continue;
        struct fs_row_moments of_row =
            source->moments->spread(&row, source->bits, beam->background, (double)beam->left - beam->x0);
        double dy = (double)y - beam->y0;
        sums.total += of_row.total;
        sums.x += of_row.x;
        sums.xx += of_row.xx;
        sums.y += of_row.total * dy;
        sums.yy += of_row.total * dy * dy;
        sums.xy += of_row.x * dy;
    }
    return sums;
}

void fs_measure_beam(const struct fs_analysis_kernels *kernels, const struct fs_settings *settings,
                     const struct fs_window *window, struct fs_window_rows *reader, uint64_t *bits,
                     struct fs_beam *beam)
{
    const struct fs_plane *plane = &window->plane;
    const struct source source = {&kernels->above[plane->sample], &kernels->moments[plane->sample], plane,
                                  reader, bits};
    struct corners corners = measure_corners(&source);
    if (corners.count == 0)
        return;
    double spread = fmax(corners.count * corners.squares - corners.sum * corners.sum, 0);
    fs_beam_start(beam, plane->width, plane->height, corners.pivot + corners.sum / corners.count,
                  spread / (corners.count * corners.count),
                  settings->strict_beam ? FS_BEAM_CLIP : settings->clip);
    while (beam->state == FS_BEAM_RUNNING) {
        struct fs_moments sums = measure_round(&source, beam);
        fs_beam_advance(beam, &sums, plane->width, plane->height, settings->strict_beam);
    }
}
