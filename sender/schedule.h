/* Which settings each frame is to have. It needs the caller's lock. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>
#include <stdint.h>

/* Settings, for the queue's frames from one index until the next period's. */
struct fs_sender_period {
    struct fs_sender_period *next;
    uint64_t from;
    uint64_t revision; /* counts the changes */
    cJSON *settings;   /* NULL if they were no JSON object */
};

struct fs_sender_schedule {
    struct fs_sender_period *oldest, *latest;
};

/* Both take `settings`. `from` never falls. */
bool fs_sender_schedule_init(struct fs_sender_schedule *schedule, cJSON *settings);
void fs_sender_schedule_change(struct fs_sender_schedule *schedule, uint64_t from, cJSON *settings);

const struct fs_sender_period *fs_sender_schedule_at(const struct fs_sender_schedule *schedule,
                                                     uint64_t index);

/* Frees the periods that hold only frames before that one. */
void fs_sender_schedule_trim(struct fs_sender_schedule *schedule, uint64_t index);
void fs_sender_schedule_destroy(struct fs_sender_schedule *schedule);
