#include "cpu/analysis/labels.h"

#include "cpu/resident.h"

#define MOST_LOAD (UINT64_MAX >> FS_LABEL_COUNT_SHIFT)

void fs_labels_lay_out(struct fs_labels *labels, const struct fs_plan *plan, const struct fs_window *window,
                       struct fs_arena *arena)
{
    *labels = (struct fs_labels){.window = window, .reference = plan->labels};
    labels->entries = fs_arena_take(arena, plan->label_count + 1, sizeof *labels->entries);
    labels->row_labels = fs_arena_take(arena, window->plane.width + FS_SLACK, sizeof *labels->row_labels);
    labels->row_left_out = fs_arena_take(arena, window->plane.width + FS_SLACK, 1);
}

static void clear(struct fs_labels *labels)
{
    memset(labels->entries, 0, (labels->reference->label_count + 1) * sizeof *labels->entries);
    labels->load = 0;
}

void fs_labels_begin(struct fs_labels *labels, const struct fs_analysis_kernels *kernels, uint8_t *totals)
{
    labels->kernels = &kernels->labels[labels->window->plane.sample];
    labels->counts = (uint32_t *)(totals + labels->window->arrays[FS_LABEL_COUNTS]);
    labels->sums = (union fs_total *)(totals + labels->window->arrays[FS_LABEL_SUMS]);
    clear(labels);
}

static void add_whole_entries(const struct fs_labels *labels)
{
    int64_t least = (int64_t)fs_samples[labels->window->plane.sample].least;
    for (uint32_t label = 0, end = labels->reference->label_count; label < end; label++) {
        uint64_t count = 0, packed = 0;
        for (size_t i = 0; i < FS_LABEL_COPIES; i++) {
            count += labels->entries[label].whole[i] >> FS_LABEL_COUNT_SHIFT;
            packed += labels->entries[label].whole[i];
        }
        labels->counts[label] += count;
        labels->sums[label].whole += packed - (count << FS_LABEL_COUNT_SHIFT) + count * least;
    }
}

static void add_real_entries(const struct fs_labels *labels)
{
    for (uint32_t label = 0, end = labels->reference->label_count; label < end; label++)
        for (size_t i = 0; i < FS_LABEL_COPIES; i += 2) {
            labels->sums[label].real += labels->entries[label].real[i];
            labels->counts[label] += (uint32_t)labels->entries[label].real[i + 1];
        }
}

void fs_labels_row(struct fs_labels *labels, const struct fs_row *row, uint32_t y)
{
    const struct fs_resident *resident = fs_resident_of(labels->reference);
    if (!resident->labels)
        return;
    uint32_t share = fs_ceil_div(row->width, FS_LABEL_COPIES);
    if (!fs_sample_is_float(labels->window->plane.sample) && labels->load + share > MOST_LOAD) {
        add_whole_entries(labels);
        clear(labels);
    }
    labels->load += share;

    const struct fs_positions *positions = &labels->window->positions;
    size_t first = fs_reference_index(positions, labels->reference->width, 0, y), step = positions->step_x;
    const uint16_t *row_labels = resident->labels + first;
    if (step > 1) {
        for (size_t x = 0; x < row->width; x++)
            labels->row_labels[x] = row_labels[x * step];
        row_labels = labels->row_labels;
    }
    struct fs_row labelled = *row;
    if (resident->unlabelled) {
        uint8_t *left_out = labels->row_left_out;
        for (size_t x = 0; x < labelled.width; x++)
            left_out[x] = -fs_bit_at(resident->unlabelled, first + x * step) |
                          (labelled.left_out ? labelled.left_out[x] : 0);
        labelled.left_out = left_out;
    }
    labels->kernels->add(&labelled, row_labels, labels->entries);
}

void fs_labels_end(struct fs_labels *labels)
{
    if (fs_sample_is_float(labels->window->plane.sample))
        add_real_entries(labels);
    else
        add_whole_entries(labels);
}
