/* Makes a frame's `number` of a GenICam camera's counter, so that a gap means lost frames and nothing else.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* GigE Vision 1 counts from 1 to this, and then from 1 again. */
#define FS_SHORT_COUNTER 65535

struct fs_numbering {
    bool started;  /* a frame has come */
    bool counting; /* in this acquisition */
    uint64_t counter, number;
};

static inline uint64_t fs_numbering_next(struct fs_numbering *last, uint64_t counter)
{
    if (last->counting && counter > last->counter)
        last->number += counter - last->counter;
    else if (last->counting && last->counter <= FS_SHORT_COUNTER &&
             last->counter - counter > FS_SHORT_COUNTER / 2)
        last->number += counter + FS_SHORT_COUNTER - last->counter;
    else /* The camera counts afresh, and has lost nothing by that. */
        last->number = last->started && counter > last->number ? last->number + 1 : counter;
    last->started = last->counting = true;
    last->counter = counter;
    return last->number;
}

/* Takes back the number of a frame that is left out on purpose. */
static inline void fs_numbering_leave_out(struct fs_numbering *last)
{
    last->number -= last->number > 0;
}
