#include "client/command/top/detail.h"

#include "client/command/status/summary.h"

#include <curses.h>
#include <string.h>

enum { MOST_TITLE_ROWS = 3, MOST_NAME = 24, LEAST_REGION_ROWS = 4 };

/* Takes the area's top row, if it has one. */
static void draw_line(struct fs_area *area, attr_t ink, const char *text)
{
    if (area->height <= 0)
        return;
    attrset(ink);
    fs_draw_text(area->top++, area->left, area->width, text);
    area->height--;
}

/* Breaks between figures, which stand two spaces apart. */
static void draw_wrapped(struct fs_area *area, char *text)
{
    for (int rows = 1; rows < MOST_TITLE_ROWS && strlen(text) > (size_t)area->width; rows++) {
        char *gap = NULL;
        for (char *next = text; (next = strstr(next, "  ")) && next - text <= area->width; next++)
            gap = next;
        if (!gap)
            break;
        *gap = '\0';
        draw_line(area, A_BOLD, text);
        text = gap + 2;
    }
    draw_line(area, A_BOLD, text);
}

static void draw_title(struct fs_area *area, const cJSON *entry, const struct fs_top_sample *sample,
                       const cJSON *plane, const char *channel)
{
    char figures[FS_SUMMARY_BYTES], size[64] = "", latency[64] = "", tuned[64] = "";
    char title[2 * FS_SUMMARY_BYTES];
    fs_summarize_figures(plane, figures);
    if (sample->frame) {
        snprintf(size, sizeof size, "  %.0fx%.0f", fs_number(plane, "width"), fs_number(plane, "height"));
        snprintf(latency, sizeof latency, "  latency %s", fs_label_seconds(sample->latency).text);
    }
    if (fs_member(entry, "revision"))
        snprintf(tuned, sizeof tuned, "  tuned, revision %.0f", fs_number(entry, "revision"));
    snprintf(title, sizeof title, "%s%s%s%s%s%s%s%s", entry->string, channel ? ", channel " : "",
             channel ? channel : "", size, *figures ? "  " : "", figures, latency, tuned);
    draw_wrapped(area, title);
}

static void draw_names(struct fs_area *area, const char *label, const cJSON *list)
{
    char names[FS_SUMMARY_BYTES], text[FS_SUMMARY_BYTES + 16];
    fs_summarize_names(list, names);
    snprintf(text, sizeof text, "%s %s", label, names);
    if (cJSON_GetArraySize(list))
        draw_line(area, COLOR_PAIR(FS_INK_WARNING) | A_BOLD, text);
}

static void draw_verdicts(struct fs_area *area, const cJSON *entry, const struct fs_top_sample *sample)
{
    draw_names(area, "ALARM", fs_member(entry, "alarms"));
    if (sample->error) {
        char text[FS_SUMMARY_BYTES];
        snprintf(text, sizeof text, "ERROR %s", fs_string(sample->error, "message"));
        draw_line(area, COLOR_PAIR(FS_INK_WARNING) | A_BOLD, text);
    } else if (cJSON_IsTrue(fs_member(sample->frame, "pass"))) {
        draw_line(area, COLOR_PAIR(FS_INK_BARS) | A_BOLD, "PASS");
    } else {
        draw_names(area, "FAIL", fs_member(sample->frame, "failed"));
    }
}

/* One page of them, in up to `rows` rows. */
static void draw_regions(struct fs_area *area, int rows, int *page, const cJSON *regions)
{
    int count = cJSON_GetArraySize(regions), width = 0;
    if (count < 1 || rows < 2)
        return;
    bool paged = count > rows;
    int shown = paged ? rows - 1 : count;
    *page = FS_MAX(FS_MIN(*page, (count - 1) / shown), 0);
    int first = *page * shown;
    const cJSON *region;
    cJSON_ArrayForEach (region, regions) {
        int needed = fs_text_width(region->string, MOST_NAME);
        width = FS_MAX(width, needed);
    }

    char text[2 * FS_SUMMARY_BYTES], name[256], figures[FS_SUMMARY_BYTES];
    snprintf(text, sizeof text, "Regions %d to %d of %d; left/right for more", first + 1,
             FS_MIN(first + shown, count), count);
    if (paged)
        draw_line(area, COLOR_PAIR(FS_INK_HEADING), text);
    region = cJSON_GetArrayItem(regions, first);
    for (int i = 0; i < shown; i++, region = region ? region->next : NULL) {
        text[0] = '\0';
        if (region) {
            int padding = width - (int)fs_printable(name, sizeof name, region->string, width);
            fs_summarize_region(region, figures);
            snprintf(text, sizeof text, "region %s%*s  %s", name, padding, "", figures);
        }
        draw_line(area, cJSON_IsNull(region) ? COLOR_PAIR(FS_INK_NOTICE) : A_NORMAL, text);
    }
}

void fs_draw_detail(struct fs_area area, struct fs_top_detail *detail, const cJSON *entry,
                    const struct fs_top_sample *sample)
{
    const cJSON *frame = sample->frame ? sample->frame : fs_member(entry, "last");
    const cJSON *channels = fs_member(frame, "channels");
    unsigned count = cJSON_GetArraySize(channels);
    const cJSON *plane = count ? cJSON_GetArrayItem(channels, (int)(detail->channel % count)) : frame;
    draw_title(&area, entry, sample, plane, count ? plane->string : NULL);
    draw_verdicts(&area, entry, sample);

    int rows = fs_has_charts(plane) ? FS_MAX(area.height / 3, LEAST_REGION_ROWS) : area.height;
    draw_regions(&area, FS_MIN(rows, area.height), &detail->region_page, fs_member(plane, "regions"));
    if (sample->frame)
        fs_draw_charts(area, plane);
    else
        draw_line(&area, A_NORMAL, "Waiting for its next frame.");
}
