/* The table through which the host launches the general kernels. */
#include "gpu/general/beam.cuh"
#include "gpu/general/filters.cuh"
#include "gpu/general/record.cuh"
#include "gpu/general/spot_ranks.cuh"
#include "gpu/general/tally.cuh"
#include "gpu/general/total.cuh"

// clang-format off
const void *const fs_gpu_general_kernels[FS_GPU_GENERAL_KERNELS] = {
    (const void *)draw_outline,
    (const void *)total,
    (const void *)join_pieces,
    (const void *)laplacian,
    (const void *)count_bins,
    (const void *)count_keys,
    (const void *)pick_keys,
    (const void *)total_labels,
    (const void *)find_runs,
    (const void *)join_runs,
    (const void *)total_spots,
    (const void *)list_spots,
    (const void *)shortlist_spots,
    (const void *)rank_spots,
    (const void *)describe_spots,
    (const void *)start_beam,
    (const void *)weigh_beam,
    (const void *)finish_beam,
    (const void *)record,
    (const void *)finish_recording,
    (const void *)filter,
};
// clang-format on
