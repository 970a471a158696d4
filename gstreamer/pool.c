#include "gstreamer/pool.h"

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

struct loan {
    FramestatAllocator *allocator;
    uint8_t *slot;
    size_t size;
};

static void end_loan(void *data)
{
    struct loan *loan = data;
    fs_slots_give_back(loan->allocator->slots, loan->slot);
    loan->allocator->lent_bytes -= loan->size;
    gst_object_unref(loan->allocator);
    g_free(loan);
}

/* To other elements, a slot is system memory like any other. */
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
    struct loan *loan = g_new(struct loan, 1);
    *loan = (struct loan){gst_object_ref(self), slot, whole};
    return gst_memory_new_wrapped(params->flags, slot, whole, params->prefix, size, loan, end_loan);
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
}

static void framestat_allocator_init(FramestatAllocator *self)
{
    GST_ALLOCATOR(self)->mem_type = GST_ALLOCATOR_SYSMEM;
}

GstAllocator *fs_gst_allocator_new(struct fs_slots *slots)
{
    FramestatAllocator *self = gst_object_ref_sink(g_object_new(framestat_allocator_get_type(), NULL));
    self->slots = fs_slots_ref(slots);
    return GST_ALLOCATOR(self);
}

static bool is_ordinary(GstAllocator *allocator)
{
    GstAllocator *ordinary = gst_allocator_find(GST_ALLOCATOR_SYSMEM);
    bool same = !allocator || allocator == ordinary;
    gst_object_unref(ordinary);
    return same;
}

/* Reads the first allocator's parameters, and says whether any memory that meets them will do. */
static bool takes_any_allocator(GstQuery *query, GstAllocationParams *params)
{
    GstAllocator *allocator = NULL;
    gst_allocation_params_init(params);
    if (gst_query_get_n_allocation_params(query))
        gst_query_parse_nth_allocation_param(query, 0, &allocator, params);
    bool any = is_ordinary(allocator);
    gst_clear_object(&allocator);
    return any;
}

/* Converters and encoders offer such a pool, only to say how they like their rows aligned. */
static bool is_plain(GstBufferPool *pool, const GstStructure *config)
{
    GstAllocator *allocator = NULL;
    gst_buffer_pool_config_get_allocator((GstStructure *)config, &allocator, NULL);
    return (G_OBJECT_TYPE(pool) == GST_TYPE_BUFFER_POOL ||
            G_OBJECT_TYPE(pool) == GST_TYPE_VIDEO_BUFFER_POOL) &&
           is_ordinary(allocator);
}

static GstBufferPool *new_pool(const struct fs_gst_format *format, GstStructure *config)
{
    GstBufferPool *pool = format->kind == FS_GST_RAW ? gst_video_buffer_pool_new() : gst_buffer_pool_new();
    if (!gst_buffer_pool_set_config(pool, config))
        gst_clear_object(&pool);
    return pool;
}

void fs_gst_offer_pool(GstQuery *query, GstAllocator *allocator, const struct fs_gst_format *format)
{
    GstCaps *caps;
    gboolean need_pool;
    GstAllocationParams params;
    GstBufferPool *theirs = NULL;
    unsigned size = 0, least = 0, most = 0;
    gst_query_parse_allocation(query, &caps, &need_pool);
    bool answered = gst_query_get_n_allocation_pools(query);
    if (answered)
        gst_query_parse_nth_allocation_pool(query, 0, &theirs, &size, &least, &most);
    GstStructure *config = theirs ? gst_buffer_pool_get_config(theirs) : gst_structure_new_empty("config");
    bool free_to_choose =
        takes_any_allocator(query, &params) && !most && (!theirs || is_plain(theirs, config));
    gst_clear_object(&theirs);
    if (!free_to_choose || format->size > MOST_SHARED_BYTES) {
        gst_structure_free(config);
        return;
    }

    size = MAX(size, format->size);
    gst_buffer_pool_config_set_params(config, caps, size, least, 0);
    gst_buffer_pool_config_set_allocator(config, allocator, &params);
    GstBufferPool *pool = need_pool ? new_pool(format, g_steal_pointer(&config)) : NULL;
    gst_clear_structure(&config);
    if (answered)
        gst_query_set_nth_allocation_pool(query, 0, pool, size, least, 0);
    else
        gst_query_add_allocation_pool(query, pool, size, least, 0);
    gst_clear_object(&pool);

    /* Upstream configures the pool again with this one, or makes a pool of its own from it. */
    if (gst_query_get_n_allocation_params(query))
        gst_query_set_nth_allocation_param(query, 0, allocator, &params);
    else
        gst_query_add_allocation_param(query, allocator, &params);
}

static const uint8_t *shared_bytes(GstBuffer *buffer, struct fs_slots *slots)
{
    GstMapInfo map;
    GstMemory *memory = gst_buffer_n_memory(buffer) == 1 ? gst_buffer_peek_memory(buffer, 0) : NULL;
    if (!memory || !gst_memory_is_type(memory, GST_ALLOCATOR_SYSMEM) ||
        !gst_memory_map(memory, &map, GST_MAP_READ))
        return NULL;
    const uint8_t *bytes = map.data;
    gst_memory_unmap(memory, &map);
    return fs_slots_find(slots, bytes, NULL) ? bytes : NULL;
}

bool fs_gst_hold_take(struct fs_gst_hold *hold, GstBuffer *buffer, struct fs_slots *slots)
{
    *hold = (struct fs_gst_hold){.bytes = shared_bytes(buffer, slots)};
    if (hold->bytes) {
        /* Either way, a writer downstream gets a copy. Holding only the memory lets the buffer go home to a
         * pool that may have a limit, but isn't allowed while a decoder has it mapped for writing. */
        GstMemory *memory = gst_buffer_peek_memory(buffer, 0);
        if (gst_memory_lock(memory, GST_LOCK_FLAG_EXCLUSIVE))
            hold->memory = gst_memory_ref(memory);
        else
            hold->buffer = gst_buffer_ref(buffer);
        return true;
    }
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
