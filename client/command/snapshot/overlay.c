#include "client/command/snapshot/overlay.h"

#include "client/command/options/figure.h"
#include "client/command/snapshot/font.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_SIDE = 600, SIDE_FOR_SCALE = 600 };

/* What is left out keeps half its brightness, so the scene shows through. */
static struct fs_rgb tinted(uint8_t grey)
{
    struct fs_rgb tint = FS_LEFT_OUT_COLOUR;
    return (struct fs_rgb){(grey + tint.red) / 2, (grey + tint.green) / 2, (grey + tint.blue) / 2};
}

static void draw_picture(struct fs_overlay *overlay)
{
    const struct fs_fetched *picture = &overlay->shot->picture;
    double gain = 255 / (overlay->levels.white - overlay->levels.black);
    int64_t zoom = overlay->zoom;
    for (int64_t y = 0, index = 0; y < picture->height; y++) {
        for (int64_t x = 0; x < picture->width; x++, index++) {
            double level = (picture->values[index] - overlay->levels.black) * gain + 0.5;
            uint8_t grey = level > 255 ? 255 : level > 0 ? (uint8_t)level : 0;
            bool left_out = fs_shot_leaves_out(overlay->shot, index);
            overlay->left_out += left_out;
            fs_canvas_fill(&overlay->canvas,
                           (struct fs_box){x * zoom, y * zoom, (x + 1) * zoom, (y + 1) * zoom},
                           left_out ? tinted(grey) : (struct fs_rgb){grey, grey, grey});
        }
    }
}

static struct fs_box zoomed(const struct fs_overlay *overlay, struct fs_box box)
{
    int64_t zoom = overlay->zoom;
    return (struct fs_box){box.left * zoom, box.top * zoom, box.right * zoom, box.bottom * zoom};
}

/* The frame keeps its distance, so that a spot of one pixel is neither hidden nor overlooked, but it stays
 * inside the picture. */
static void draw_spot(struct fs_overlay *overlay, const cJSON *spot)
{
    int64_t box[4];
    for (int i = 0; i < 4; i++) {
        const cJSON *number = cJSON_GetArrayItem(fs_member(spot, "box"), i);
        box[i] = number ? number->valueint : 0;
    }
    struct fs_box around = zoomed(overlay, (struct fs_box){box[0], box[1], box[0] + box[2], box[1] + box[3]});
    const struct fs_fetched *picture = &overlay->shot->picture;
    struct fs_box whole = zoomed(overlay, (struct fs_box){0, 0, picture->width, picture->height});
    around = fs_box_common(fs_box_grown(around, 2 * overlay->scale), fs_box_grown(whole, -overlay->scale));
    fs_canvas_frame(&overlay->canvas, fs_box_grown(around, -1), overlay->scale + 2, FS_BLACK);
    fs_canvas_frame(&overlay->canvas, around, overlay->scale, FS_SPOT_COLOUR);
    overlay->spots++;
}

/* `window` is a line, or one of its channels or regions. */
static void draw_spots(struct fs_overlay *overlay, const cJSON *window) // NOLINT(misc-no-recursion)
{
    overlay->spots_found += fmax(fs_number(fs_member(window, "spots"), "count"), 0);
    const cJSON *inner;
    cJSON_ArrayForEach (inner, fs_member(fs_member(window, "spots"), "list"))
        draw_spot(overlay, inner);
    cJSON_ArrayForEach (inner, fs_member(window, "channels"))
        draw_spots(overlay, inner);
    cJSON_ArrayForEach (inner, fs_member(window, "regions"))
        draw_spots(overlay, inner);
}

static struct fs_box part_in_picture(const struct fs_shot *shot, const struct fs_region *region)
{
    const struct fs_rectangle *bounds = &region->outline.bounds;
    struct fs_box box = {bounds->x, bounds->y, (int64_t)bounds->x + bounds->width,
                         (int64_t)bounds->y + bounds->height};
    return fs_box_common(box, (struct fs_box){0, 0, shot->picture.width, shot->picture.height});
}

bool fs_region_is_outside(const struct fs_shot *shot, const struct fs_region *region)
{
    struct fs_box part = part_in_picture(shot, region);
    return part.left >= part.right || part.top >= part.bottom;
}

/* Where row `y` enters and leaves the outline, as the daemon has it. Returns how many places those are. */
static size_t find_cuts(const struct fs_outline *outline, struct fs_box part, int64_t y, int64_t *cuts)
{
    size_t count = 0;
    for (uint32_t edge = 0; y >= part.top && y < part.bottom && edge < fs_outline_edges(outline); edge++) {
        int64_t cut = outline->kind != FS_RECTANGLE ? fs_outline_cut(outline, edge, y)
                      : edge                        ? part.right
                                                    : part.left;
        if (cut != FS_NO_CUT)
            cuts[count++] = FS_MIN(FS_MAX(cut, part.left), part.right);
    }
    return count;
}

static int compare_cuts(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* `edge` lies between pixels. Along the picture's own edge, the line moves in to be seen whole. */
static void draw_edge(struct fs_overlay *overlay, struct fs_box edge, int64_t margin, struct fs_rgb colour)
{
    int64_t width = overlay->scale, zoom = overlay->zoom;
    int64_t last_x = overlay->shot->picture.width * zoom - width,
            last_y = overlay->shot->picture.height * zoom - width;
    edge = zoomed(overlay, edge);
    struct fs_box line = {FS_MAX(FS_MIN(edge.left - width / 2, last_x), 0),
                          FS_MAX(FS_MIN(edge.top - width / 2, last_y), 0),
                          FS_MAX(FS_MIN(edge.right - width / 2, last_x), 0) + width,
                          FS_MAX(FS_MIN(edge.bottom - width / 2, last_y), 0) + width};
    fs_canvas_fill(&overlay->canvas, fs_box_grown(line, margin), colour);
}

/* Two rows differ between pairs of their cuts taken together, and that is where the outline runs across. */
static void draw_outline(struct fs_overlay *overlay, const struct fs_region *region, int64_t margin,
                         struct fs_rgb colour)
{
    struct fs_box part = part_in_picture(overlay->shot, region);
    for (int64_t y = part.top; y <= part.bottom; y++) {
        int64_t cuts[2 * FS_MAX_CORNERS];
        size_t count = find_cuts(&region->outline, part, y, cuts);
        qsort(cuts, count, sizeof *cuts, compare_cuts);
        for (size_t i = 0; i + 1 < count; i += 2)
            for (size_t side = i; side < i + 2 && cuts[i] < cuts[i + 1]; side++)
                draw_edge(overlay, (struct fs_box){cuts[side], y, cuts[side], y + 1}, margin, colour);
        count += find_cuts(&region->outline, part, y - 1, cuts + count);
        qsort(cuts, count, sizeof *cuts, compare_cuts);
        for (size_t i = 0; i + 1 < count; i += 2)
            if (cuts[i] < cuts[i + 1])
                draw_edge(overlay, (struct fs_box){cuts[i], y, cuts[i + 1], y}, margin, colour);
    }
}

/* Above the region, or inside it where there is no room. */
static void draw_label(struct fs_overlay *overlay, const struct fs_region *region, const char *text,
                       struct fs_rgb colour)
{
    int64_t scale = overlay->scale, width = scale, height = FS_CELL_HEIGHT * scale;
    for (const char *at = text; *at; at++)
        width += fs_starts_character(*at) * FS_CELL_WIDTH * scale;
    struct fs_box part = zoomed(overlay, part_in_picture(overlay->shot, region));
    int64_t left = FS_MAX(FS_MIN(part.left, overlay->canvas.width - width), 0);
    int64_t top = part.top >= height + scale ? part.top - height - scale : part.top + scale;
    fs_canvas_fill(&overlay->canvas, (struct fs_box){left, top, left + width, top + height}, FS_BLACK);
    fs_canvas_text(&overlay->canvas, left + scale, top, scale, text, strlen(text), colour);
}

static bool is_of_region(const cJSON *check, const struct fs_region *region)
{
    cJSON *keys = fs_figure_keys(fs_member(check, "figure"), NULL);
    bool found = fs_figure_region(keys) && strcmp(fs_figure_region(keys), region->name) == 0;
    cJSON_Delete(keys);
    return found;
}

enum verdict { UNCHECKED, PASSED, FAILED };

static enum verdict verdict_of(const struct fs_shot *shot, const struct fs_region *region)
{
    enum verdict verdict = UNCHECKED;
    const cJSON *check;
    cJSON_ArrayForEach (check, shot->checks) {
        if (!is_of_region(check, region))
            continue;
        if (fs_lists(fs_member(shot->line, "failed"), fs_string(check, "name")))
            return FAILED;
        verdict = PASSED;
    }
    return verdict;
}

/* Labels come last, so that no line crosses one. */
static void draw_regions(struct fs_overlay *overlay)
{
    const struct fs_rgb colours[] = {FS_REGION_COLOUR, FS_PASS_COLOUR, FS_FAIL_COLOUR};
    const struct fs_settings *settings = &overlay->shot->settings;
    for (int labels = 0; labels < 2; labels++) {
        for (const struct fs_region *region = settings->regions;
             region < settings->regions + settings->region_count; region++) {
            if (fs_region_is_outside(overlay->shot, region))
                continue;
            enum verdict verdict = verdict_of(overlay->shot, region);
            if (labels) {
                char *text = fs_print_text("%s%s", region->name, verdict == FAILED ? " FAIL" : "");
                draw_label(overlay, region, text, colours[verdict]);
                free(text);
            } else {
                draw_outline(overlay, region, 1, FS_BLACK);
                draw_outline(overlay, region, 0, colours[verdict]);
            }
        }
    }
}

struct fs_overlay fs_overlay_draw(const struct fs_shot *shot, struct fs_levels levels)
{
    int64_t width = shot->picture.width, height = shot->picture.height, side = FS_MAX(width, height);
    struct fs_overlay overlay = {.shot = shot, .levels = levels, .zoom = fs_ceil_div(LEAST_SIDE, side)};
    /* A long strip is looked at in parts. */
    side = FS_MIN(side, 2 * FS_MIN(width, height));
    overlay.scale = FS_MAX(2, (side * overlay.zoom + SIDE_FOR_SCALE / 2) / SIDE_FOR_SCALE);
    overlay.canvas = fs_canvas_create(FS_MAX(width * overlay.zoom, LEAST_SIDE), height * overlay.zoom);
    draw_picture(&overlay);
    draw_spots(&overlay, shot->line);
    draw_regions(&overlay);
    return overlay;
}
