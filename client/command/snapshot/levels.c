#include "client/command/snapshot/levels.h"

#include <stdlib.h>

enum {
    MOST_SAMPLES = 1 << 18,
    CLIPPED_ONE_IN = 1000, /* at each end, so that hot pixels don't make the rest black */
    FAR_OFF = 16,          /* times the span of the others */
};

static int compare(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Takes one of each run of samples, at a place that follows no column. */
static size_t take_sorted(const struct fs_shot *shot, float *sorted)
{
    size_t samples = fs_shot_samples(shot), step = fs_ceil_div(samples, MOST_SAMPLES), count = 0;
    for (size_t run = 0; run * step < samples; run++) {
        size_t index = run * step + (run * 2654435761U >> 16) % step;
        if (index < samples && !fs_shot_leaves_out(shot, index))
            sorted[count++] = shot->picture.values[index];
    }
    qsort(sorted, count, sizeof *sorted, compare);
    return count;
}

/* White goes by the samples above black, since most of a photon counter's are 0. */
static struct fs_levels span_of(const float *sorted, size_t count)
{
    size_t above = count / CLIPPED_ONE_IN;
    float black = sorted[above];
    while (above < count && sorted[above] == black)
        above++;
    return (struct fs_levels){black, sorted[count - 1 - (count - above) / CLIPPED_ONE_IN]};
}

/* Detectors fill their gaps with the type's largest or least value, which `valid` may not have left out. */
static struct fs_levels span_without_markers(const float *sorted, size_t count)
{
    struct fs_levels all = span_of(sorted, count);
    size_t first = 0, end = count;
    while (first < count && sorted[first] == sorted[0])
        first++;
    while (end && sorted[end - 1] == sorted[count - 1])
        end--;
    if (first >= end)
        return all;
    struct fs_levels tries[] = {span_of(sorted, end), span_of(sorted + first, count - first)};
    for (size_t i = 0; i < FS_COUNT(tries); i++)
        if (tries[i].white > tries[i].black &&
            all.white - all.black > FAR_OFF * (tries[i].white - tries[i].black))
            return tries[i];
    return all;
}

struct fs_levels fs_levels_choose(const struct fs_shot *shot)
{
    float *sorted = fs_need(calloc(MOST_SAMPLES, sizeof *sorted));
    size_t count = take_sorted(shot, sorted);
    struct fs_levels levels = span_without_markers(sorted, FS_MAX(count, 1));
    free(sorted);
    if (levels.white > levels.black)
        return levels;
    /* A flat picture is mid-grey, unless it is all zeros. */
    return (struct fs_levels){fmin(2 * levels.black, 0), levels.black ? fmax(2 * levels.black, 0) : 1};
}
