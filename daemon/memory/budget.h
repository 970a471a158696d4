/* Keeps frames in flight within `memory_bytes`. Half of it is shared out equally among the possible
 * connections, and they borrow the other half, first come first served. */
#pragma once

#include "daemon/base/wakeup.h"
#include "protocol/limits.h"

/* One connection's. Only its loop changes it, through these functions, so that loop may read it freely. */
struct fs_account {
    struct fs_wakeup *wakeup; /* posted when a wait may be over */
    uint64_t share, used;
    uint64_t kept;    /* the part of `used` that stays between frames, for motion */
    uint64_t partial; /* while it waits: the part that an unfinished frame holds */
    bool waiting;
    TAILQ_ENTRY(fs_account) link;
};

struct fs_budget {
    pthread_mutex_t lock;
    uint64_t share, lendable;
    uint64_t used, lent;
    uint64_t lent_kept;  /* lent for good */
    uint64_t lent_stuck; /* that, and what can't come back until a waiter gets more */
    uint64_t waiting_since;
    TAILQ_HEAD(, fs_account) waiters;
};

enum fs_grant { FS_GRANTED, FS_NOT_NOW, FS_NEVER };

void fs_budget_init(struct fs_budget *budget);
void fs_budget_configure(struct fs_budget *budget, const struct fs_limits *limits);
void fs_budget_open(struct fs_budget *budget, struct fs_account *account, struct fs_wakeup *wakeup);

/* Asks for more, for a frame that holds `partial` already. With `wait`, FS_NOT_NOW joins the queue: ask again
 * when posted, or call fs_budget_stop_waiting(). */
enum fs_grant fs_budget_take(struct fs_budget *budget, struct fs_account *account, uint64_t bytes,
                             uint64_t partial, bool wait);
void fs_budget_stop_waiting(struct fs_budget *budget, struct fs_account *account);

/* For lines that must be sent whatever the budget. The caller stops reading while fs_budget_strained(). */
void fs_budget_overdraw(struct fs_budget *budget, struct fs_account *account, uint64_t bytes);
bool fs_budget_strained(struct fs_budget *budget, const struct fs_account *account);

void fs_budget_give(struct fs_budget *budget, struct fs_account *account, uint64_t bytes);

/* Says how much of what the account holds stays between frames. */
void fs_budget_keep(struct fs_budget *budget, struct fs_account *account, uint64_t bytes);

/* Since when others have waited for memory that this account borrows, or 0. */
uint64_t fs_budget_wanted_since(struct fs_budget *budget, const struct fs_account *account);

uint64_t fs_budget_used(struct fs_budget *budget);
