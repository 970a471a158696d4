#include "tests/simulated_gpu/memory.h"

#include "stats/util.h"
#include "tests/simulated_gpu/fault.h"

#include <pthread.h>
#include <sys/queue.h>
#include <unistd.h>

#define ALIGNMENT 256
#define DEFAULT_CAPACITY (8 * FS_GIB)
#define MOST_GARBAGE (8 * FS_MIB) /* a lane has far more than it mostly uses */

struct entry {
    struct fs_sim_range range;
    LIST_ENTRY(entry) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, entry) entries;
static uint64_t device_bytes;

static struct entry *overlapping(uintptr_t start, size_t bytes)
{
    struct entry *entry;
    LIST_FOREACH (entry, &entries, link)
        if (start < entry->range.end && start + bytes > entry->range.start)
            break;
    return entry;
}

struct fs_sim_range fs_sim_find(const void *address, size_t bytes)
{
    uintptr_t start = (uintptr_t)address;
    pthread_mutex_lock(&lock);
    const struct entry *entry = overlapping(start, 1);
    struct fs_sim_range range = entry ? entry->range : (struct fs_sim_range){0};
    pthread_mutex_unlock(&lock);
    FS_SIM_REQUIRE(!entry || bytes <= range.end - start,
                   "%zu bytes at offset %zu pass the end of %zu bytes of %s memory", bytes,
                   start - range.start, range.end - range.start,
                   range.space == FS_SIM_DEVICE ? "device" : "pinned");
    return range;
}

static uint64_t capacity(void)
{
    const char *limit = getenv("FRAMESTAT_GPU_BYTES");
    return limit ? strtoull(limit, NULL, 0) : DEFAULT_CAPACITY;
}

static cudaError_t add(enum fs_sim_space space, void *memory, size_t bytes)
{
    uint64_t taken = space == FS_SIM_DEVICE ? bytes : 0;
    struct entry *entry = malloc(sizeof *entry);
    cudaError_t status = cudaSuccess;
    pthread_mutex_lock(&lock);
    if (!entry || (taken && device_bytes + taken > capacity())) {
        status = cudaErrorMemoryAllocation;
    } else if (overlapping((uintptr_t)memory, bytes)) {
        status = cudaErrorHostMemoryAlreadyRegistered;
    } else {
        entry->range = (struct fs_sim_range){space, (uintptr_t)memory, (uintptr_t)memory + bytes};
        LIST_INSERT_HEAD(&entries, entry, link);
        device_bytes += taken;
    }
    pthread_mutex_unlock(&lock);
    if (status != cudaSuccess)
        free(entry);
    return status;
}

static void take_out(enum fs_sim_space space, void *memory)
{
    pthread_mutex_lock(&lock);
    struct entry *entry = overlapping((uintptr_t)memory, 1);
    FS_SIM_REQUIRE(entry && entry->range.start == (uintptr_t)memory && entry->range.space == space,
                   "%p is released, but starts no %s", memory,
                   space == FS_SIM_DEVICE ? "allocation" : "pinned range");
    LIST_REMOVE(entry, link);
    device_bytes -= space == FS_SIM_DEVICE ? entry->range.end - entry->range.start : 0;
    pthread_mutex_unlock(&lock);
    free(entry);
}

__attribute__((no_sanitize("address", "undefined"))) void fs_sim_fill_with_garbage(void *memory, size_t bytes)
{
    uint64_t *words = memory, word = 0;
    for (size_t i = 0; i < bytes / 8; i++)
        words[i] = word += 0x9e3779b97f4a7c15U;
    for (size_t i = bytes / 8 * 8; i < bytes; i++)
        ((volatile uint8_t *)memory)[i] = 0xa5;
}

/* From the heap, so that AddressSanitizer guards both ends and sees a use after free. */
cudaError_t fs_sim_allocate(void **memory, size_t bytes)
{
    void *made = NULL;
    if (bytes > capacity() || (bytes && posix_memalign(&made, ALIGNMENT, bytes) != 0))
        return cudaErrorMemoryAllocation;
    cudaError_t status = bytes ? add(FS_SIM_DEVICE, made, bytes) : cudaSuccess;
    if (status != cudaSuccess) {
        free(made);
        return status;
    }
    fs_sim_fill_with_garbage(made, FS_MIN(bytes, MOST_GARBAGE));
    *memory = made;
    return cudaSuccess;
}

void fs_sim_free(void *memory)
{
    if (memory)
        take_out(FS_SIM_DEVICE, memory);
    free(memory);
}

cudaError_t fs_sim_pin(void *memory, size_t bytes)
{
    return memory && bytes ? add(FS_SIM_PINNED, memory, bytes) : cudaErrorInvalidValue;
}

void fs_sim_unpin(void *memory)
{
    take_out(FS_SIM_PINNED, memory);
}

__attribute__((destructor)) static void report_leaks(void)
{
    const struct entry *entry;
    pthread_mutex_lock(&lock);
    LIST_FOREACH (entry, &entries, link)
        fprintf(stderr, "simulated GPU: %zu bytes of %s memory leaked\n",
                entry->range.end - entry->range.start,
                entry->range.space == FS_SIM_DEVICE ? "device" : "pinned");
    if (!LIST_EMPTY(&entries)) {
        fflush(NULL);
        _exit(EXIT_FAILURE);
    }
    pthread_mutex_unlock(&lock);
}
