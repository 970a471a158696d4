/* The chosen stream on the screen of `framestat top`: its figures, verdict, regions and charts. */
#pragma once

#include "client/command/top/charts.h"
#include "client/command/top/sample.h"

struct fs_top_detail {
    unsigned channel;
    int region_page; /* drawing keeps it in range */
};

/* `entry` is the stream in the status, whose figures stand in until the sample has a frame. */
void fs_draw_detail(struct fs_area area, struct fs_top_detail *detail, const cJSON *entry,
                    const struct fs_top_sample *sample);
