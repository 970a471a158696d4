#include "daemon/memory/pool.h"

#include "stats/clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

#define SMALLEST_SLOT 512
#define STEP_BITS 3 /* eight classes for each doubling waste an eighth at most */
#define CLASSES (64 << STEP_BITS)
#define SLOTS_IN_CHUNK 32
#define HUGE_PAGE (2 * FS_MIB)
/* Chunks of several slots are this large at most. Pinned ones are large to be pinned seldom. Plain ones are
 * small, because one history or unread reply can keep a whole chunk resident. */
#define PINNED_CHUNK (4 * FS_MIB)
#define PLAIN_CHUNK (256 * FS_KIB)
#define IDLE_TIME (5 * FS_SECOND)

TAILQ_HEAD(chunk_list, fs_chunk);

struct fs_chunk {
    struct fs_pool *pool;
    uint8_t *memory;
    size_t bytes, slot_bytes;
    size_t touched; /* slots from here on were never handed out */
    size_t taken;
    void *free_slot; /* each holds the address of the next */
    uint64_t idle_since;
    atomic_bool wants_pin; /* until it joins the queue for that */
    atomic_bool pinned;
    struct chunk_list *size_class;
    TAILQ_ENTRY(fs_chunk) class_link; /* while it has room */
    TAILQ_ENTRY(fs_chunk) idle_link;  /* while it is empty */
    TAILQ_ENTRY(fs_chunk) pin_link;
};

struct fs_pool {
    struct fs_engine *engine;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool stopping, thread_asleep;
    uint64_t bytes, limit;
    struct chunk_list classes[FS_PARTITIONS][CLASSES];
    struct chunk_list idle, to_pin;
};

uint64_t fs_slot_size(uint64_t bytes)
{
    if (bytes <= SMALLEST_SLOT)
        return bytes ? SMALLEST_SLOT : 0;
    uint64_t step = (uint64_t)1 << (63 - __builtin_clzll(bytes) - STEP_BITS);
    return (bytes + step - 1) & ~(step - 1);
}

static unsigned class_of(uint64_t slot_bytes)
{
    unsigned shift = 63 - __builtin_clzll(slot_bytes) - STEP_BITS;
    return (shift << STEP_BITS) + (slot_bytes >> shift);
}

static bool has_room(const struct fs_chunk *chunk)
{
    return (chunk->taken + 1) * chunk->slot_bytes <= chunk->bytes;
}

static struct fs_chunk *map_chunk(size_t slot_bytes, size_t most_bytes)
{
    struct fs_chunk *chunk = calloc(1, sizeof *chunk);
    if (!chunk)
        return NULL;
    chunk->slot_bytes = slot_bytes;
    chunk->bytes = FS_MAX(FS_MIN(most_bytes / slot_bytes, SLOTS_IN_CHUNK), 1) * slot_bytes;
    chunk->memory = mmap(NULL, chunk->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk->memory == MAP_FAILED) {
        free(chunk);
        return NULL;
    }
    if (chunk->bytes >= HUGE_PAGE)
        madvise(chunk->memory, chunk->bytes, MADV_HUGEPAGE);
    ASAN_POISON_MEMORY_REGION(chunk->memory, chunk->bytes);
    return chunk;
}

/* The next two are called with the lock held, and release it while they work. */
static void pin_chunk(struct fs_pool *pool, struct fs_chunk *chunk)
{
    TAILQ_REMOVE(&pool->to_pin, chunk, pin_link);
    pthread_mutex_unlock(&pool->lock);
    chunk->pinned = pool->engine->pin(pool->engine, chunk->memory, chunk->bytes);
    pthread_mutex_lock(&pool->lock);
}

static void unmap_chunk(struct fs_pool *pool, struct fs_chunk *chunk)
{
    TAILQ_REMOVE(&pool->idle, chunk, idle_link);
    TAILQ_REMOVE(chunk->size_class, chunk, class_link);
    pool->bytes -= chunk->bytes;
    pthread_mutex_unlock(&pool->lock);
    if (chunk->pinned)
        pool->engine->unpin(pool->engine, chunk->memory);
    ASAN_UNPOISON_MEMORY_REGION(chunk->memory, chunk->bytes);
    munmap(chunk->memory, chunk->bytes);
    free(chunk);
    pthread_mutex_lock(&pool->lock);
}

static void *run_pool_thread(void *argument)
{
    struct fs_pool *pool = argument;
    pthread_setname_np(pthread_self(), "fs-pool");
    fs_engine_enlist(pool->engine);
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        struct fs_chunk *oldest = TAILQ_FIRST(&pool->idle);
        if (!TAILQ_EMPTY(&pool->to_pin)) {
            pin_chunk(pool, TAILQ_FIRST(&pool->to_pin));
        } else if (oldest && (pool->stopping || pool->bytes > pool->limit ||
                              fs_now() >= oldest->idle_since + IDLE_TIME)) {
            unmap_chunk(pool, oldest);
        } else if (oldest) {
            struct timespec due = fs_timespec(oldest->idle_since + IDLE_TIME);
            pthread_cond_clockwait(&pool->wake, &pool->lock, CLOCK_MONOTONIC, &due);
        } else if (pool->stopping) {
            break;
        } else {
            pool->thread_asleep = true;
            pthread_cond_wait(&pool->wake, &pool->lock);
            pool->thread_asleep = false;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct fs_pool *fs_pool_create(struct fs_engine *engine)
{
    struct fs_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->engine = engine;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    for (unsigned partition = 0; partition < FS_PARTITIONS; partition++)
        for (unsigned i = 0; i < CLASSES; i++)
            TAILQ_INIT(&pool->classes[partition][i]);
    TAILQ_INIT(&pool->idle);
    TAILQ_INIT(&pool->to_pin);
    if (pthread_create(&pool->thread, NULL, run_pool_thread, pool) != 0) {
        free(pool);
        return NULL;
    }
    return pool;
}

void fs_pool_destroy(struct fs_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_signal(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
    pthread_join(pool->thread, NULL);
    free(pool);
}

void fs_pool_limit(struct fs_pool *pool, uint64_t bytes)
{
    pthread_mutex_lock(&pool->lock);
    pool->limit = bytes;
    pthread_mutex_unlock(&pool->lock);
}

static struct fs_chunk *add_chunk(struct fs_pool *pool, enum fs_partition partition,
                                  struct chunk_list *size_class, size_t slot_bytes)
{
    pthread_mutex_unlock(&pool->lock);
    struct fs_chunk *chunk =
        map_chunk(slot_bytes, partition == FS_PARTITION_PLAIN ? PLAIN_CHUNK : PINNED_CHUNK);
    pthread_mutex_lock(&pool->lock);
    if (!chunk)
        return NULL;
    chunk->pool = pool;
    chunk->size_class = size_class;
    TAILQ_INSERT_HEAD(size_class, chunk, class_link);
    TAILQ_INSERT_TAIL(&pool->idle, chunk, idle_link);
    pool->bytes += chunk->bytes;
    chunk->wants_pin = partition >= FS_PARTITION_PINNED && pool->engine->pin;
    if (pool->bytes > pool->limit)
        pthread_cond_signal(&pool->wake);
    return chunk;
}

static uint8_t *cut_slot(struct fs_pool *pool, struct fs_chunk *chunk, uint64_t bytes)
{
    uint8_t *data =
        chunk->free_slot ? chunk->free_slot : chunk->memory + chunk->touched++ * chunk->slot_bytes;
    ASAN_UNPOISON_MEMORY_REGION(data, FS_MAX(bytes, sizeof(void *)));
    (void)bytes;
    if (chunk->free_slot)
        memcpy(&chunk->free_slot, data, sizeof(void *));
    if (chunk->taken++ == 0)
        TAILQ_REMOVE(&pool->idle, chunk, idle_link);
    if (!has_room(chunk))
        TAILQ_REMOVE(chunk->size_class, chunk, class_link);
    return data;
}

bool fs_pool_take(struct fs_pool *pool, enum fs_partition partition, uint64_t bytes, struct fs_slot *slot)
{
    *slot = (struct fs_slot){0};
    if (!bytes)
        return true;

    uint64_t slot_bytes = fs_slot_size(bytes);
    struct chunk_list *size_class = &pool->classes[partition][class_of(slot_bytes)];

    pthread_mutex_lock(&pool->lock);
    slot->chunk = TAILQ_EMPTY(size_class) ? add_chunk(pool, partition, size_class, slot_bytes)
                                          : TAILQ_FIRST(size_class);
    if (slot->chunk)
        slot->data = cut_slot(pool, slot->chunk, bytes);
    pthread_mutex_unlock(&pool->lock);
    return slot->data;
}

void fs_slot_free(struct fs_slot *slot)
{
    struct fs_chunk *chunk = slot->chunk;
    if (!chunk)
        return;
    struct fs_pool *pool = chunk->pool;
    pthread_mutex_lock(&pool->lock);
    if (!has_room(chunk))
        TAILQ_INSERT_HEAD(chunk->size_class, chunk, class_link);
    memcpy(slot->data, &chunk->free_slot, sizeof(void *));
    ASAN_POISON_MEMORY_REGION(slot->data, chunk->slot_bytes);
    chunk->free_slot = slot->data;
    if (--chunk->taken == 0) {
        /* Empty chunks are used last, so that those left over from a burst can be given back. */
        struct fs_chunk *next = TAILQ_NEXT(chunk, class_link);
        if (next && next->taken) {
            TAILQ_REMOVE(chunk->size_class, chunk, class_link);
            TAILQ_INSERT_TAIL(chunk->size_class, chunk, class_link);
        }
        chunk->idle_since = fs_now();
        TAILQ_INSERT_TAIL(&pool->idle, chunk, idle_link);
        if (pool->thread_asleep || pool->bytes > pool->limit)
            pthread_cond_signal(&pool->wake);
    }
    pthread_mutex_unlock(&pool->lock);
    *slot = (struct fs_slot){0};
}

void fs_slot_pin(const struct fs_slot *slot)
{
    struct fs_chunk *chunk = slot->chunk;
    if (!chunk || !chunk->wants_pin || !atomic_exchange(&chunk->wants_pin, false))
        return;
    pthread_mutex_lock(&chunk->pool->lock);
    TAILQ_INSERT_TAIL(&chunk->pool->to_pin, chunk, pin_link);
    pthread_cond_signal(&chunk->pool->wake);
    pthread_mutex_unlock(&chunk->pool->lock);
}

const void *fs_slot_mapping(const struct fs_slot *slot)
{
    return slot->chunk->pinned ? slot->chunk->memory : NULL;
}
