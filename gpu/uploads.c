#include "gpu/uploads.h"

#include "gpu/tasks.h"

#include <stdlib.h>

#define COPY_ALIGN 256
#define LONGEST_GAP 4096

static const uint8_t *source_of(const struct fs_work *work)
{
    return work->compressed ? work->compressed->bytes : work->pixels + work->plan->input_start;
}

static size_t size_of(const struct fs_work *work)
{
    return work->compressed ? work->compressed->size : fs_plan_input_span(work->plan);
}

/* One frame may be measured, judged for its health and recorded. `other` starts no later. */
static bool is_same_frame(const struct fs_work *work, const struct fs_work *other)
{
    if (work->compressed || other->compressed)
        return work->compressed == other->compressed;
    return work->pixels == other->pixels && (work->plan != other->plan || work->recording) &&
           work->plan->input_start <= other->plan->input_bytes;
}

static int compare_addresses(const void *a, const void *b)
{
    const struct fs_work *first = *(const struct fs_work *const *)a,
                         *second = *(const struct fs_work *const *)b;
    uintptr_t left = (uintptr_t)source_of(first), right = (uintptr_t)source_of(second);
    return left == right ? (first > second) - (first < second) : (left > right) - (left < right);
}

void fs_gpu_uploads_plan(struct fs_gpu_uploads *uploads, const struct fs_work *batch, size_t count)
{
    const struct fs_work *sorted[FS_MAX_BATCH];
    for (size_t i = 0; i < count; i++)
        sorted[i] = &batch[i];
    qsort(sorted, count, sizeof(const struct fs_work *), compare_addresses);

    uploads->count = uploads->bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const struct fs_work *work = sorted[i];
        size_t copy = uploads->count - 1, distance = 0;
        bool joins = i && work->mapping && work->mapping == sorted[i - 1]->mapping;
        if (i && is_same_frame(work, sorted[i - 1])) {
            distance = source_of(work) - (const uint8_t *)uploads->from[copy];
            joins = true;
        } else if (joins) {
            distance = source_of(work) - (const uint8_t *)uploads->from[copy];
            joins = distance % FS_GPU_CHUNK == 0 && distance >= uploads->sizes[copy] &&
                    distance <= uploads->sizes[copy] + LONGEST_GAP;
        }
        if (!joins) {
            copy = uploads->count++;
            distance = uploads->sizes[copy] = 0;
            uploads->from[copy] = source_of(work);
            uploads->pinned[copy] = work->mapping;
            uploads->copy_offsets[copy] = fs_round_up(uploads->bytes, COPY_ALIGN);
        }
        uploads->offsets[work - batch] = uploads->copy_offsets[copy] + distance;
        uploads->sizes[copy] = FS_MAX(uploads->sizes[copy], distance + size_of(work));
        uploads->bytes = uploads->copy_offsets[copy] + uploads->sizes[copy];
    }
}
