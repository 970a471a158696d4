#include "daemon/memory/budget.h"

#include "stats/clock.h"

/* A connection leaves free this many times what it holds, up to a quarter of the limit. */
#define HEADROOM_FACTOR 8
#define RESERVE_DIVISOR 4
#define NEARLY_FULL_DIVISOR 16
#define LONGEST_SEARCH 64            /* in a queue, which may hold thousands of equal requests */
#define REFUSAL_COUNTS_FOR FS_SECOND /* longer than from one check for stalls to the next */

void fs_budget_init(struct fs_budget *budget)
{
    *budget = (struct fs_budget){0};
    pthread_mutex_init(&budget->lock, NULL);
    for (unsigned i = 0; i < FS_BUDGET_QUEUES; i++)
        TAILQ_INIT(&budget->queues[i]);
    TAILQ_INIT(&budget->by_age);
}

static uint64_t most_for_one(const struct fs_budget *budget)
{
    return budget->limit / 2 + budget->own_share;
}

/* What must stay free beside a connection that holds this much. */
static uint64_t headroom(const struct fs_budget *budget, uint64_t held)
{
    if (held <= budget->own_share || held >= budget->limit)
        return 0;
    uint64_t reserve = FS_MIN(budget->limit / RESERVE_DIVISOR, (budget->limit - held) / 2);
    return FS_MIN(HEADROOM_FACTOR * held, reserve);
}

/* All that must leave the whole reserve free share the last queue, so that batch clients can't starve a
 * larger one. */
static unsigned queue_for(const struct fs_budget *budget, uint64_t held)
{
    if (held <= budget->own_share)
        return 0;
    return HEADROOM_FACTOR * held >= budget->limit / RESERVE_DIVISOR ? FS_BUDGET_QUEUES - 1
                                                                     : 64 - __builtin_clzll(held);
}

static bool fits(const struct fs_budget *budget, const struct fs_account *account, uint64_t bytes)
{
    return budget->used + bytes + headroom(budget, account->used + bytes) <= budget->limit;
}

/* If unfinished frames hold so much that none of them can grow, one at a time may pass the limit. */
static bool may_overdraw(const struct fs_budget *budget, const struct fs_account *waiter)
{
    return waiter->partial && !budget->overdrawn &&
           budget->stuck + waiter->wanted + headroom(budget, waiter->partial + waiter->wanted) >
               budget->limit;
}

/* All at the front that fit together: one after another, each would wait for the loop of the one before. */
static void wake_waiters(struct fs_budget *budget)
{
    if (TAILQ_EMPTY(&budget->by_age))
        return;
    for (unsigned i = 0; i < FS_BUDGET_QUEUES; i++) {
        struct fs_account *waiter = TAILQ_FIRST(&budget->queues[i]);
        for (uint64_t promised = 0, count = 0; waiter && count < LONGEST_SEARCH; count++) {
            uint64_t needed = waiter->wanted + headroom(budget, waiter->used + waiter->wanted);
            if (budget->used + promised + needed > budget->limit && !may_overdraw(budget, waiter))
                break;
            if (!waiter->called)
                fs_wakeup_post(waiter->wakeup);
            waiter->called = true;
            promised += waiter->wanted;
            waiter = TAILQ_NEXT(waiter, queue_link);
        }
    }
}

void fs_budget_configure(struct fs_budget *budget, const struct fs_limits *limits)
{
    pthread_mutex_lock(&budget->lock);
    budget->limit = limits->memory_bytes;
    budget->own_share = limits->memory_bytes / 2 / limits->connections;
    /* Any waiter may now fit, or never. */
    const struct fs_account *waiter;
    TAILQ_FOREACH (waiter, &budget->by_age, age_link)
        fs_wakeup_post(waiter->wakeup);
    pthread_mutex_unlock(&budget->lock);
}

static void update(struct fs_account *account, uint64_t used, bool waiting)
{
    struct fs_budget *budget = account->budget;
    budget->holders += (uint64_t)(used || waiting) - (account->used || account->waiting);
    budget->used += used - account->used;
    account->used = used;
    account->waiting = waiting;
}

static void leave_queue(struct fs_account *account)
{
    struct fs_budget *budget = account->budget;
    if (!account->waiting)
        return;
    TAILQ_REMOVE(&budget->queues[account->queue], account, queue_link);
    TAILQ_REMOVE(&budget->by_age, account, age_link);
    budget->stuck -= account->partial;
    account->called = false;
    update(account, account->used, false);
    wake_waiters(budget);
}

/* A frame that is under way goes first, because finishing it is what frees memory. A connection that holds
 * nothing goes before those that would hold more. */
static bool goes_before(const struct fs_account *account, uint64_t bytes, uint64_t partial,
                        const struct fs_account *waiter)
{
    return partial || (!account->used && !waiter->partial && bytes < waiter->used + waiter->wanted);
}

static void join_queue(struct fs_account *account, unsigned queue, uint64_t bytes, uint64_t partial)
{
    struct fs_budget *budget = account->budget;
    bool moves = !account->waiting || account->queue != queue;
    if (!account->waiting) {
        account->waiting_since = fs_now();
        account->partial = partial;
        budget->stuck += partial;
        TAILQ_INSERT_TAIL(&budget->by_age, account, age_link);
        update(account, account->used, true);
    } else if (moves) {
        TAILQ_REMOVE(&budget->queues[account->queue], account, queue_link);
    }
    account->wanted = bytes;
    account->queue = queue;
    if (!moves)
        return;
    struct fs_account *next = TAILQ_FIRST(&budget->queues[queue]);
    unsigned passed = 0;
    while (next && !goes_before(account, bytes, partial, next))
        next = ++passed < LONGEST_SEARCH ? TAILQ_NEXT(next, queue_link) : NULL;
    if (next)
        TAILQ_INSERT_BEFORE(next, account, queue_link);
    else
        TAILQ_INSERT_TAIL(&budget->queues[queue], account, queue_link);
    wake_waiters(budget);
}

static uint64_t refused_since(const struct fs_budget *budget)
{
    return budget->refused_at + REFUSAL_COUNTS_FOR > fs_now() ? budget->refused_since : 0;
}

static uint64_t least_refused(const struct fs_budget *budget)
{
    return budget->least_refused_at + REFUSAL_COUNTS_FOR > fs_now() ? budget->least_refused : UINT64_MAX;
}

/* A connection that drops its frames needs the memory as much as one that waits. */
static void note_refusal(struct fs_account *account, uint64_t held)
{
    struct fs_budget *budget = account->budget;
    uint64_t now = fs_now(), oldest = refused_since(budget);
    if (!account->refused_since)
        account->refused_since = now;
    if (!oldest || account->refused_since <= oldest) {
        budget->refused_since = account->refused_since;
        budget->refused_at = now;
    }
    if (held <= least_refused(budget)) {
        budget->least_refused = held;
        budget->least_refused_at = now;
    }
}

static enum fs_grant decide(struct fs_account *account, uint64_t bytes, uint64_t partial, bool wait)
{
    struct fs_budget *budget = account->budget;
    uint64_t held = account->used + bytes;
    bool called = account->called;
    account->called = false;
    /* At its own limit it waits only for itself, and must not hold up the queue. */
    if (held > most_for_one(budget)) {
        leave_queue(account);
        return partial + bytes > most_for_one(budget) ? FS_NEVER : FS_NOT_NOW;
    }
    unsigned queue = queue_for(budget, held);
    const struct fs_account *first = TAILQ_FIRST(&budget->queues[queue]);
    if (account->overdrawing ||
        ((!first || first == account || called || goes_before(account, bytes, partial, first)) &&
         fits(budget, account, bytes)))
        return FS_GRANTED;
    if (!wait) {
        note_refusal(account, held);
        return FS_NOT_NOW;
    }
    join_queue(account, queue, bytes, partial);
    if (!may_overdraw(budget, account))
        return FS_NOT_NOW;
    budget->overdrawn = account->overdrawing = true;
    return FS_GRANTED;
}

enum fs_grant fs_account_take(struct fs_account *account, uint64_t bytes, uint64_t partial, bool wait)
{
    pthread_mutex_lock(&account->budget->lock);
    enum fs_grant grant = decide(account, bytes, partial, wait);
    if (grant == FS_GRANTED) {
        update(account, account->used + bytes, account->waiting);
        leave_queue(account);
        account->refused_since = 0;
    }
    pthread_mutex_unlock(&account->budget->lock);
    return grant;
}

void fs_account_end_frame(struct fs_account *account)
{
    struct fs_budget *budget = account->budget;
    if (!account->waiting && !account->overdrawing)
        return;
    pthread_mutex_lock(&budget->lock);
    budget->overdrawn &= !account->overdrawing;
    account->overdrawing = false;
    leave_queue(account);
    wake_waiters(budget);
    pthread_mutex_unlock(&budget->lock);
}

void fs_account_force(struct fs_account *account, uint64_t bytes)
{
    pthread_mutex_lock(&account->budget->lock);
    update(account, account->used + bytes, account->waiting);
    pthread_mutex_unlock(&account->budget->lock);
}

bool fs_account_in_debt(const struct fs_account *account)
{
    struct fs_budget *budget = account->budget;
    if (account->used <= budget->own_share)
        return false;
    pthread_mutex_lock(&budget->lock);
    bool in_debt = !fits(budget, account, 0);
    pthread_mutex_unlock(&budget->lock);
    return in_debt;
}

void fs_account_give(struct fs_account *account, uint64_t bytes)
{
    if (!bytes)
        return;
    pthread_mutex_lock(&account->budget->lock);
    update(account, account->used - bytes, account->waiting);
    wake_waiters(account->budget);
    pthread_mutex_unlock(&account->budget->lock);
}

static uint64_t least_wanted(const struct fs_budget *budget)
{
    uint64_t least = least_refused(budget);
    for (unsigned i = 0; i < FS_BUDGET_QUEUES; i++) {
        const struct fs_account *first = TAILQ_FIRST(&budget->queues[i]);
        least = first ? FS_MIN(least, first->used + first->wanted) : least;
    }
    return least;
}

struct fs_pressure fs_account_pressure(const struct fs_account *account)
{
    struct fs_budget *budget = account->budget;
    pthread_mutex_lock(&budget->lock);
    const struct fs_account *oldest = TAILQ_FIRST(&budget->by_age);
    if (oldest == account)
        oldest = TAILQ_NEXT(oldest, age_link);
    uint64_t since = refused_since(budget);
    if (oldest && (!since || oldest->waiting_since < since))
        since = oldest->waiting_since;
    /* Those within this share together leave room for the largest frame. */
    uint64_t share = budget->limit / RESERVE_DIVISOR / FS_MAX(budget->holders, 1);
    struct fs_pressure pressure = {.fair_share = FS_MAX(share, budget->own_share),
                                   .waiting_since = since,
                                   .least_wanted = least_wanted(budget),
                                   .nearly_full =
                                       (!budget->overdrawn || account->overdrawing) &&
                                       budget->used + budget->limit / NEARLY_FULL_DIVISOR > budget->limit};
    pthread_mutex_unlock(&budget->lock);
    return pressure;
}

bool fs_budget_has_room(struct fs_budget *budget, uint64_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    bool has_room = budget->used + bytes <= budget->limit;
    pthread_mutex_unlock(&budget->lock);
    return has_room;
}

uint64_t fs_budget_used(struct fs_budget *budget)
{
    pthread_mutex_lock(&budget->lock);
    uint64_t used = budget->used;
    pthread_mutex_unlock(&budget->lock);
    return used;
}
