#include "gstreamer/memory.h"

#include <stdatomic.h>
#include <string.h>

#include "stats/util.h"

/* Past this, a pipeline that keeps its buffers gets ordinary memory: the daemon would pin it all. */
#define MOST_SHARED_BYTES (512 * FS_MIB)

G_DECLARE_FINAL_TYPE(FramestatAllocator, framestat_allocator, FRAMESTAT, ALLOCATOR, GstAllocator)

struct _FramestatAllocator { // NOLINT(bugprone-reserved-identifier): GObject's name
    GstAllocator parent;
    struct fs_slots *slots;
    atomic_size_t lent_bytes;
};

G_DEFINE_TYPE(FramestatAllocator, framestat_allocator, GST_TYPE_ALLOCATOR)

struct shared_memory {
    GstMemory base;
    uint8_t *slot;
};

/* GStreamer's own copies of this memory come here too, as when libav's decoders copy a reference frame. */
static GstMemory *allocate(GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
    FramestatAllocator *self = FRAMESTAT_ALLOCATOR(allocator);
    size_t whole = params->prefix + size + params->padding;
    bool suits = params->align < 4096 && self->lent_bytes + whole <= MOST_SHARED_BYTES;
    uint8_t *slot = suits ? fs_slots_take(self->slots, whole) : NULL;
    if (!slot)
        return gst_allocator_alloc(NULL, size, params);

    self->lent_bytes += whole;
    if (params->flags & GST_MEMORY_FLAG_ZERO_PREFIXED)
        memset(slot, 0, params->prefix);
    if (params->flags & GST_MEMORY_FLAG_ZERO_PADDED)
        memset(slot + params->prefix + size, 0, params->padding);
    struct shared_memory *memory = g_new(struct shared_memory, 1);
    gst_memory_init(&memory->base, params->flags, allocator, NULL, whole, params->align, params->prefix,
                    size);
    memory->slot = slot;
    return &memory->base;
}

static gpointer map(GstMemory *memory, gsize size, GstMapFlags flags)
{
    (void)size, (void)flags;
    return ((struct shared_memory *)memory)->slot;
}

static void unmap(GstMemory *memory)
{
    (void)memory;
}

static GstMemory *share(GstMemory *whole, gssize offset, gssize size)
{
    struct shared_memory *part = g_new(struct shared_memory, 1);
    gst_memory_init(&part->base, GST_MINI_OBJECT_FLAGS(whole) | GST_MEMORY_FLAG_READONLY, whole->allocator,
                    whole->parent ? whole->parent : whole, whole->maxsize, whole->align,
                    whole->offset + offset, size < 0 ? whole->size - offset : (gsize)size);
    part->slot = ((struct shared_memory *)whole)->slot;
    return &part->base;
}

static void free_memory(GstAllocator *allocator, GstMemory *memory)
{
    FramestatAllocator *self = FRAMESTAT_ALLOCATOR(allocator);
    if (!memory->parent) {
        fs_slots_give_back(self->slots, ((struct shared_memory *)memory)->slot);
        self->lent_bytes -= memory->maxsize;
    }
    g_free(memory);
}

static void finalize(GObject *object)
{
    fs_slots_unref(FRAMESTAT_ALLOCATOR(object)->slots);
    G_OBJECT_CLASS(framestat_allocator_parent_class)->finalize(object);
}

static void framestat_allocator_class_init(FramestatAllocatorClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    GST_ALLOCATOR_CLASS(class)->alloc = allocate;
    GST_ALLOCATOR_CLASS(class)->free = free_memory;
}

static void framestat_allocator_init(FramestatAllocator *self)
{
    GstAllocator *allocator = GST_ALLOCATOR(self);
    allocator->mem_type = "FramestatMemory";
    allocator->mem_map = map;
    allocator->mem_unmap = unmap;
    allocator->mem_share = share;
}

GstAllocator *fs_gst_allocator_new(struct fs_slots *slots)
{
    FramestatAllocator *self = gst_object_ref_sink(g_object_new(framestat_allocator_get_type(), NULL));
    self->slots = fs_slots_ref(slots);
    return GST_ALLOCATOR(self);
}

bool fs_gst_hold_take(struct fs_gst_hold *hold, GstBuffer *buffer, GstAllocator *allocator)
{
    GstMemory *memory = gst_buffer_peek_memory(buffer, 0);
    if (gst_buffer_n_memory(buffer) == 1 && memory->allocator == allocator) {
        *hold = (struct fs_gst_hold){.bytes = ((struct shared_memory *)memory)->slot + memory->offset};
        /* Either way, a writer downstream gets a copy. Holding only the memory lets the buffer go home to a
         * pool that may have a limit, but isn't allowed while a decoder has it mapped for writing. */
        if (gst_memory_lock(memory, GST_LOCK_FLAG_EXCLUSIVE))
            hold->memory = gst_memory_ref(memory);
        else
            hold->buffer = gst_buffer_ref(buffer);
        return true;
    }
    struct fs_slots *slots = FRAMESTAT_ALLOCATOR(allocator)->slots;
    size_t size = gst_buffer_get_size(buffer);
    uint8_t *copy = fs_slots_take(slots, size);
    if (!copy)
        return false;
    *hold = (struct fs_gst_hold){.bytes = copy, .slots = slots};
    if (gst_buffer_extract(buffer, 0, copy, size) == size)
        return true;
    fs_gst_hold_release(hold);
    return false;
}

void fs_gst_hold_release(struct fs_gst_hold *hold)
{
    if (hold->slots)
        fs_slots_give_back(hold->slots, hold->bytes);
    if (hold->memory) {
        gst_memory_unlock(hold->memory, GST_LOCK_FLAG_EXCLUSIVE);
        gst_memory_unref(hold->memory);
    }
    gst_clear_buffer(&hold->buffer);
}
