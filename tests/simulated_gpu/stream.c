#include "tests/simulated_gpu/stream.h"

#include "stats/util.h"
#include "tests/simulated_gpu/fault.h"

#include <pthread.h>
#include <stdalign.h>

#define MOST_STREAMS 4096

struct operation {
    struct operation *next;
    void (*run)(void *argument);
    alignas(16) char argument[];
};

/* A slot is reused, but its counts go on, so an event may outlive its stream. */
struct CUstream_st {
    bool open, running;
    struct operation *first, *last;
    uint64_t queued, done;
};

struct CUevent_st {
    struct CUstream_st *stream; /* NULL until it is recorded */
    uint64_t position;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static struct CUstream_st streams[MOST_STREAMS] = {{.open = true}}; /* the first is the default stream */
static size_t streams_used = 1;

static struct CUstream_st *resolve(cudaStream_t stream)
{
    if (!stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread)
        return streams;
    FS_SIM_REQUIRE(stream->open, "a stream is used after it was destroyed");
    return stream;
}

void *fs_sim_operation(void (*run)(void *argument), size_t bytes)
{
    struct operation *operation = calloc(1, sizeof *operation + bytes);
    FS_SIM_REQUIRE(operation, "no memory to queue an operation");
    operation->run = run;
    return operation->argument;
}

cudaError_t fs_sim_enqueue(cudaStream_t stream, void *argument)
{
    struct operation *operation = FS_CONTAINER(argument, struct operation, argument);
    pthread_mutex_lock(&lock);
    stream = resolve(stream);
    *(stream->first ? &stream->last->next : &stream->first) = operation;
    stream->last = operation;
    stream->queued++;
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

/* Runs up to `most` operations on the way to the event. Returns whether it has happened. */
static bool advance(struct CUevent_st event, uint64_t most)
{
    struct CUstream_st *stream = event.stream;
    if (!stream)
        return true;
    pthread_mutex_lock(&lock);
    while (stream->done < event.position && most) {
        if (stream->running) {
            pthread_cond_wait(&progress, &lock);
            continue;
        }
        struct operation *operation = stream->first;
        stream->first = operation->next;
        stream->running = true;
        pthread_mutex_unlock(&lock);
        operation->run(operation->argument);
        free(operation);
        pthread_mutex_lock(&lock);
        stream->running = false;
        stream->done++;
        most--;
        pthread_cond_broadcast(&progress);
    }
    bool happened = stream->done >= event.position;
    pthread_mutex_unlock(&lock);
    return happened;
}

static struct CUevent_st end_of(cudaStream_t stream)
{
    pthread_mutex_lock(&lock);
    stream = resolve(stream);
    struct CUevent_st end = {stream, stream->queued};
    pthread_mutex_unlock(&lock);
    return end;
}

static struct CUevent_st last_record(cudaEvent_t event)
{
    pthread_mutex_lock(&lock);
    struct CUevent_st record = *event;
    pthread_mutex_unlock(&lock);
    return record;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    FS_SIM_REQUIRE(flags == cudaStreamNonBlocking,
                   "streams that wait for the default stream aren't simulated");
    pthread_mutex_lock(&lock);
    size_t slot = 0;
    while (slot < MOST_STREAMS && streams[slot].open)
        slot++;
    FS_SIM_REQUIRE(slot < MOST_STREAMS, "%d streams are open", MOST_STREAMS);
    streams_used = FS_MAX(streams_used, slot + 1);
    streams[slot].open = true;
    pthread_mutex_unlock(&lock);
    *pStream = &streams[slot];
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority)
{
    (void)priority;
    return cudaStreamCreateWithFlags(pStream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    pthread_mutex_lock(&lock);
    FS_SIM_REQUIRE(resolve(stream)->done == stream->queued,
                   "a stream is destroyed with work that nothing waited for");
    stream->open = false;
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    advance(end_of(stream), UINT64_MAX);
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return advance(end_of(stream), 1) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaDeviceSynchronize(void)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < streams_used; i++) {
        struct CUevent_st end = {&streams[i], streams[i].queued};
        pthread_mutex_unlock(&lock);
        advance(end, UINT64_MAX);
        pthread_mutex_lock(&lock);
    }
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

static void wait_for_event(void *argument)
{
    advance(*(struct CUevent_st *)argument, UINT64_MAX);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    (void)flags;
    struct CUevent_st *record = fs_sim_operation(wait_for_event, sizeof *record);
    *record = last_record(event);
    return fs_sim_enqueue(stream, record);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    (void)flags;
    *event = calloc(1, sizeof **event);
    return *event ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    free(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    struct CUevent_st end = end_of(stream);
    pthread_mutex_lock(&lock);
    *event = end;
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    advance(last_record(event), UINT64_MAX);
    return cudaSuccess;
}
