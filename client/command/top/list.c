#include "client/command/top/list.h"

#include "client/command/status/summary.h"
#include "client/command/top/charts.h"

#include <curses.h>
#include <string.h>

/* Names and alarms are cut to their least width before other columns are left out. */
enum { GAP = 2, LEAST_TEXT = 14, MOST_TEXT = 40 };

static const struct {
    const char *heading, *order;
    int width; /* the least, so that columns don't shift as figures change */
} columns[FS_TOP_COLUMNS] = {
    [FS_TOP_STREAM] = {"STREAM", "name", 6},      [FS_TOP_ALARMS] = {"ALARMS", "trouble", 6},
    [FS_TOP_STATE] = {"STATE", NULL, 6},          [FS_TOP_RATE] = {"FRAMES/S", "rate", 8},
    [FS_TOP_FRAMES] = {"FRAMES", "frames", 6},    [FS_TOP_ERRORS] = {"ERRORS", "errors", 6},
    [FS_TOP_DROPPED] = {"DROPPED", "dropped", 7}, [FS_TOP_MISSED] = {"MISSED", "missed", 6},
    [FS_TOP_FAILED] = {"FAILED", "failed", 6},    [FS_TOP_AGE] = {"AGE", "age", 9},
};

const char *fs_top_order_name(enum fs_top_column column)
{
    return columns[column].order;
}

/* `stream` is NULL for the heading. */
static void format_cell(char text[FS_SUMMARY_BYTES], const struct fs_top_stream *stream, int column)
{
    if (!stream) {
        snprintf(text, FS_SUMMARY_BYTES, "%s", columns[column].heading);
    } else if (column == FS_TOP_ALARMS) {
        fs_summarize_names(fs_member(stream->rank.entry, "alarms"), text);
    } else if (column < FS_TOP_RATE) {
        const char *word = column == FS_TOP_STREAM ? stream->name : stream->absence;
        snprintf(text, FS_SUMMARY_BYTES, "%s", word ? word : "live");
    } else {
        double figure = stream->figures[column];
        snprintf(text, FS_SUMMARY_BYTES, "%s",
                 (column == FS_TOP_AGE ? fs_label_seconds(figure) : fs_label_number(figure)).text);
    }
}

/* What the rows' cells need. Without an active alarm, that column has no width. */
static void measure(const struct fs_top_streams *streams, int widths[FS_TOP_COLUMNS])
{
    for (int column = 0; column < FS_TOP_COLUMNS; column++) {
        int width = 0;
        for (size_t i = 0; i < streams->row_count; i++) {
            char text[FS_SUMMARY_BYTES];
            format_cell(text, &streams->rows[i], column);
            int needed = fs_text_width(text, MOST_TEXT);
            width = FS_MAX(width, needed);
        }
        widths[column] = width || column != FS_TOP_ALARMS ? FS_MAX(width, columns[column].width) : 0;
    }
}

static int total_width(const int widths[FS_TOP_COLUMNS])
{
    int total = -GAP;
    for (int column = 0; column < FS_TOP_COLUMNS; column++)
        total += widths[column] ? widths[column] + GAP : 0;
    return total;
}

static void fit(const struct fs_top_streams *streams, int widths[FS_TOP_COLUMNS])
{
    static const enum fs_top_column spare[] = {FS_TOP_FRAMES, FS_TOP_DROPPED, FS_TOP_MISSED, FS_TOP_ERRORS,
                                               FS_TOP_RATE,   FS_TOP_AGE,     FS_TOP_FAILED, FS_TOP_STATE};
    measure(streams, widths);
    int names = widths[FS_TOP_STREAM], alarms = widths[FS_TOP_ALARMS];
    widths[FS_TOP_STREAM] = FS_MIN(names, FS_MAX(LEAST_TEXT, COLS / 3));
    widths[FS_TOP_ALARMS] = FS_MIN(alarms, LEAST_TEXT);
    for (size_t i = 0; i < FS_COUNT(spare) && total_width(widths) > COLS; i++)
        if (spare[i] != streams->order)
            widths[spare[i]] = 0;
    int left = FS_MAX(COLS - total_width(widths), 0);
    widths[FS_TOP_STREAM] = FS_MIN(names, widths[FS_TOP_STREAM] + left);
    left = FS_MAX(COLS - total_width(widths), 0);
    widths[FS_TOP_ALARMS] = FS_MIN(alarms, widths[FS_TOP_ALARMS] + left);
}

static void draw_row(int row, const struct fs_top_stream *stream, const int widths[FS_TOP_COLUMNS])
{
    mvprintw(row, 0, "%*s", FS_MIN(total_width(widths), COLS), "");
    for (int column = 0, left = 0; column < FS_TOP_COLUMNS && left < COLS; column++) {
        if (!widths[column])
            continue;
        char text[FS_SUMMARY_BYTES];
        format_cell(text, stream, column);
        int start = left + (column >= FS_TOP_RATE ? widths[column] - (int)strlen(text) : 0);
        fs_draw_text(row, start, FS_MIN(widths[column], COLS - start), text);
        left += widths[column] + GAP;
    }
}

static attr_t ink(enum fs_trouble trouble)
{
    if (trouble == FS_TROUBLE_ALARM)
        return COLOR_PAIR(FS_INK_WARNING) | A_BOLD;
    return trouble == FS_TROUBLE_ABSENT ? COLOR_PAIR(FS_INK_NOTICE) : A_NORMAL;
}

void fs_draw_list(int row, const struct fs_top_streams *streams, size_t first, size_t count)
{
    int widths[FS_TOP_COLUMNS];
    fit(streams, widths);
    attrset(COLOR_PAIR(FS_INK_HEADING));
    draw_row(row, NULL, widths);
    for (size_t i = first; i < first + count; i++) {
        attrset(ink(streams->rows[i].rank.trouble) | (i == streams->chosen ? A_REVERSE : A_NORMAL));
        draw_row(++row, &streams->rows[i], widths);
    }
    attrset(A_NORMAL);
}

void fs_draw_tally(int row, const struct fs_top_streams *streams)
{
    size_t tally[FS_TROUBLES] = {0};
    for (size_t i = 0; i < streams->count; i++)
        tally[streams->all[i].rank.trouble]++;
    char text[FS_SUMMARY_BYTES + 128], references[FS_SUMMARY_BYTES];
    fs_summarize_references(streams->status, references);
    snprintf(text, sizeof text, "streams %zu  with alarms %zu  others not sending %zu  %s", streams->count,
             tally[FS_TROUBLE_ALARM], tally[FS_TROUBLE_ABSENT], references);
    attrset(ink(tally[FS_TROUBLE_ALARM]    ? FS_TROUBLE_ALARM
                : tally[FS_TROUBLE_ABSENT] ? FS_TROUBLE_ABSENT
                                           : FS_TROUBLE_NONE));
    fs_draw_text(row, 0, COLS, text);
}
