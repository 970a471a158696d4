/* Passes a window's rows to the parts that it needs. */
#include "cpu/analysis.h"

#include "cpu/analysis/beam.h"
#include "cpu/analysis/labels.h"
#include "cpu/analysis/recording.h"
#include "cpu/analysis/spots.h"
#include "cpu/engine.h"

struct fs_analysis {
    const struct fs_analysis_kernels *kernels;
    const struct fs_work *work;
    const struct fs_window *window;
    uint32_t y;
    struct fs_spots spots;
    struct fs_labels labels;
    struct fs_beam_meter beam;
    struct fs_row_recorder recorder;
};

/* The tables of one build of loops/. */
#define KERNELS(set)                                                                                         \
    extern const struct fs_above_kernels fs_above_kernels_##set[];                                           \
    extern const struct fs_moment_kernels fs_moment_kernels_##set[];                                         \
    extern const struct fs_label_kernels fs_label_kernels_##set[];                                           \
    extern const struct fs_record_kernels fs_record_kernels_##set[];                                         \
    static const struct fs_analysis_kernels set##_kernels = {                                                \
        fs_above_kernels_##set, fs_moment_kernels_##set, fs_label_kernels_##set, fs_record_kernels_##set}

KERNELS(plain);
#ifdef __x86_64__
KERNELS(avx2);
KERNELS(avx512);
#endif

const struct fs_analysis_kernels *fs_analysis_kernels(unsigned features)
{
#ifdef __x86_64__
    if (features & FS_CPU_AVX512)
        return &avx512_kernels;
    if (features & FS_CPU_AVX2)
        return &avx2_kernels;
#else
    (void)features;
#endif
    return &plain_kernels;
}

/* The struct itself comes first. */
static size_t lay_out(struct fs_analysis *analysis, void *memory, const struct fs_plan *plan,
                      const struct fs_window *window)
{
    struct fs_arena arena = {.memory = memory};
    fs_arena_take(&arena, 1, sizeof *analysis);
    if (window->needs & FS_NEED_SPOTS)
        fs_spots_lay_out(&analysis->spots, plan, window, &arena);
    if (window->needs & FS_NEED_LABELS)
        fs_labels_lay_out(&analysis->labels, plan, window, &arena);
    if (window->needs & FS_NEED_BEAM)
        fs_beam_lay_out(&analysis->beam, plan, window, &arena);
    return arena.used;
}

size_t fs_analysis_bytes(const struct fs_plan *plan)
{
    if (!plan->records && !(plan->needs & FS_NEEDS_ANALYSIS))
        return 0;
    size_t most = 0;
    for (uint32_t channel = 0; channel < plan->channel_count; channel++)
        for (uint32_t i = 0; i < plan->window_count; i++) {
            struct fs_analysis unused;
            size_t bytes = lay_out(&unused, NULL, plan, &plan->channels[channel].windows[i]);
            most = FS_MAX(most, bytes);
        }
    return most;
}

struct fs_analysis *fs_analysis_begin(const struct fs_analysis_kernels *kernels, void *memory,
                                      const struct fs_work *work, const struct fs_window *window)
{
    struct fs_analysis *analysis = memory;
    *analysis = (struct fs_analysis){.kernels = kernels, .work = work, .window = window};
    lay_out(analysis, memory, work->plan, window);
    if (window->needs & FS_NEED_SPOTS)
        fs_spots_begin(&analysis->spots, kernels, work->totals);
    if (window->needs & FS_NEED_LABELS)
        fs_labels_begin(&analysis->labels, kernels, work->totals);
    if (work->plan->records)
        fs_row_recorder_begin(&analysis->recorder, kernels, window, work->recording);
    return analysis;
}

void fs_analysis_row(struct fs_analysis *analysis, const struct fs_row *row)
{
    uint32_t y = analysis->y++;
    if (analysis->window->needs & FS_NEED_SPOTS)
        fs_spots_row(&analysis->spots, row, y);
    if (analysis->window->needs & FS_NEED_LABELS)
        fs_labels_row(&analysis->labels, row, y);
    if (analysis->work->plan->records)
        fs_row_recorder_row(&analysis->recorder, row, y);
}

void fs_analysis_end(struct fs_analysis *analysis, struct fs_window_rows *reader)
{
    const struct fs_window *window = analysis->window;
    const struct fs_work *work = analysis->work;
    if (window->needs & FS_NEED_SPOTS)
        fs_spots_end(&analysis->spots);
    if (window->needs & FS_NEED_LABELS)
        fs_labels_end(&analysis->labels);
    if (window->needs & FS_NEED_BEAM)
        fs_beam_measure(&analysis->beam, analysis->kernels, reader,
                        (struct fs_beam *)(work->totals + window->arrays[FS_BEAM]));
}
