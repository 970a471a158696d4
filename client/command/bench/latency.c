#include "client/command/bench/latency.h"

#include "stats/util.h"

#include <math.h>

void fs_latency_add(struct fs_latency *latency, double microseconds)
{
    size_t bucket = (size_t)(log2(fmax(microseconds, 1)) * FS_LATENCY_STEPS);
    latency->buckets[FS_MIN(bucket, FS_COUNT(latency->buckets) - 1)]++;
    latency->count++;
    latency->most_us = fmax(latency->most_us, microseconds);
}

void fs_latency_merge(struct fs_latency *into, const struct fs_latency *from)
{
    for (size_t i = 0; i < FS_COUNT(into->buckets); i++)
        into->buckets[i] += from->buckets[i];
    into->count += from->count;
    into->most_us = fmax(into->most_us, from->most_us);
}

double fs_latency_percentile(const struct fs_latency *latency, unsigned thousandths)
{
    uint64_t rank = fs_ceil_div(latency->count * thousandths, 1000), seen = 0;
    for (size_t i = 0; rank && i < FS_COUNT(latency->buckets); i++) {
        seen += latency->buckets[i];
        if (seen >= rank)
            return fmin(exp2((double)(i + 1) / FS_LATENCY_STEPS), latency->most_us);
    }
    return NAN;
}
