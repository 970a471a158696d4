#include "protocol/requests/region_json.h"

#include "stats/statistics.h"

bool fs_stats_read(uint32_t *stats, const cJSON *value, struct fs_error *error)
{
    const char *names[FS_STATISTICS];
    for (unsigned i = 0; i < FS_STATISTICS; i++)
        names[i] = fs_statistics[i].name;
    return fs_json_choices(value, "stats", names, FS_STATISTICS, stats, error) ||
           (cJSON_IsArray(value) && fs_error_locate(error, "unknown statistic"));
}

bool fs_thresholds_read(struct fs_thresholds *thresholds, const cJSON *value, struct fs_error *error)
{
    thresholds->is_list = cJSON_IsArray(value);
    if (!thresholds->is_list)
        return fs_json_finite(value, "threshold", &thresholds->values[thresholds->count++], error);
    if (!fs_json_list(value, "threshold", 1, FS_MAX_THRESHOLDS, error))
        return false;
    for (const cJSON *item = value->child; item; item = item->next)
        if (!fs_json_finite(item, "threshold", &thresholds->values[thresholds->count++], error))
            return false;
    return true;
}

static bool read_rectangle(struct fs_outline *outline, const cJSON *region, struct fs_error *error)
{
    static const char *const shapes[] = {[FS_RECTANGLE] = "rectangle", [FS_ELLIPSE] = "ellipse"};
    const cJSON *shape = fs_json_given(region, "shape");
    unsigned kind = FS_RECTANGLE;
    if (shape && !fs_json_choice(shape, "shape", shapes, FS_COUNT(shapes), &kind, error))
        return false;
    outline->kind = kind;
    struct fs_rectangle *bounds = &outline->bounds;
    return fs_json_signed32(fs_json_member(region, "x"), "x", -INT32_MAX, INT32_MAX, &bounds->x, error) &&
           fs_json_signed32(fs_json_member(region, "y"), "y", -INT32_MAX, INT32_MAX, &bounds->y, error) &&
           fs_json_whole32(fs_json_member(region, "width"), "width", 0, INT32_MAX, &bounds->width, error) &&
           fs_json_whole32(fs_json_member(region, "height"), "height", 0, INT32_MAX, &bounds->height, error);
}

static bool read_corner(struct fs_outline *outline, const cJSON *corner, struct fs_error *error)
{
    uint32_t i = outline->corner_count++;
    if (!cJSON_IsArray(corner) || cJSON_GetArraySize(corner) != 2)
        return fs_json_refuse(corner, "polygon", "a list of corners, each [x,y]", error);
    return fs_json_signed32(corner->child, "polygon", -FS_MAX_CORNER, FS_MAX_CORNER, &outline->corners[i].x,
                            error) &&
           fs_json_signed32(corner->child->next, "polygon", -FS_MAX_CORNER, FS_MAX_CORNER,
                            &outline->corners[i].y, error);
}

static bool read_polygon(struct fs_outline *outline, const cJSON *region, struct fs_error *error)
{
    static const char *const replaced[] = {"x", "y", "width", "height", "shape"};
    for (size_t i = 0; i < FS_COUNT(replaced); i++)
        if (fs_json_given(region, replaced[i]))
            return fs_fail(error, FS_BAD_REQUEST, "\"polygon\" takes the place of \"%s\": leave one out",
                           replaced[i]);
    const cJSON *corners = fs_json_member(region, "polygon");
    if (!fs_json_list(corners, "polygon", 3, FS_MAX_CORNERS, error))
        return false;
    for (const cJSON *corner = corners->child; corner; corner = corner->next)
        if (!read_corner(outline, corner, error))
            return false;

    int32_t left = INT32_MAX, top = INT32_MAX, right = INT32_MIN, bottom = INT32_MIN;
    for (uint32_t i = 0; i < outline->corner_count; i++) {
        left = FS_MIN(left, outline->corners[i].x);
        top = FS_MIN(top, outline->corners[i].y);
        right = FS_MAX(right, outline->corners[i].x);
        bottom = FS_MAX(bottom, outline->corners[i].y);
    }
    outline->kind = FS_POLYGON;
    outline->bounds = (struct fs_rectangle){left, top, right - left, bottom - top};
    return true;
}

bool fs_region_read(struct fs_region *region, const cJSON *value, struct fs_error *error)
{
    static const char *const keys[] = {"name",  "x",       "y",     "width",     "height",
                                       "shape", "polygon", "stats", "threshold", NULL};
    if (!fs_json_check_keys(value, "a region", keys, error) ||
        !fs_json_string(fs_json_member(value, "name"), "name", region->name, sizeof region->name, error) ||
        !(fs_json_given(value, "polygon") ? read_polygon : read_rectangle)(&region->outline, value, error))
        return false;
    const cJSON *stats = fs_json_given(value, "stats"), *threshold = fs_json_given(value, "threshold");
    region->has_stats = stats;
    if ((stats && !fs_stats_read(&region->stats, stats, error)) ||
        (threshold && !fs_thresholds_read(&region->thresholds, threshold, error)))
        return false;
    return !(region->stats & 1U << FS_STAT_IMAGE) ||
           fs_fail(error, FS_BAD_REQUEST,
                   "a region has no \"image\": ask for that in the connection's \"stats\"");
}
