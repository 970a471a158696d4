#include "cpu/analysis/spots.h"

#define NONE UINT32_MAX
#define LONG_RUN 24 /* from here on, vector code is worth its call */

static void lay_out_runs(struct fs_runs *runs, size_t most, struct fs_arena *arena)
{
    runs->edges = fs_arena_take(arena, 2 * (most + 1), sizeof *runs->edges);
    runs->owners = fs_arena_take(arena, most, sizeof *runs->owners);
}

void fs_spots_lay_out(struct fs_spots *spots, const struct fs_plan *plan, const struct fs_window *window,
                      struct fs_arena *arena)
{
    *spots = (struct fs_spots){.window = window, .min_area = plan->settings->min_area};
    size_t most_runs = fs_ceil_div(window->plane.width, 2);
    spots->bits = fs_arena_take(arena, fs_ceil_div(window->plane.width, FS_WORD_BITS), sizeof *spots->bits);
    lay_out_runs(&spots->before, most_runs, arena);
    lay_out_runs(&spots->current, most_runs, arena);
    spots->open = fs_arena_take(arena, 2 * most_runs, sizeof *spots->open);
    spots->parents = fs_arena_take(arena, 2 * most_runs, sizeof *spots->parents);
    spots->spare = fs_arena_take(arena, 2 * most_runs, sizeof *spots->spare);
    fs_spot_list_lay_out(&spots->list, window->plane.sample, window->spot_capacity, arena);
}

/* A run beyond every row follows the last, so that a search needs no other test. */
static void end_runs(struct fs_runs *runs, uint32_t count)
{
    runs->count = count;
    runs->edges[2 * count] = runs->edges[2 * count + 1] = NONE;
}

void fs_spots_begin(struct fs_spots *spots, const struct fs_analysis_kernels *kernels, uint8_t *totals)
{
    spots->above = &kernels->above[spots->window->plane.sample];
    spots->totals = (struct fs_totals *)(totals + spots->window->totals);
    spots->listed = (struct fs_spot *)(totals + spots->window->arrays[FS_SPOTS]);
    end_runs(&spots->before, 0);
}

static void find_runs(const uint64_t *bits, uint32_t width, struct fs_runs *runs)
{
    uint32_t *edge = runs->edges;
    uint64_t inside = 0;
    for (uint32_t x = 0; x < width; x += FS_WORD_BITS) {
        uint64_t word = *bits++;
        for (uint64_t changes = word ^ (word << 1 | inside); changes; changes &= changes - 1)
            *edge++ = x + __builtin_ctzll(changes);
        inside = word >> (FS_WORD_BITS - 1);
    }
    if (inside)
        *edge++ = width;
    end_runs(runs, (edge - runs->edges) / 2);
}

static inline uint32_t root_of(uint32_t *parents, uint32_t index)
{
    while (parents[index] != index)
        index = parents[index] = parents[parents[index]];
    return index;
}

static inline uint32_t open_spot(struct fs_spots *spots, uint32_t x, uint32_t y)
{
    uint32_t index = spots->spare_count ? spots->spare[--spots->spare_count] : spots->unused++;
    spots->parents[index] = index;
    static const struct fs_spot empty;
    struct fs_spot *spot = &spots->open[index];
    *spot = empty;
    spot->first = y * spots->window->plane.width + x;
    spot->left = x;
    spot->top = y;
    return index;
}

FS_ANALYSIS_INLINE void add_total(bool floats, union fs_total *total, union fs_total more)
{
    if (floats)
        total->real += more.real;
    else
        total->whole += more.whole;
}

/* The larger takes in the smaller, which keeps the trees shallow. Returns the one that is left. */
FS_ANALYSIS_INLINE uint32_t merge(bool floats, struct fs_spots *spots, uint32_t a, uint32_t b)
{
    uint32_t larger = spots->open[a].area >= spots->open[b].area ? a : b, smaller = a ^ b ^ larger;
    struct fs_spot *spot = &spots->open[larger];
    const struct fs_spot *other = &spots->open[smaller];
    add_total(floats, &spot->sum, other->sum);
    add_total(floats, &spot->weight, other->weight);
    add_total(floats, &spot->x_moment, other->x_moment);
    add_total(floats, &spot->y_moment, other->y_moment);
    spot->x_moment_high += other->x_moment_high;
    spot->y_moment_high += other->y_moment_high;
    spot->x_sum += other->x_sum;
    spot->y_sum += other->y_sum;
    spot->area += other->area;
    spot->first = FS_MIN(spot->first, other->first);
    spot->max_key = FS_MAX(spot->max_key, other->max_key);
    spot->left = FS_MIN(spot->left, other->left);
    spot->top = FS_MIN(spot->top, other->top);
    spot->right = FS_MAX(spot->right, other->right);
    return spots->parents[smaller] = larger;
}

struct run {
    uint32_t start, end, y;
};

FS_ANALYSIS_INLINE void weigh_whole(enum fs_sample sample, const struct fs_spots *spots,
                                    const struct fs_row *row, struct run run, struct fs_spot *spot)
{
    int64_t threshold = spots->window->thresholds[0];
    uint64_t area = run.end - run.start;
    struct fs_run_sums sums = area < LONG_RUN ? fs_weigh_run(sample, row, run.start, run.end, threshold)
                                              : spots->above->weigh(row, run.start, run.end, threshold);
    spot->sum.whole += sums.weight + area * (threshold + (int64_t)fs_samples[sample].least);
    spot->weight.whole += sums.weight;
    spot->max_key = FS_MAX(spot->max_key, sums.max_key);
    spot->x_moment.whole += sums.moment & UINT32_MAX;
    spot->x_moment_high += sums.moment >> 32;
    spot->y_moment.whole += sums.weight * run.y & UINT32_MAX;
    spot->y_moment_high += sums.weight * run.y >> 32;
    spot->x_sum += area * (run.start + run.end - 1) / 2;
    spot->y_sum += area * run.y;
}

FS_ANALYSIS_INLINE void weigh_real(const struct fs_spots *spots, const struct fs_row *row, struct run run,
                                   struct fs_spot *spot)
{
    int64_t threshold = spots->window->thresholds[0];
    double base = spots->window->spot_base;
    struct fs_real_run_sums sums = run.end - run.start < LONG_RUN
                                       ? fs_weigh_real_run(row, run.start, run.end, threshold, base)
                                       : spots->above->weigh_real(row, run.start, run.end, threshold, base);
    spot->max_key = FS_MAX(spot->max_key, sums.max_key);
    spot->sum.real += sums.sum;
    spot->weight.real += sums.weight;
    spot->x_moment.real += sums.moment;
    spot->y_moment.real += sums.weight * run.y;
}

FS_ANALYSIS_INLINE void join_runs(enum fs_sample sample, struct fs_spots *spots, const struct fs_row *row,
                                  uint32_t y)
{
    const struct fs_runs before = spots->before, current = spots->current;
    size_t first = 0; /* of the runs before that can still touch one */
    for (size_t i = 0; i < current.count; i++) {
        struct run run = {current.edges[2 * i], current.edges[2 * i + 1], y};
        while (before.edges[2 * first + 1] < run.start)
            first++;
        uint32_t owner;
        if (before.edges[2 * first] > run.end) {
            owner = open_spot(spots, run.start, y);
        } else {
            owner = root_of(spots->parents, before.owners[first]);
            while (before.edges[2 * first + 2] <= run.end) {
                uint32_t other = root_of(spots->parents, before.owners[++first]);
                if (other != owner)
                    owner = merge(fs_sample_is_float(sample), spots, owner, other);
            }
        }
        current.owners[i] = owner;
        struct fs_spot *spot = &spots->open[owner];
        spot->area += run.end - run.start;
        spot->left = FS_MIN(spot->left, run.start);
        spot->right = FS_MAX(spot->right, run.end - 1);
        spot->bottom = y;
        if (fs_sample_is_float(sample))
            weigh_real(spots, row, run, spot);
        else
            weigh_whole(sample, spots, row, run, spot);
    }
    for (size_t i = 0; i < current.count; i++)
        current.owners[i] = root_of(spots->parents, current.owners[i]);
}

/* Gives back the spots of the row before that row `y` merged, or didn't continue. */
static void close_spots(struct fs_spots *spots, uint32_t y)
{
    for (size_t i = 0; i < spots->before.count; i++) {
        uint32_t index = spots->before.owners[i], parent = spots->parents[index];
        const struct fs_spot *spot = &spots->open[index];
        if (parent == NONE || (parent == index && spot->bottom == y))
            continue;
        if (parent == index && spot->area >= spots->min_area) {
            spots->totals->spot_count++;
            fs_spot_list_offer(&spots->list, spot);
        }
        spots->parents[index] = NONE;
        spots->spare[spots->spare_count++] = index;
    }
}

void fs_spots_row(struct fs_spots *spots, const struct fs_row *row, uint32_t y)
{
    if (spots->above->mark(row, spots->window->thresholds[0], spots->bits))
        find_runs(spots->bits, row->width, &spots->current);
    else
        end_runs(&spots->current, 0);
    switch (spots->window->plane.sample) {
#define JOIN_RUNS(type, ...)                                                                                 \
    case FS_##type:                                                                                          \
        join_runs(FS_##type, spots, row, y);                                                                 \
        break;
        FS_SAMPLES(JOIN_RUNS)
    }
    close_spots(spots, y);
    struct fs_runs before = spots->before;
    spots->before = spots->current;
    spots->current = before;
}

void fs_spots_end(struct fs_spots *spots)
{
    close_spots(spots, spots->window->plane.height);
    fs_spot_list_drain(&spots->list, spots->listed);
}
