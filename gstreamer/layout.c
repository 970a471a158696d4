#include "gstreamer/layout.h"

#include <string.h>

#include "stats/format_names.h"

/* GStreamer's own meaning comes first: the daemon refuses names such as RGB16, which other tools use for
 * another layout. Its `layout` is NULL if the daemon lacks the format. */
static struct fs_alias meaning_of(const char *name)
{
    const struct fs_alias *own = fs_gstreamer_names.aliases;
    while (own->name && strcmp(own->name, name) != 0)
        own++;
    struct fs_alias meaning = own->name ? *own : fs_format_meaning(name);
    struct fs_format format;
    return meaning.layout && fs_layout_find(meaning.layout, &format) ? meaning : (struct fs_alias){0};
}

GstCaps *fs_gst_measurable_caps(void)
{
    unsigned all, kept = 0;
    const GstVideoFormat *formats = gst_video_formats_raw(&all);
    GstVideoFormat *measurable = g_new(GstVideoFormat, all);
    for (unsigned i = 0; i < all; i++)
        if (meaning_of(gst_video_format_to_string(formats[i])).layout)
            measurable[kept++] = formats[i];
    GstCaps *raw = gst_video_make_raw_caps(measurable, kept);
    g_free(measurable);
    return gst_caps_merge(raw, gst_caps_from_string("video/x-bayer; image/jpeg"));
}

static bool read_raw(struct fs_gst_format *format, const GstCaps *caps)
{
    GstVideoInfo *info = &format->info;
    if (!gst_video_info_from_caps(info, caps))
        return false;
    struct fs_sender_layout *layout = &format->layout;
    layout->width = info->width;
    layout->height = GST_VIDEO_INFO_FIELD_HEIGHT(info);
    layout->planes = GST_VIDEO_INFO_N_PLANES(info);
    for (unsigned plane = 0; plane < layout->planes; plane++) {
        layout->offsets[plane] = info->offset[plane];
        layout->strides[plane] = info->stride[plane];
    }
    format->size = info->size;
    return true;
}

static bool read_bayer(struct fs_gst_format *format, const GstStructure *fields, const char *samples)
{
    int width, height;
    if (!gst_structure_get_int(fields, "width", &width) ||
        !gst_structure_get_int(fields, "height", &height) || width <= 0 || height <= 0)
        return false;
    struct fs_sender_layout *layout = &format->layout;
    layout->width = width;
    layout->height = height;
    layout->planes = 1;
    format->pixel_bytes = strcmp(samples, "gray8") == 0 ? 1 : 2;
    layout->strides[0] = GST_ROUND_UP_4((size_t)width) * format->pixel_bytes;
    format->size = layout->strides[0] * height;
    return true;
}

/* Mapping a device's memory may give tiles, or a driver's own structure, in place of the pixels. */
static const char *device_memory(const GstCapsFeatures *features)
{
    for (unsigned i = 0; i < gst_caps_features_get_size(features); i++) {
        const char *feature = gst_caps_features_get_nth(features, i);
        if (g_str_has_prefix(feature, "memory:") &&
            strcmp(feature, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY) != 0)
            return feature;
    }
    return NULL;
}

char *fs_gst_format_from_caps(struct fs_gst_format *format, const GstCaps *caps)
{
    *format = (struct fs_gst_format){0};
    const char *memory = device_memory(gst_caps_get_features(caps, 0));
    if (memory)
        return g_strdup_printf("they are in %s; download them to system memory first", memory);

    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    if (gst_structure_has_name(fields, "image/jpeg")) {
        *format = (struct fs_gst_format){.kind = FS_GST_JPEG, .layout.format = "jpeg"};
        return NULL;
    }
    const char *name = gst_structure_get_string(fields, "format");
    if (!name)
        return g_strdup("the caps have no format");
    bool bayer = gst_structure_has_name(fields, "video/x-bayer");
    struct fs_alias meaning = meaning_of(name);
    if (!meaning.layout || bayer != (meaning.bayer[0] != 0))
        return g_strdup_printf("framestatd has no layout for the format %s%s", name,
                               bayer ? ""
                                     : "; convert it first, as with videoconvert ! video/x-raw,format=I420");

    format->kind = bayer ? FS_GST_BAYER : FS_GST_RAW;
    g_strlcpy(format->layout.format, bayer ? name : meaning.layout, sizeof format->layout.format);
    bool whole = bayer ? read_bayer(format, fields, meaning.layout) : read_raw(format, caps);
    return whole ? NULL : g_strdup("the caps don't describe a picture");
}

/* Bayer caps don't fix the padding: some sources pad a row's bytes to 4, and some don't pad at all. */
static size_t bayer_stride(const struct fs_gst_format *format, size_t size)
{
    size_t tight = format->layout.width * format->pixel_bytes;
    if (size >= format->size)
        return format->layout.strides[0];
    return size >= GST_ROUND_UP_4(tight) * format->layout.height ? GST_ROUND_UP_4(tight) : tight;
}

static char *apply_video_meta(struct fs_sender_layout *layout, const GstVideoMeta *meta)
{
    for (unsigned plane = 0; plane < layout->planes; plane++) {
        if (meta->stride[plane] <= 0)
            return g_strdup("their rows run from the bottom up");
        layout->offsets[plane] = meta->offset[plane];
        layout->strides[plane] = meta->stride[plane];
    }
    return NULL;
}

static char *apply_crop(struct fs_sender_layout *layout, const struct fs_gst_format *format,
                        const GstVideoCropMeta *crop)
{
    static const char uneven[] = "their crop starts inside a group of pixels that share a colour";
    layout->width = crop->width;
    layout->height = crop->height;
    if (format->kind == FS_GST_BAYER) {
        layout->offsets[0] += crop->y * layout->strides[0] + crop->x * format->pixel_bytes;
        return crop->x % 2 || crop->y % 2 ? g_strdup(uneven) : NULL;
    }
    const GstVideoFormatInfo *info = format->info.finfo;
    for (unsigned component = 0, moved = 0; component < info->n_components; component++) {
        unsigned plane = info->plane[component], across = info->w_sub[component],
                 down = info->h_sub[component];
        if (plane == info->plane[0] && crop->x % (1U << across))
            return g_strdup(uneven);
        if (!(moved & 1U << plane))
            layout->offsets[plane] += (crop->y >> down) * layout->strides[plane] +
                                      (size_t)(crop->x >> across) * info->pixel_stride[component];
        moved |= 1U << plane;
    }
    return NULL;
}

char *fs_gst_layout_of(const struct fs_gst_format *format, GstBuffer *buffer, struct fs_sender_layout *layout,
                       size_t *skipped)
{
    *layout = format->layout;
    *skipped = 0;
    if (format->kind == FS_GST_JPEG)
        return NULL;
    size_t size = gst_buffer_get_size(buffer);
    if (format->kind == FS_GST_BAYER)
        layout->strides[0] = bayer_stride(format, size);

    const GstVideoMeta *video = gst_buffer_get_video_meta(buffer);
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
    char *obstacle = video ? apply_video_meta(layout, video) : NULL;
    if (!obstacle && crop)
        obstacle = apply_crop(layout, format, crop);
    if (!obstacle && layout->offsets[0] >= size)
        obstacle = g_strdup("their first plane lies outside the buffer");
    if (layout->planes == 1) {
        *skipped = layout->offsets[0];
        layout->offsets[0] = 0;
    }
    return obstacle;
}
