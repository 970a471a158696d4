#include "sender/schedule.h"

#include <stdlib.h>

bool fs_sender_schedule_init(struct fs_sender_schedule *schedule, cJSON *settings)
{
    schedule->oldest = schedule->latest = calloc(1, sizeof *schedule->latest);
    if (schedule->latest)
        schedule->latest->settings = settings;
    else
        cJSON_Delete(settings);
    return schedule->latest;
}

void fs_sender_schedule_change(struct fs_sender_schedule *schedule, uint64_t from, cJSON *settings)
{
    /* A period without a frame is overwritten, so there are hardly more than the queue has frames. */
    struct fs_sender_period *last = schedule->latest;
    if (last->from < from && (last->next = calloc(1, sizeof *last))) {
        schedule->latest = last->next;
        schedule->latest->from = from;
    }
    cJSON_Delete(schedule->latest->settings);
    schedule->latest->settings = settings;
    schedule->latest->revision = last->revision + 1;
}

const struct fs_sender_period *fs_sender_schedule_at(const struct fs_sender_schedule *schedule,
                                                     uint64_t index)
{
    const struct fs_sender_period *period = schedule->oldest;
    while (period->next && period->next->from <= index)
        period = period->next;
    return period;
}

static void free_until(struct fs_sender_schedule *schedule, const struct fs_sender_period *kept)
{
    while (schedule->oldest != kept) {
        struct fs_sender_period *period = schedule->oldest;
        schedule->oldest = period->next;
        cJSON_Delete(period->settings);
        free(period);
    }
}

void fs_sender_schedule_trim(struct fs_sender_schedule *schedule, uint64_t index)
{
    free_until(schedule, fs_sender_schedule_at(schedule, index));
}

void fs_sender_schedule_destroy(struct fs_sender_schedule *schedule)
{
    free_until(schedule, NULL);
}
