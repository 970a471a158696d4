#include "daemon/memory/budget.h"

#include "stats/clock.h"

void fs_budget_init(struct fs_budget *budget)
{
    *budget = (struct fs_budget){0};
    pthread_mutex_init(&budget->lock, NULL);
    TAILQ_INIT(&budget->waiters);
}

static void wake_first(struct fs_budget *budget)
{
    if (!TAILQ_EMPTY(&budget->waiters))
        fs_wakeup_post(TAILQ_FIRST(&budget->waiters)->wakeup);
}

void fs_budget_configure(struct fs_budget *budget, const struct fs_limits *limits)
{
    pthread_mutex_lock(&budget->lock);
    budget->lendable = limits->memory_bytes / 2;
    budget->share = budget->lendable / limits->connections;
    wake_first(budget);
    pthread_mutex_unlock(&budget->lock);
}

void fs_budget_open(struct fs_budget *budget, struct fs_account *account, struct fs_wakeup *wakeup)
{
    pthread_mutex_lock(&budget->lock);
    *account = (struct fs_account){.wakeup = wakeup, .share = budget->share};
    pthread_mutex_unlock(&budget->lock);
}

static uint64_t borrowed(const struct fs_account *account, uint64_t bytes)
{
    return bytes > account->share ? bytes - account->share : 0;
}

static void set_holdings(struct fs_budget *budget, struct fs_account *account, uint64_t used, uint64_t kept,
                         uint64_t partial)
{
    budget->used += used - account->used;
    budget->lent += borrowed(account, used) - borrowed(account, account->used);
    budget->lent_kept += borrowed(account, kept) - borrowed(account, account->kept);
    budget->lent_stuck +=
        borrowed(account, kept + partial) - borrowed(account, account->kept + account->partial);
    account->used = used;
    account->kept = kept;
    account->partial = partial;
}

static void join_queue(struct fs_budget *budget, struct fs_account *account, uint64_t partial)
{
    if (account->waiting)
        return;
    if (TAILQ_EMPTY(&budget->waiters))
        budget->waiting_since = fs_now();
    /* A frame that is under way goes first, because finishing it is what frees memory. */
    if (partial)
        TAILQ_INSERT_HEAD(&budget->waiters, account, link);
    else
        TAILQ_INSERT_TAIL(&budget->waiters, account, link);
    account->waiting = true;
    set_holdings(budget, account, account->used, account->kept, partial);
}

static void leave_queue(struct fs_budget *budget, struct fs_account *account)
{
    if (!account->waiting)
        return;
    TAILQ_REMOVE(&budget->waiters, account, link);
    account->waiting = false;
    set_holdings(budget, account, account->used, account->kept, 0);
    wake_first(budget);
}

static bool has_room(const struct fs_budget *budget, const struct fs_account *account, uint64_t bytes)
{
    uint64_t loan = borrowed(account, account->used + bytes) - borrowed(account, account->used);
    const struct fs_account *first = TAILQ_FIRST(&budget->waiters);
    if (loan == 0)
        return true;
    if (first && first != account)
        return false;
    /* If unfinished frames hold all that is lent and each waits for more, one of them must overdraw. */
    return budget->lent + loan <= budget->lendable ||
           (account->partial && budget->lent <= budget->lent_stuck);
}

enum fs_grant fs_budget_take(struct fs_budget *budget, struct fs_account *account, uint64_t bytes,
                             uint64_t partial, bool wait)
{
    pthread_mutex_lock(&budget->lock);
    uint64_t least_loan =
        borrowed(account, account->kept + partial + bytes) - borrowed(account, account->kept);
    enum fs_grant grant = FS_NEVER;
    if (least_loan == 0 || budget->lent_kept + least_loan <= budget->lendable) {
        if (wait && !has_room(budget, account, bytes))
            join_queue(budget, account, partial);
        grant = has_room(budget, account, bytes) ? FS_GRANTED : FS_NOT_NOW;
    }
    if (grant != FS_NOT_NOW)
        leave_queue(budget, account);
    if (grant == FS_GRANTED)
        set_holdings(budget, account, account->used + bytes, account->kept, 0);
    pthread_mutex_unlock(&budget->lock);
    return grant;
}

void fs_budget_stop_waiting(struct fs_budget *budget, struct fs_account *account)
{
    pthread_mutex_lock(&budget->lock);
    leave_queue(budget, account);
    pthread_mutex_unlock(&budget->lock);
}

void fs_budget_overdraw(struct fs_budget *budget, struct fs_account *account, uint64_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    set_holdings(budget, account, account->used + bytes, account->kept, account->partial);
    pthread_mutex_unlock(&budget->lock);
}

bool fs_budget_strained(struct fs_budget *budget, const struct fs_account *account)
{
    if (account->used <= account->share)
        return false;
    pthread_mutex_lock(&budget->lock);
    bool strained = budget->lent > budget->lendable;
    pthread_mutex_unlock(&budget->lock);
    return strained;
}

void fs_budget_give(struct fs_budget *budget, struct fs_account *account, uint64_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    bool repays = bytes && account->used > account->share;
    set_holdings(budget, account, account->used - bytes, account->kept, account->partial);
    if (repays)
        wake_first(budget);
    pthread_mutex_unlock(&budget->lock);
}

void fs_budget_keep(struct fs_budget *budget, struct fs_account *account, uint64_t bytes)
{
    if (bytes == account->kept)
        return;
    pthread_mutex_lock(&budget->lock);
    set_holdings(budget, account, account->used, bytes, account->partial);
    wake_first(budget);
    pthread_mutex_unlock(&budget->lock);
}

uint64_t fs_budget_wanted_since(struct fs_budget *budget, const struct fs_account *account)
{
    pthread_mutex_lock(&budget->lock);
    const struct fs_account *first = TAILQ_FIRST(&budget->waiters);
    bool others_wait = first && (first != account || TAILQ_NEXT(first, link));
    uint64_t since = others_wait && account->used > account->share ? budget->waiting_since : 0;
    pthread_mutex_unlock(&budget->lock);
    return since;
}

uint64_t fs_budget_used(struct fs_budget *budget)
{
    pthread_mutex_lock(&budget->lock);
    uint64_t used = budget->used;
    pthread_mutex_unlock(&budget->lock);
    return used;
}
