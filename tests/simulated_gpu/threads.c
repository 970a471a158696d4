#include "tests/simulated_gpu/threads.h"

#include "tests/simulated_gpu/fault.h"
#include "tests/simulated_gpu/fibre.h"
#include "tests/simulated_gpu/memory.h"
#include "tests/unit/cpu/random.h"

#include <pthread.h>
#include <string.h>

#define WARP 32

// NOLINTBEGIN(bugprone-macro-parentheses): `bit` is declared here
#define FOR_EACH_BIT(bit, mask)                                                                              \
    for (uint32_t rest = (mask), bit; rest && (bit = __builtin_ctz(rest), true); rest &= rest - 1)
// NOLINTEND(bugprone-macro-parentheses)

struct thread {
    struct fs_sim_fibre fibre;
    uint3 index;
    bool finished;
    /* Where it waits. The mask is 0 at a barrier. */
    struct fs_sim_place place;
    enum fs_sim_collective kind;
    uint32_t mask, source;
    uint64_t value, result;
};

struct warp {
    uint32_t ready, in_collective; /* a bit for each lane */
};

struct block {
    const struct fs_sim_grid *grid;
    uint64_t random;
    uint32_t thread_count, finished, at_barrier, votes;
    uint32_t running;
    struct warp warps[FS_SIM_MOST_THREADS / WARP];
    struct fs_sim_range known[4]; /* the last allocations that it used */
    unsigned next_known;
};

/* See shared_memory.ld. */
extern char fs_sim_shared_start[], fs_sim_shared_end[];

/* Whoever holds the turn owns these. */
struct fs_sim_indices fs_sim_indices;
static struct thread threads[FS_SIM_MOST_THREADS];
static struct block block;
static uint64_t last_launch;

/* Turns go in order of arrival, so that a large grid can't starve a small one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static uint64_t next_ticket, turn;

static void take_turn(void)
{
    pthread_mutex_lock(&lock);
    for (uint64_t ticket = next_ticket++; ticket != turn;)
        pthread_cond_wait(&turn_changed, &lock);
    pthread_mutex_unlock(&lock);
}

static void end_turn(void)
{
    pthread_mutex_lock(&lock);
    turn++;
    pthread_cond_broadcast(&turn_changed);
    pthread_mutex_unlock(&lock);
}

static void suspend(void)
{
    fs_sim_fibre_suspend(&threads[block.running].fibre);
}

static void thread_body(void)
{
    for (;;) {
        block.grid->kernel(block.grid->context);
        threads[block.running].finished = true;
        block.finished++;
        suspend();
    }
}

uint32_t fs_sim_lane(void)
{
    return block.running % WARP;
}

void fs_sim_interleave(void)
{
    if (fs_one_in(&block.random, 4)) {
        block.warps[block.running / WARP].ready |= 1U << fs_sim_lane();
        suspend();
    }
}

static bool same_place(const struct thread *a, const struct thread *b)
{
    return a->place.line == b->place.line && a->kind == b->kind &&
           (a->place.file == b->place.file || strcmp(a->place.file, b->place.file) == 0);
}

static void require_same_place(const struct thread *a, const struct thread *b)
{
    FS_SIM_REQUIRE(same_place(a, b), "threads %td and %td meet at different places: %s:%d and %s:%d",
                   a - threads, b - threads, a->place.file, a->place.line, b->place.file, b->place.line);
}

static uint64_t combine(enum fs_sim_collective kind, uint64_t a, uint64_t b)
{
    switch (kind) {
    case FS_SIM_ADD:
        return a + b;
    case FS_SIM_MIN:
        return FS_MIN((int64_t)a, (int64_t)b);
    case FS_SIM_MAX:
        return FS_MAX((int64_t)a, (int64_t)b);
    case FS_SIM_AND:
        return a & b;
    case FS_SIM_XOR:
        return a ^ b;
    default:
        return a | b;
    }
}

static uint32_t lanes_with(const struct thread *lanes, uint32_t mask, uint64_t value)
{
    uint32_t found = 0;
    FOR_EACH_BIT(lane, mask)
    found |= (uint32_t)(lanes[lane].value == value) << lane;
    return found;
}

/* False while one of the lanes is still in a collective of another mask. */
static bool complete_collective(struct thread *lanes, const struct thread *last)
{
    uint32_t mask = last->mask;
    uint64_t all = last->value;
    FOR_EACH_BIT(lane, mask)
    {
        if (lanes[lane].mask != mask)
            return false;
        if (&lanes[lane] != last)
            all = combine(last->kind, all, lanes[lane].value);
    }
    FOR_EACH_BIT(lane, mask)
    {
        struct thread *thread = &lanes[lane];
        require_same_place(thread, last);
        if (last->kind == FS_SIM_SHUFFLE) /* a lane that doesn't take part gives garbage */
            thread->result =
                mask >> thread->source & 1 ? lanes[thread->source].value : fs_random(&block.random);
        else
            thread->result = last->kind == FS_SIM_MATCH ? lanes_with(lanes, mask, thread->value) : all;
    }
    return true;
}

uint64_t fs_sim_collective(enum fs_sim_collective kind, uint32_t mask, uint64_t value, uint32_t source,
                           struct fs_sim_place place)
{
    struct thread *self = &threads[block.running];
    struct warp *warp = &block.warps[block.running / WARP];
    uint32_t lane = fs_sim_lane();
    FS_SIM_REQUIRE(mask >> lane & 1, "lane %u is not in its own mask %#x at %s:%d", lane, mask, place.file,
                   place.line);
    self->place = place;
    self->kind = kind;
    self->mask = mask;
    self->source = source;
    self->value = kind == FS_SIM_BALLOT ? (uint64_t)(value != 0) << lane : value;
    warp->in_collective |= 1U << lane;
    if ((warp->in_collective & mask) == mask && complete_collective(self - lane, self)) {
        warp->in_collective &= ~mask;
        warp->ready |= mask;
    }
    suspend();
    return self->result;
}

uint32_t fs_sim_barrier(bool vote, struct fs_sim_place place)
{
    struct thread *self = &threads[block.running];
    self->place = place;
    self->kind = FS_SIM_SYNC;
    self->mask = 0;
    block.votes += vote;
    if (++block.at_barrier == block.thread_count) {
        for (uint32_t i = 0; i < block.thread_count; i++) {
            require_same_place(&threads[i], self);
            threads[i].result = block.votes;
            block.warps[i / WARP].ready |= 1U << i % WARP;
        }
        block.at_barrier = block.votes = 0;
    }
    suspend();
    return self->result;
}

bool fs_sim_is_shared(const void *address)
{
    return (uintptr_t)address >= (uintptr_t)fs_sim_shared_start &&
           (uintptr_t)address < (uintptr_t)fs_sim_shared_end;
}

void fs_sim_check_global(const void *address, size_t bytes)
{
    uintptr_t start = (uintptr_t)address;
    FS_SIM_REQUIRE(!(start & (bytes - 1)), "a misaligned access of %zu bytes at %p", bytes, address);
    for (size_t i = 0; i < FS_COUNT(block.known); i++)
        if (start >= block.known[i].start && start + bytes <= block.known[i].end)
            return;
    struct fs_sim_range range = fs_sim_find(address, bytes);
    FS_SIM_REQUIRE(range.space == FS_SIM_DEVICE, "a kernel uses %p, which is not device memory", address);
    block.known[block.next_known++ % FS_COUNT(block.known)] = range;
}

static void report_deadlock(void)
{
    fprintf(stderr, "simulated GPU: not all threads reach a barrier or a collective\n");
    for (uint32_t i = 0; i < block.thread_count; i++) {
        const struct thread *thread = &threads[i];
        if (i && thread->finished == thread[-1].finished &&
            (thread->finished || same_place(thread, thread - 1)))
            continue;
        if (thread->finished)
            fprintf(stderr, "from thread %u: returned\n", i);
        else
            fprintf(stderr, "from thread %u: waiting at %s:%d\n", i, thread->place.file, thread->place.line);
    }
    fs_sim_abort();
}

/* Gives each ready lane one turn. */
static void run_warp(uint32_t index)
{
    struct warp *warp = &block.warps[index];
    uint32_t ready = warp->ready, order = fs_random(&block.random);
    warp->ready = 0;
    for (uint32_t i = 0; i < WARP; i++) {
        uint32_t lane = (i * (order >> 8 | 1) + order) % WARP;
        if (ready >> lane & 1) {
            block.running = index * WARP + lane;
            fs_sim_indices.thread = threads[block.running].index;
            fs_sim_fibre_resume(&threads[block.running].fibre);
        }
    }
}

/* In some blocks the warps keep step, and in others one runs far ahead. */
static void run_threads(void)
{
    static const uint32_t bursts[] = {1, 4, 1000};
    uint32_t warps = fs_ceil_div(block.thread_count, WARP), burst = FS_ONE_OF(&block.random, bursts);
    while (block.finished < block.thread_count) {
        uint32_t index = fs_random(&block.random) % warps;
        for (uint32_t tried = 1; !block.warps[index].ready; tried++, index = (index + 1) % warps)
            if (tried == warps)
                report_deadlock();
        for (uint32_t i = 0; i < burst && block.warps[index].ready; i++)
            run_warp(index);
    }
}

static uint3 as_triple(dim3 size)
{
    return (uint3){size.x, size.y, size.z};
}

static uint3 index_in(dim3 size, uint32_t number)
{
    return (uint3){number % size.x, number / size.x % size.y, number / size.x / size.y};
}

static void run_block(const struct fs_sim_grid *grid, uint32_t number, uint64_t seed)
{
    block = (struct block){
        .grid = grid, .random = seed, .thread_count = grid->threads.x * grid->threads.y * grid->threads.z};
    fs_sim_indices = (struct fs_sim_indices){.block = index_in(grid->blocks, number),
                                             .threads = as_triple(grid->threads),
                                             .blocks = as_triple(grid->blocks)};
    for (uint32_t i = 0; i < block.thread_count; i++) {
        if (!threads[i].fibre.stack)
            fs_sim_fibre_init(&threads[i].fibre, thread_body);
        threads[i].index = index_in(grid->threads, i);
        threads[i].finished = false;
        block.warps[i / WARP].ready |= 1U << i % WARP;
    }
    run_threads();
}

/* A launch's first block finds garbage in shared memory, and later ones what another left there. */
static uint64_t start_launch(void)
{
    const char *seed = getenv("FRAMESTAT_GPU_SEED");
    take_turn();
    uint64_t state = ++last_launch + (seed ? strtoull(seed, NULL, 0) << 32 : 0);
    fs_sim_fill_with_garbage(fs_sim_shared_start,
                             (uintptr_t)fs_sim_shared_end - (uintptr_t)fs_sim_shared_start);
    end_turn();
    return fs_random(&state);
}

void fs_sim_run_grid(const struct fs_sim_grid *grid)
{
    uint32_t count = grid->blocks.x * grid->blocks.y * grid->blocks.z;
    uint32_t *order = fs_test_memory(count, sizeof *order);
    uint64_t random = start_launch();
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = fs_random_in(&random, 0, i);
        order[i] = order[other];
        order[other] = i;
    }
    for (uint32_t i = 0; i < count; i++) {
        take_turn();
        run_block(grid, order[i], fs_random(&random));
        end_turn();
    }
    free(order);
}
