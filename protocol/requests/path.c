#include "protocol/requests/path.h"

#include "health/health.h"
#include "protocol/requests/json_scan.h"
#include "protocol/requests/name_list.h"
#include "stats/figure.h"

#include <string.h>

#define MOST_CELLS 65536 /* bins or labels */
#define BOX_NUMBERS 4

struct walk {
    const char *key; /* the next, or NULL after the last */
    const char *passed;
    uint32_t left;
    struct fs_error *error;
};

static const char *take(struct walk *walk)
{
    walk->passed = walk->key;
    walk->key = --walk->left ? walk->key + strlen(walk->key) + 1 : NULL;
    return walk->passed;
}

static bool take_if(struct walk *walk, const char *key)
{
    return walk->key && strcmp(walk->key, key) == 0 && take(walk);
}

static bool take_index(struct walk *walk, uint32_t count, uint32_t *index)
{
    uint64_t number;
    if (!walk->key || !fs_digits_value(walk->key, strlen(walk->key), &number) || number >= count)
        return fs_fail(walk->error, FS_BAD_REQUEST, "after \"%s\" must come a position from 0 to %u",
                       walk->passed, count - 1);
    *index = number;
    return take(walk);
}

static bool take_name(struct walk *walk, const char *const *names, uint32_t count, uint32_t *index)
{
    struct fs_name_list list = {""};
    for (*index = 0; *index < count; ++*index) {
        if (take_if(walk, names[*index]))
            return true;
        fs_name_list_add(&list, names[*index]);
    }
    return fs_fail(walk->error, FS_BAD_REQUEST, "after \"%s\" must come one of %s", walk->passed, list.text);
}

static bool take_field(struct walk *walk, const struct fs_field *fields, uint32_t count,
                       struct fs_figure_place *place)
{
    const char *names[FS_MAX_VALUES];
    for (uint32_t i = 0; i < count; i++)
        names[i] = fields[i].key;
    return take_name(walk, names, count, &place->index) &&
           (strcmp(walk->passed, "box") != 0 || take_index(walk, BOX_NUMBERS, &place->corner));
}

static bool follow_statistic(struct walk *walk, struct fs_figure_place *place)
{
    enum fs_statistic_id id = (enum fs_statistic_id)place->key;
    const struct fs_statistic *statistic = &fs_statistics[id];
    switch (statistic->shape) {
    case FS_SHAPE_VALUE:
        return true;
    case FS_SHAPE_LIST:
        /* With one threshold, `count` is no list. */
        place->indexed = walk->key || id != FS_STAT_COUNT;
        return !place->indexed ||
               take_index(walk, id == FS_STAT_COUNT ? FS_MAX_THRESHOLDS : FS_MAX_PERCENTILES, &place->index);
    case FS_SHAPE_SPOTS:
        place->is_spot = take_if(walk, "list");
        if (place->is_spot)
            return take_index(walk, FS_MAX_SPOTS, &place->row) &&
                   take_field(walk, fs_spot_fields, FS_SPOT_FIELDS, place);
        /* fall through */
    case FS_SHAPE_RECORD:
        return take_field(walk, statistic->fields, fs_field_count(statistic), place);
    case FS_SHAPE_GRID:
        return take_index(walk, FS_MAX_SIDE, &place->row) && take_index(walk, FS_MAX_SIDE, &place->index);
    case FS_SHAPE_CELLS:
    case FS_SHAPE_MEANS:
        return take_index(walk, MOST_CELLS, &place->index);
    case FS_SHAPE_IMAGE:
        break;
    }
    return fs_fail(walk->error, FS_BAD_REQUEST, "\"%s\" is no figure", walk->passed);
}

static bool follow_own_key(struct walk *walk, struct fs_figure_place *place)
{
    switch (place->key) {
    case FS_LINE_SEQ:
    case FS_LINE_ID:
    case FS_LINE_INDEX:
    case FS_LINE_NUMBER:
    case FS_LINE_MISSED:
    case FS_LINE_CAPTURED:
    case FS_LINE_REVISION:
    case FS_LINE_TIME:
    case FS_LINE_SKIPPED_BYTES:
        return true;
    case FS_LINE_FILTERED:
        return take_index(walk, 2, &place->index);
    case FS_LINE_HEALTH:
        return take_name(walk, fs_health_figure_names, FS_HEALTH_FIGURES, &place->index);
    default:
        return fs_fail(walk->error, FS_BAD_REQUEST, "\"%s\" is no figure", walk->passed);
    }
}

static bool follow_window(struct walk *walk, struct fs_figure_place *place)
{
    static const char *const channels[] = {"r", "g", "b", "gr", "gb", "y", "u", "v"};
    uint32_t channel;
    if (take_if(walk, "channels")) {
        if (!take_name(walk, channels, FS_COUNT(channels), &channel))
            return false;
        place->channel = walk->passed;
    }
    if (take_if(walk, "regions") && walk->key)
        place->region = take(walk);
    return true;
}

static bool follow(struct walk *walk, struct fs_figure_place *place)
{
    if (!follow_window(walk, place))
        return false;
    if (!walk->key)
        return fs_fail(walk->error, FS_BAD_REQUEST, "after \"%.80s\" must come %s", walk->passed,
                       place->channel && !place->region ? "a statistic" : "a region's name and a statistic");
    const char *name = take(walk);
    place->key = fs_line_key_find(name, strlen(name));
    if (place->key <= FS_LINE_LAST_STATISTIC)
        return follow_statistic(walk, place);
    if (place->key == FS_LINE_INVALID || place->key == FS_LINE_WIDTH || place->key == FS_LINE_HEIGHT)
        return true;
    if (place->region)
        return fs_fail(walk->error, FS_BAD_REQUEST,
                       "a region has no \"%.80s\"; if its name has a dot, give the figure as a list of keys",
                       name);
    if (place->channel || place->key == FS_LINE_KEYS)
        return fs_fail(walk->error, FS_BAD_REQUEST, "%s has no \"%.80s\"",
                       place->channel ? "a channel" : "a frame's line", name);
    return follow_own_key(walk, place);
}

bool fs_path_follow(const struct fs_path *path, struct fs_figure_place *place, struct fs_error *error)
{
    struct walk walk = {.key = path->keys, .left = path->count, .error = error};
    *place = (struct fs_figure_place){0};
    return follow(&walk, place) &&
           (!walk.key || fs_fail(error, FS_BAD_REQUEST, "\"%.80s\" is a single figure, and has no \"%.80s\"",
                                 walk.passed, walk.key));
}
