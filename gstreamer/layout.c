#include "gstreamer/layout.h"

#include <string.h>

/* GStreamer's names and the daemon's. No other name is passed on, since it may be another tool's word for
 * another layout. */
// clang-format off
static const struct {
    const char *gstreamer, *daemon;
} raw_formats[] = {
    {"I420", "yuv420p"}, {"Y42B", "yuv422p"}, {"Y444", "yuv444p"}, {"NV12", "nv12"},
    {"YUY2", "yuyv"}, {"UYVY", "uyvy"},
    {"GRAY8", "gray8"}, {"GRAY16_LE", "gray16"}, {"GRAY16_BE", "gray16be"},
    {"RGB", "rgb24"}, {"BGR", "bgr24"}, {"RGBA", "rgba"}, {"RGBx", "rgba"}, {"BGRA", "bgra"}, {"BGRx", "bgra"},
};
// clang-format on

GstCaps *fs_gst_measurable_caps(void)
{
    GString *text = g_string_new("video/x-raw, format = (string) {");
    for (size_t i = 0; i < G_N_ELEMENTS(raw_formats); i++)
        g_string_append_printf(text, "%s%s", i ? "," : "", raw_formats[i].gstreamer);
    GstCaps *caps = gst_caps_from_string(g_string_append(text, "}; video/x-bayer; image/jpeg")->str);
    g_string_free(text, TRUE);
    return caps;
}

static char *read_raw(struct fs_gst_format *format, const GstCaps *caps, const char *name)
{
    size_t i = 0;
    while (i < G_N_ELEMENTS(raw_formats) && strcmp(raw_formats[i].gstreamer, name) != 0)
        i++;
    if (i == G_N_ELEMENTS(raw_formats))
        return g_strdup_printf("framestatd has no layout for the format %s; convert it first, as with "
                               "videoconvert ! video/x-raw,format=I420",
                               name);
    GstVideoInfo *info = &format->info;
    if (!gst_video_info_from_caps(info, caps))
        return g_strdup("the caps don't describe a picture");

    struct fs_sender_layout *layout = &format->layout;
    g_strlcpy(layout->format, raw_formats[i].daemon, sizeof layout->format);
    layout->width = info->width;
    layout->height = GST_VIDEO_INFO_FIELD_HEIGHT(info);
    layout->planes = GST_VIDEO_INFO_N_PLANES(info);
    for (unsigned plane = 0; plane < layout->planes; plane++) {
        layout->offsets[plane] = info->offset[plane];
        layout->strides[plane] = info->stride[plane];
    }
    format->size = info->size;
    return NULL;
}

/* A name is the pattern, with a depth and a byte order behind it if samples are words: rggb, gbrg12le. */
static char *read_bayer(struct fs_gst_format *format, const GstStructure *fields, const char *name)
{
    int width, height;
    if (!g_regex_match_simple("^(rggb|bggr|grbg|gbrg)(1[0246][lb]e)?$", name, 0, 0))
        return g_strdup_printf("framestatd has no layout for the Bayer format %s", name);
    if (!gst_structure_get_int(fields, "width", &width) ||
        !gst_structure_get_int(fields, "height", &height) || width <= 0 || height <= 0)
        return g_strdup("the caps don't describe a picture");

    struct fs_sender_layout *layout = &format->layout;
    *layout = (struct fs_sender_layout){.format = "gray8", .width = width, .height = height, .planes = 1};
    memcpy(layout->bayer, name, strlen("rggb"));
    char *order;
    uint64_t bits = g_ascii_strtoull(name + strlen("rggb"), &order, 10);
    if (*order == 'l') {
        g_snprintf(layout->format, sizeof layout->format, "gray%u", (unsigned)bits);
    } else if (*order == 'b') {
        g_strlcpy(layout->format, "gray16be", sizeof layout->format);
        layout->full_scale = (1U << bits) - 1;
    }
    format->pixel_bytes = bits ? 2 : 1;
    layout->strides[0] = GST_ROUND_UP_4((size_t)width) * format->pixel_bytes;
    format->size = layout->strides[0] * height;
    return NULL;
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
    format->kind = gst_structure_has_name(fields, "video/x-bayer") ? FS_GST_BAYER : FS_GST_RAW;
    return format->kind == FS_GST_BAYER ? read_bayer(format, fields, name) : read_raw(format, caps, name);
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
        if (crop->x % (1U << across) || crop->y % (1U << down))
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
