/* Keeps frames in flight and unread replies within `memory_bytes`. The more a connection holds, the more it
 * must leave free, so the heavy ones run out first and there is always room for a light one. */
#pragma once

#include "daemon/base/wakeup.h"
#include "protocol/limits.h"

/* Waiters queue by the power of two of what they would hold, so a small request never waits behind a large
 * one. */
#define FS_BUDGET_QUEUES 64

/* One connection's. Only its loop calls these functions on it, so that loop may read it without the lock. */
struct fs_account {
    struct fs_budget *budget;
    struct fs_wakeup *wakeup; /* posted when a wait may be over */
    uint64_t used;
    bool overdrawing;
    uint64_t
        refused_since; /* the first of the requests in a row that would not wait and found no room, or 0 */

    bool waiting; /* the rest is set while it is */
    uint64_t wanted, partial, waiting_since;
    bool called; /* it was posted because its turn has come; other threads write this one */
    unsigned queue;
    TAILQ_ENTRY(fs_account) queue_link, age_link;
};

TAILQ_HEAD(fs_account_list, fs_account);

struct fs_budget {
    pthread_mutex_t lock;
    uint64_t limit;
    atomic_uint_fast64_t own_share; /* a connection may hold this much without leaving any free */
    uint64_t used;
    uint64_t holders;                         /* accounts that hold memory or wait for it */
    uint64_t stuck;                           /* held by unfinished frames that wait for more */
    bool overdrawn;                           /* one of those was let past the limit */
    uint64_t refused_since, refused_at;       /* the oldest such run of late, and its last request */
    uint64_t least_refused, least_refused_at; /* the least that such an account would have held, and when */
    struct fs_account_list queues[FS_BUDGET_QUEUES], by_age;
};

enum fs_grant { FS_GRANTED, FS_NOT_NOW, FS_NEVER };

/* Whether others need the memory that an account holds. */
struct fs_pressure {
    uint64_t fair_share;
    uint64_t waiting_since; /* of the other account that has gone without longest, or 0 */
    uint64_t least_wanted;  /* what the lightest account that goes without would hold, or UINT64_MAX */
    bool nearly_full;
};

void fs_budget_init(struct fs_budget *budget);
void fs_budget_configure(struct fs_budget *budget, const struct fs_limits *limits);
uint64_t fs_budget_used(struct fs_budget *budget);

/* Asks for more, for a frame that holds `partial` already. With `wait`, ask again after FS_NOT_NOW when the
 * account is posted or has given some back. */
enum fs_grant fs_account_take(struct fs_account *account, uint64_t bytes, uint64_t partial, bool wait);

/* The frame that asked needs no more: it is complete, or refused. */
void fs_account_end_frame(struct fs_account *account);

/* For lines that must be sent whatever the budget. The caller stops reading while fs_account_in_debt(). */
void fs_account_force(struct fs_account *account, uint64_t bytes);
bool fs_account_in_debt(const struct fs_account *account);

/* Whether the budget as a whole has this much left. */
bool fs_budget_has_room(struct fs_budget *budget, uint64_t bytes);

void fs_account_give(struct fs_account *account, uint64_t bytes);

struct fs_pressure fs_account_pressure(const struct fs_account *account);
