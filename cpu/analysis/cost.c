#include "cpu/analysis.h"

/* Nanoseconds. The picture decides what spots, labels and a beam cost. Each is within a factor of 3 of its
 * worst case, such as noise at the threshold, so that no picture holds up a lighter class. */
#define WINDOW_NS 50
#define ROW_NS 10
#define SPOTS_SAMPLE_NS 4
#define LISTED_SPOT_NS 50
#define LABELS_SAMPLE_NS 1.5
#define LABEL_NS 3
#define BEAM_NS 300
#define BEAM_PASSES 4
#define BEAM_SAMPLE_NS 0.08
#define RECORD_SAMPLE_NS 0.5

uint64_t fs_analysis_cost(const struct fs_plan *plan, const struct fs_window *window)
{
    if (!fs_analysis_wanted(plan, window) || fs_plane_empty(&window->plane))
        return 0;
    double rows = ROW_NS * (double)window->plane.height, cost = WINDOW_NS;
    double samples = (double)window->plane.width * window->plane.height;
    if (window->needs & FS_NEED_SPOTS)
        cost += rows + SPOTS_SAMPLE_NS * samples + LISTED_SPOT_NS * window->spot_capacity;
    if (window->needs & FS_NEED_LABELS)
        cost += 2 * rows + LABELS_SAMPLE_NS * samples + LABEL_NS * plan->label_count;
    if (window->needs & FS_NEED_BEAM) {
        /* Strict rounds weigh every sample, and each round applies the exclusions again. */
        double weight = (plan->settings->strict_beam ? 2 : 1) + window->may_leave_out;
        cost += BEAM_NS + BEAM_PASSES * weight * (rows + BEAM_SAMPLE_NS * samples);
    }
    if (plan->records)
        cost += 2 * rows + RECORD_SAMPLE_NS * samples;
    return (uint64_t)cost;
}
