/* Memory for frames that the daemon can attach. It grows with demand, and outlives any connection. Every
 * thread may call these. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct fs_slots;

/* Where bytes lie. Slots are cut from memfds, here called arenas. */
struct fs_place {
    uint64_t arena; /* never used twice */
    int memfd;      /* open while the slot is taken */
    size_t offset;
};

/* NULL if memory ran out. It is freed when each reference is dropped, and each slot given back. */
struct fs_slots *fs_slots_create(void);
struct fs_slots *fs_slots_ref(struct fs_slots *slots);
void fs_slots_unref(struct fs_slots *slots);

/* At least `size` bytes that start a page, or NULL. */
void *fs_slots_take(struct fs_slots *slots, size_t size);

/* `inside` is any address in the slot. */
void fs_slots_give_back(struct fs_slots *slots, const void *inside);

/* Whether the address is in a slot. */
bool fs_slots_find(struct fs_slots *slots, const void *address, struct fs_place *place);

/* An arena is freed once it has been idle for a while, or is outgrown. */
bool fs_slots_has_arena(struct fs_slots *slots, uint64_t arena);

/* From now on the daemon sees no write to the slots that exist, so it can finish frames that nobody waits
 * for. */
void fs_slots_unshare(struct fs_slots *slots);
