/* The protocol's limits, under their configuration keys. */
#pragma once

#include <stdint.h>

struct fs_limits {
    uint64_t line_bytes, frame_bytes, reply_bytes, memory_bytes;
    uint64_t history_bytes; /* 0 for half of `memory_bytes` */
    uint64_t attached_bytes, attached_total_bytes;
    uint64_t reference_bytes, reference_total_bytes;
    uint64_t watcher_bytes, watcher_total_bytes;
    uint64_t connections, unread_bytes;
    double stall_seconds;
};
