/* Text that waits to be sent. A block lies at the start of the slot that holds its text. */
#pragma once

#include "daemon/memory/budget.h"
#include "daemon/memory/pool.h"

struct fs_block {
    STAILQ_ENTRY(fs_block) link;
    struct fs_slot slot;
    char *text;
    size_t bytes, room;
    uint64_t charge; /* to the connection's account */
    uint64_t queued_at;
};

static inline void fs_block_free(struct fs_block *block, struct fs_account *account)
{
    struct fs_slot slot = block->slot;
    fs_account_give(account, block->charge);
    fs_slot_free(&slot);
}
