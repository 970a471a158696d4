#include "client/command/snapshot/caption.h"

#include "client/command/display.h"
#include "client/command/snapshot/font.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_COLUMNS = 400 };

/* Not black, so that it shows where a dark picture ends. */
static const struct fs_rgb background = {20, 28, 56};

struct caption {
    struct fs_overlay *overlay;
    FILE *copy;
};

/* The bytes that fit in a row, up to a space if there is one. */
static size_t row_bytes(const char *text, int64_t columns)
{
    size_t bytes = 0;
    while (text[bytes] && (columns -= fs_starts_character(text[bytes])) >= 0)
        bytes++;
    const char *space = text[bytes] ? memrchr(text, ' ', bytes + 1) : NULL;
    return space && space > text ? (size_t)(space - text) : bytes;
}

/* Frees the text. */
static void add_line(const struct caption *caption, struct fs_rgb colour, char *text)
{
    char line[8 * MOST_COLUMNS];
    if (fs_printable(line, sizeof line - sizeof "...", text, MOST_COLUMNS) >= MOST_COLUMNS - 1)
        memcpy(line + strlen(line), "...", sizeof "...");
    free(text);
    if (caption->copy)
        fprintf(caption->copy, "%s\n", line);

    struct fs_canvas *canvas = &caption->overlay->canvas;
    int64_t scale = caption->overlay->scale, cell_width = FS_CELL_WIDTH * scale;
    for (const char *row = line; *row; row += strspn(row, " ")) {
        size_t bytes = row_bytes(row, canvas->width / cell_width - 1);
        int64_t top = canvas->height + scale;
        fs_canvas_extend(canvas, (FS_CELL_HEIGHT + 1) * scale, background);
        fs_canvas_text(canvas, cell_width / 2, top, scale, row, bytes, colour);
        row += bytes;
    }
}

/* Nothing, if the list is empty. */
static void add_list(const struct caption *caption, struct fs_rgb colour, const char *title,
                     const cJSON *names)
{
    if (!cJSON_GetArraySize(names))
        return;
    char *text;
    size_t size;
    FILE *out = fs_need(open_memstream(&text, &size));
    for (const cJSON *name = names->child; name; name = name->next)
        fprintf(out, "%s %s", name == names->child ? title : ",",
                cJSON_IsString(name) ? name->valuestring : "");
    fs_close_text(out);
    add_line(caption, colour, text);
}

static void add_heading(const struct caption *caption)
{
    const struct fs_overlay *overlay = caption->overlay;
    const struct fs_shot *shot = overlay->shot;
    char date[64];
    strftime(date, sizeof date, "%F %T %Z", localtime(&(time_t){(time_t)fs_number(shot->line, "time")}));
    add_line(caption, FS_WHITE,
             fs_print_text("%s, seq %.0f, %s", fs_string(shot->line, "stream"), fs_number(shot->line, "seq"),
                           date));
    char zoom[32] = "";
    if (overlay->zoom > 1)
        snprintf(zoom, sizeof zoom, " at %" PRId64 ":1", overlay->zoom);
    add_line(caption, FS_WHITE,
             fs_print_text("%" PRIu32 "x%" PRIu32 "%s, black %g, white %g", shot->picture.width,
                           shot->picture.height, zoom, overlay->levels.black, overlay->levels.white));
}

/* The daemon's count tells of what can't be drawn: a mask of the sender's own, or a depth camera's zeros. */
static void add_left_out(const struct caption *caption)
{
    const struct fs_shot *shot = caption->overlay->shot;
    uint64_t drawn = caption->overlay->left_out;
    double counted = shot->settings.filter_count ? NAN : fs_number(shot->line, "invalid");
    if (counted >= 0 && counted != (double)drawn)
        add_line(caption, FS_LEFT_OUT_COLOUR,
                 fs_print_text("left out: %.0f, but %" PRIu64 " drawn", counted, drawn));
    else if (drawn)
        add_line(caption, FS_LEFT_OUT_COLOUR, fs_print_text("left out: %" PRIu64, drawn));
    if (*shot->settings.mask && !shot->mask.values)
        add_line(caption, FS_LEFT_OUT_COLOUR,
                 fs_print_text("mask %s: not shared, so not drawn", shot->settings.mask));
}

static void add_spots(const struct caption *caption)
{
    const struct fs_overlay *overlay = caption->overlay;
    if (overlay->spots_found)
        add_line(caption, FS_SPOT_COLOUR,
                 fs_print_text("spots: %" PRIu64 " of %.0f drawn", overlay->spots, overlay->spots_found));
}

static void add_unseen_regions(const struct caption *caption)
{
    const struct fs_shot *shot = caption->overlay->shot;
    cJSON *names = fs_need(cJSON_CreateArray());
    for (uint32_t i = 0; i < shot->settings.region_count; i++)
        if (fs_region_is_outside(shot, &shot->settings.regions[i]))
            cJSON_AddItemToArray(names, fs_need(cJSON_CreateString(shot->settings.regions[i].name)));
    add_list(caption, FS_REGION_COLOUR, "outside the frame:", names);
    cJSON_Delete(names);
}

void fs_caption_add(struct fs_overlay *overlay, FILE *copy)
{
    const struct caption caption = {overlay, copy};
    const cJSON *line = overlay->shot->line;
    add_heading(&caption);
    add_left_out(&caption);
    add_spots(&caption);
    add_unseen_regions(&caption);
    if (cJSON_IsTrue(fs_member(line, "pass")))
        add_line(&caption, FS_PASS_COLOUR, fs_print_text("passed"));
    add_list(&caption, FS_FAIL_COLOUR, "failed:", fs_member(line, "failed"));
    add_list(&caption, FS_FAIL_COLOUR, "alarms:", fs_member(line, "alarms"));
    fs_canvas_extend(&overlay->canvas, overlay->scale, background);
}
