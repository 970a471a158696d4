#include "sender/slots.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#include "sender/clock.h"
#include "stats/util.h"

/* Attaching stalls a GPU, so arenas are few and last long. */
#define SMALLEST_ARENA FS_MIB
#define LARGEST_ARENA (64 * FS_MIB)
#define SMALLEST_SLOT (64 * FS_KIB) /* also the largest page */
#define IDLE_MS 60000

struct arena {
    TAILQ_ENTRY(arena) link;
    uint64_t id;
    int memfd;
    char *memory;
    size_t slot_size, slots, free_count;
    int64_t last_used_ms;
    size_t free[]; /* a stack, since the last slot to come back may still be in the cache */
};

struct fs_slots {
    pthread_mutex_t lock;
    size_t references;
    uint64_t arenas_made;
    TAILQ_HEAD(, arena) arenas; /* the oldest is used first, so that the others can fall idle */
};

static size_t bytes_of(const struct arena *arena)
{
    return arena->slot_size * arena->slots;
}

static bool map_arena(struct arena *arena)
{
    if (fallocate(arena->memfd, 0, 0, (off_t)bytes_of(arena)) < 0 ||
        fcntl(arena->memfd, F_ADD_SEALS, F_SEAL_SHRINK) < 0)
        return false;
    arena->memory = mmap(NULL, bytes_of(arena), PROT_READ | PROT_WRITE, MAP_SHARED, arena->memfd, 0);
    return arena->memory != MAP_FAILED;
}

static struct arena *add_arena(struct fs_slots *slots, size_t slot_size, size_t count)
{
    struct arena *arena = malloc(sizeof *arena + count * sizeof *arena->free);
    if (!arena)
        return NULL;
    *arena = (struct arena){.id = ++slots->arenas_made, .slot_size = slot_size, .slots = count};
    arena->memfd = memfd_create("framestat-slots", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (arena->memfd < 0 || !map_arena(arena)) {
        if (arena->memfd >= 0)
            close(arena->memfd);
        free(arena);
        return NULL;
    }
    while (count--)
        arena->free[arena->free_count++] = count;
    TAILQ_INSERT_TAIL(&slots->arenas, arena, link);
    return arena;
}

/* Frees the empty arenas that have been idle, and those whose slots are under `least_size`. */
static void trim(struct fs_slots *slots, size_t least_size)
{
    int64_t now = fs_sender_now_ms();
    for (struct arena *arena = TAILQ_FIRST(&slots->arenas), *next; arena; arena = next) {
        next = TAILQ_NEXT(arena, link);
        if (arena->free_count < arena->slots ||
            (arena->slot_size >= least_size && now - arena->last_used_ms < IDLE_MS))
            continue;
        TAILQ_REMOVE(&slots->arenas, arena, link);
        munmap(arena->memory, bytes_of(arena));
        close(arena->memfd);
        free(arena);
    }
}

struct fs_slots *fs_slots_create(void)
{
    struct fs_slots *slots = malloc(sizeof *slots);
    if (slots) {
        *slots = (struct fs_slots){.lock = PTHREAD_MUTEX_INITIALIZER, .references = 1};
        TAILQ_INIT(&slots->arenas);
    }
    return slots;
}

struct fs_slots *fs_slots_ref(struct fs_slots *slots)
{
    pthread_mutex_lock(&slots->lock);
    slots->references++;
    pthread_mutex_unlock(&slots->lock);
    return slots;
}

void fs_slots_unref(struct fs_slots *slots)
{
    pthread_mutex_lock(&slots->lock);
    bool last = --slots->references == 0;
    pthread_mutex_unlock(&slots->lock);
    if (!last)
        return;
    trim(slots, SIZE_MAX);
    pthread_mutex_destroy(&slots->lock);
    free(slots);
}

/* Sizes come in steps, so that JPEGs, which all differ, share slots: doubling up to 1 MiB, then by eighths.
 */
static size_t slot_size_for(size_t size)
{
    size_t power = SMALLEST_SLOT;
    while (power < size)
        power *= 2;
    return power <= FS_MIB ? power : fs_round_up(size, power / 16);
}

static struct arena *arena_with_room(struct fs_slots *slots, size_t size)
{
    size_t taken = 0;
    struct arena *arena;
    TAILQ_FOREACH (arena, &slots->arenas, link) {
        if (arena->slot_size >= size && arena->free_count)
            return arena;
        taken += arena->slot_size >= size ? arena->slots : 0;
    }
    trim(slots, size);
    size_t slot_size = slot_size_for(size);
    size_t doubling = FS_MAX(FS_MAX(taken, 2), SMALLEST_ARENA / slot_size);
    return add_arena(slots, slot_size, FS_MIN(doubling, fs_ceil_div(LARGEST_ARENA, slot_size)));
}

void *fs_slots_take(struct fs_slots *slots, size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        return NULL;
    void *slot = NULL;
    pthread_mutex_lock(&slots->lock);
    struct arena *arena = arena_with_room(slots, size);
    if (arena) {
        slot = arena->memory + arena->free[--arena->free_count] * arena->slot_size;
        slots->references++;
    }
    trim(slots, 0);
    pthread_mutex_unlock(&slots->lock);
    return slot;
}

static struct arena *arena_of(struct fs_slots *slots, const void *address)
{
    struct arena *arena;
    TAILQ_FOREACH (arena, &slots->arenas, link)
        if ((uintptr_t)address - (uintptr_t)arena->memory < bytes_of(arena))
            break;
    return arena;
}

void fs_slots_give_back(struct fs_slots *slots, const void *inside)
{
    pthread_mutex_lock(&slots->lock);
    struct arena *arena = arena_of(slots, inside);
    arena->free[arena->free_count++] = ((const char *)inside - arena->memory) / arena->slot_size;
    arena->last_used_ms = fs_sender_now_ms();
    pthread_mutex_unlock(&slots->lock);
    fs_slots_unref(slots);
}

bool fs_slots_find(struct fs_slots *slots, const void *address, struct fs_place *place)
{
    pthread_mutex_lock(&slots->lock);
    const struct arena *arena = arena_of(slots, address);
    if (arena)
        *place = (struct fs_place){arena->id, arena->memfd, (const char *)address - arena->memory};
    pthread_mutex_unlock(&slots->lock);
    return arena;
}

bool fs_slots_has_arena(struct fs_slots *slots, uint64_t id)
{
    const struct arena *arena;
    pthread_mutex_lock(&slots->lock);
    TAILQ_FOREACH (arena, &slots->arenas, link)
        if (arena->id == id)
            break;
    pthread_mutex_unlock(&slots->lock);
    return arena;
}

void fs_slots_unshare(struct fs_slots *slots)
{
    const struct arena *arena;
    pthread_mutex_lock(&slots->lock);
    TAILQ_FOREACH (arena, &slots->arenas, link)
        (void)mmap(arena->memory, bytes_of(arena), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, arena->memfd, 0);
    pthread_mutex_unlock(&slots->lock);
}
