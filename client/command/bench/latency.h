/* A histogram of latencies, in buckets under 1% wide. */
#pragma once

#include <stdint.h>

#define FS_LATENCY_STEPS 128 /* buckets for each doubling */
#define FS_LATENCY_DOUBLINGS 28

struct fs_latency {
    uint64_t count;
    double most_us;
    uint64_t buckets[FS_LATENCY_DOUBLINGS * FS_LATENCY_STEPS];
};

void fs_latency_add(struct fs_latency *latency, double microseconds);
void fs_latency_merge(struct fs_latency *into, const struct fs_latency *from);

/* In microseconds, rounded up to its bucket's end; NaN if there is none. */
double fs_latency_percentile(const struct fs_latency *latency, unsigned thousandths);
