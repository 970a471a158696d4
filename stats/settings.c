#include "stats/settings.h"

#include "stats/statistics.h"

const char *const fs_filter_names[FS_FILTER_KINDS] = {
    [FS_SUBSAMPLE] = "subsample", [FS_MEDIAN3] = "median3", [FS_SUBTRACT_ROW_MEAN] = "subtract_row_mean"};

void fs_settings_init(struct fs_settings *settings)
{
    *settings = (struct fs_settings){
        .stats = 1U << FS_STAT_COUNT | 1U << FS_STAT_BLOCK_SUMS | 1U << FS_STAT_ROW_MEANS,
        .block_width = 16,
        .block_height = 16,
        .bins = 256,
        .percentile_count = 3,
        .percentiles = {1000, 50000, 99000},
        .replies = true,
        .max_pending = 256,
    };
}
