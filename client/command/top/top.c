/* framestat top: the screen and the keys. */
#include "client/command/options/options.h"
#include "client/command/status/summary.h"
#include "client/command/top/charts.h"
#include "client/command/top/streams.h"

#include <curses.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ROWS = 12, TABLE_TOP = FS_SUMMARY_LINES + 1, FIGURES_WIDTH = 70, MOST_TITLE_ROWS = 3 };

struct top {
    struct fs_top_streams streams;
    size_t first, shown; /* the streams on the screen */
    unsigned channel;
    double interval;
};

static void scroll_to_chosen(struct top *top)
{
    size_t chosen = top->streams.chosen;
    top->shown = FS_MIN(top->streams.count, (size_t)FS_MIN(MOST_ROWS, FS_MAX(LINES / 5, 1)));
    top->first = FS_MIN(top->first, FS_MIN(chosen, top->streams.count - top->shown));
    if (top->shown && chosen >= top->first + top->shown)
        top->first = chosen + 1 - top->shown;
}

static void watch_shown(struct top *top)
{
    scroll_to_chosen(top);
    for (size_t i = 0; i < top->streams.count; i++) {
        struct fs_top_stream *stream = &top->streams.list[i];
        if (!top->streams.error && i >= top->first && i < top->first + top->shown)
            fs_top_stream_watch(stream, top->streams.socket);
        else
            fs_top_stream_unwatch(stream);
    }
}

static void draw_row(int row, const char *name, const char *const cells[8])
{
    char figures[256];
    snprintf(figures, sizeof figures, " %-5s %8s %10s %7s %7s %7s %9s %8s ", cells[0], cells[1], cells[2],
             cells[3], cells[4], cells[5], cells[6], cells[7]);
    int name_width = FS_MIN(FS_MAX(COLS - FIGURES_WIDTH, 8), 32);
    mvprintw(row, 0, "%*s", FS_MIN(name_width, COLS), "");
    fs_draw_text(row, 0, name_width, name);
    fs_draw_text(row, name_width, COLS - name_width, figures);
}

static void draw_table(const struct top *top)
{
    attrset(COLOR_PAIR(FS_INK_HEADING));
    draw_row(
        TABLE_TOP, "STREAM",
        (const char *[]){"STATE", "FRAMES/S", "FRAMES", "ERRORS", "DROPPED", "MISSED", "LATENCY", "AGE"});
    for (size_t i = 0; i < top->shown; i++) {
        const struct fs_top_stream *stream = &top->streams.list[top->first + i];
        const cJSON *entry = stream->entry;
        attrset(top->first + i == top->streams.chosen ? A_REVERSE : A_NORMAL);
        draw_row(TABLE_TOP + 1 + (int)i, entry->string,
                 (const char *[]){cJSON_IsTrue(fs_member(entry, "connected")) ? "live" : "ended",
                                  fs_label_number(round(stream->rate * 10) / 10).text,
                                  fs_label_number(fs_number(entry, "frames")).text,
                                  fs_label_number(fs_number(entry, "errors")).text,
                                  fs_label_number(fs_number(entry, "dropped")).text,
                                  fs_label_number(fs_number(entry, "missed")).text,
                                  fs_label_seconds(stream->latency).text,
                                  fs_label_seconds(fs_age(fs_number(entry, "last_time"))).text});
    }
    attrset(A_NORMAL);
}

/* Breaks between figures, which stand two spaces apart. Returns the row below. */
static int draw_title(int row, char *text)
{
    for (int rows = 1; rows < MOST_TITLE_ROWS && strlen(text) > (size_t)COLS; rows++) {
        char *gap = NULL;
        for (char *next = text; (next = strstr(next, "  ")) && next - text <= COLS; next++)
            gap = next;
        if (!gap)
            break;
        *gap = '\0';
        fs_draw_text(row++, 0, COLS, text);
        text = gap + 2;
    }
    fs_draw_text(row, 0, COLS, text);
    return row + 1;
}

static void draw_chosen(const struct top *top, int row)
{
    const cJSON *frame = top->streams.count ? top->streams.list[top->streams.chosen].frame : NULL;
    if (!frame) {
        fs_draw_text(row, 0, COLS,
                     top->streams.count ? "Waiting for its next frame." : "No frames have come yet.");
        return;
    }
    const cJSON *channels = fs_member(frame, "channels");
    unsigned count = cJSON_GetArraySize(channels);
    const cJSON *plane = count ? cJSON_GetArrayItem(channels, (int)(top->channel % count)) : frame;
    char figures[FS_SUMMARY_BYTES], title[3 * FS_SUMMARY_BYTES];
    fs_summarize_figures(plane, figures);
    snprintf(title, sizeof title, "%s%s%s  %.0fx%.0f  %s", fs_string(frame, "stream"),
             count ? ", channel " : "", count ? plane->string : "", fs_number(plane, "width"),
             fs_number(plane, "height"), figures);
    attrset(A_BOLD);
    row = draw_title(row, title);
    fs_draw_charts((struct fs_area){row, 0, LINES - row - 1, COLS}, plane);
}

static void draw(struct top *top)
{
    char lines[FS_SUMMARY_LINES][FS_SUMMARY_BYTES], references[FS_SUMMARY_BYTES], footer[512];
    fs_summarize_daemon(top->streams.status, lines);
    scroll_to_chosen(top);
    erase();
    for (int i = 0; i < FS_SUMMARY_LINES; i++) {
        attrset(i ? A_NORMAL : A_BOLD);
        fs_draw_text(i, 0, COLS, lines[i]);
    }
    fs_summarize_references(top->streams.status, references);
    fs_draw_text(FS_SUMMARY_LINES, 0, COLS, references);
    draw_table(top);
    draw_chosen(top, TABLE_TOP + 2 + (int)top->shown);

    if (top->streams.error)
        snprintf(footer, sizeof footer, "Reconnecting: %s", framestat_strerror(top->streams.error));
    else
        snprintf(footer, sizeof footer, "up/down: stream (%zu of %zu)   c: channel   q: quit",
                 FS_MIN(top->streams.chosen + 1, top->streams.count), top->streams.count);
    attrset(COLOR_PAIR(top->streams.error ? FS_INK_WARNING : FS_INK_HEADING));
    fs_draw_text(LINES - 1, 0, COLS, footer);
    refresh();
}

/* False to quit. */
static bool read_keys(struct top *top)
{
    size_t *chosen = &top->streams.chosen;
    for (int key; (key = getch()) != ERR;) {
        if (key == 'q' || key == 'Q')
            return false;
        if ((key == KEY_UP || key == 'k') && *chosen > 0)
            --*chosen;
        if ((key == KEY_DOWN || key == 'j') && *chosen + 1 < top->streams.count)
            ++*chosen;
        top->channel += key == 'c';
    }
    return true;
}

/* Waits for a key, a frame or a deadline. False if the terminal has gone. */
static bool await_news(struct top *top, double deadline)
{
    struct pollfd watched[1 + MOST_ROWS] = {{STDIN_FILENO, POLLIN, 0}};
    struct fs_top_stream *shown = top->streams.list + top->first;
    for (size_t i = 0; i < top->shown; i++)
        watched[1 + i] = (struct pollfd){shown[i].watcher ? framestat_fd(shown[i].watcher) : -1, POLLIN, 0};
    poll(watched, 1 + top->shown, (int)fmin(fmax(ceil((deadline - fs_now()) * 1000), 0), 60000));
    for (size_t i = 0; i < top->shown; i++)
        if (watched[1 + i].revents)
            fs_top_stream_collect(&shown[i]);
    return !(watched[0].revents & ~POLLIN);
}

static void run(struct top *top)
{
    for (;;) {
        watch_shown(top);
        for (double deadline = fs_now() + top->interval; fs_now() < deadline;) {
            draw(top);
            if (!await_news(top, deadline) || !read_keys(top))
                return;
        }
        fs_top_streams_refresh(&top->streams);
    }
}

int fs_top_main(int argc, char **argv)
{
    struct top top = {.interval = 1};
    const struct fs_option options[] = {
        {"interval", "SECONDS", "between refreshes, from 0.05; default: 1", fs_read_amount, &top.interval},
        {0},
    };
    const struct fs_usage usage = {
        .synopsis = "top [OPTION...]",
        .summary = "Shows live streams, and the chosen one's block sums, row means and histogram.\n"
                   "Up and down (or k and j) choose a stream, c a channel; q quits.",
        .examples = "  framestat top --interval 0.2\n",
        .options = options};
    top.streams.socket = fs_parse_options(argc, argv, &usage).socket;
    top.interval = fmax(top.interval, 0.05);
    top.streams.client = fs_connect(top.streams.socket);
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        fs_die(FS_EXIT_USAGE, "top needs a terminal; scripts can use framestat status or framestat watch");
    fs_top_streams_refresh(&top.streams);
    fs_check(top.streams.client, top.streams.error);

    /* Where a shell has exported these, ncurses would ignore a resize. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (!screen)
        fs_die(FS_EXIT_USAGE, "this terminal's type is unknown; try TERM=xterm-256color");
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    fs_charts_init();
    run(&top);
    endwin();
    delscreen(screen);
    fs_top_streams_destroy(&top.streams);
    return FS_EXIT_OK;
}
