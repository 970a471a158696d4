#include "gstreamer/pool.h"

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
    if (!free_to_choose || format->size > UINT_MAX) {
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
