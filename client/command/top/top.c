/* framestat top: the screen and the keys. */
#include "client/command/options/options.h"
#include "client/command/status/summary.h"
#include "client/command/top/detail.h"
#include "client/command/top/list.h"

#include <curses.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LIST_TOP = FS_SUMMARY_LINES + 1, LEAST_DETAIL_ROWS = 5, ESCAPE = 27, ESCAPE_MS = 50 };

struct top {
    struct fs_top_streams streams;
    struct fs_top_sample sample;
    struct fs_top_detail detail;
    size_t first, page; /* the first row on the screen, and how many fit */
    bool list_only, searching;
    double interval;
};

static void draw_header(const struct fs_top_streams *streams)
{
    char lines[FS_SUMMARY_LINES][FS_SUMMARY_BYTES];
    fs_summarize_daemon(streams->status, lines);
    for (int i = 0; i < FS_SUMMARY_LINES; i++) {
        attrset(i ? A_NORMAL : A_BOLD);
        fs_draw_text(i, 0, COLS, lines[i]);
    }
    fs_draw_tally(FS_SUMMARY_LINES, streams);
}

/* The list has up to half of the rows, or all where too few would be left. */
static void draw_body(struct top *top)
{
    const struct fs_top_streams *streams = &top->streams;
    int rows = FS_MAX(LINES - LIST_TOP - 2, 1);
    top->page = top->list_only || rows < 2 * LEAST_DETAIL_ROWS ? rows : rows / 2;
    size_t shown = FS_MIN(streams->row_count, top->page);
    top->first = FS_MIN(top->first, FS_MIN(streams->chosen, streams->row_count - shown));
    if (shown && streams->chosen >= top->first + shown)
        top->first = streams->chosen + 1 - shown;
    fs_draw_list(LIST_TOP, streams, top->first, shown);

    struct fs_area below = {.top = LIST_TOP + 2 + (int)shown, .height = rows - 1 - (int)shown, .width = COLS};
    if (!shown)
        fs_draw_text(below.top, 0, COLS,
                     streams->count || streams->pattern ? "No stream matches." : "No frames have come yet.");
    else if (!top->list_only)
        fs_draw_detail(below, &top->detail, fs_top_chosen(streams)->rank.entry, &top->sample);
}

static void draw_footer(const struct top *top)
{
    const struct fs_top_streams *streams = &top->streams;
    char text[512], search[sizeof streams->search + 32] = "";
    if (*streams->search)
        snprintf(search, sizeof search, " with \"%s\" (Esc: all)", streams->search);
    if (streams->error)
        snprintf(text, sizeof text, "Reconnecting: %s", framestat_strerror(streams->error));
    else if (top->searching)
        snprintf(text, sizeof text, "/%s_   %zu found   Enter: keep  Esc: clear", streams->search,
                 streams->row_count);
    else
        snprintf(text, sizeof text,
                 "%zu of %zu%s by %s%s   q: quit  /: search  s, r: sort  Tab: %s  c: channel",
                 FS_MIN(streams->chosen + 1, streams->row_count), streams->row_count, search,
                 fs_top_order_name(streams->order), streams->reversed ? ", reversed" : "",
                 top->list_only ? "frame" : "list");
    attrset(COLOR_PAIR(streams->error ? FS_INK_WARNING : FS_INK_HEADING));
    move(LINES - 1, 0);
    clrtoeol();
    fs_draw_text(LINES - 1, 0, COLS, text);
}

static void draw(struct top *top)
{
    erase();
    draw_header(&top->streams);
    draw_body(top);
    draw_footer(top);
    refresh();
}

/* The keys that also work while a search is typed. False for any other. */
static bool navigate(struct top *top, int key)
{
    struct fs_top_streams *streams = &top->streams;
    if (key == KEY_UP || key == KEY_DOWN) {
        fs_top_streams_move(streams, key == KEY_UP ? -1 : 1);
    } else if (key == KEY_PPAGE || key == KEY_NPAGE) {
        long rows = key == KEY_PPAGE ? -(long)top->page : (long)top->page;
        top->first = FS_MAX((long)top->first + rows, 0);
        fs_top_streams_move(streams, rows);
    } else if (key == KEY_HOME) {
        fs_top_streams_arrange(streams);
    } else if (key == KEY_END) {
        fs_top_streams_move(streams, (long)streams->row_count);
    } else if (key == KEY_LEFT || key == KEY_RIGHT) {
        top->detail.region_page += key == KEY_LEFT ? -1 : 1;
    } else if (key == '\t') {
        top->list_only = !top->list_only;
    } else if (key == ESCAPE) {
        top->searching = false;
        streams->search[0] = '\0';
        fs_top_streams_arrange(streams);
    } else {
        return false;
    }
    return true;
}

/* Keys come as bytes, so a character of UTF-8 may take several. */
static void type_search(struct top *top, int key)
{
    char *search = top->streams.search;
    size_t length = strlen(search);
    if (key == KEY_BACKSPACE || key == '\b' || key == 0x7f) {
        while (length && (search[--length] & 0xc0) == 0x80)
            ;
    } else if (key >= ' ' && key <= UINT8_MAX && length + 1 < sizeof top->streams.search) {
        search[length++] = (char)key;
    } else {
        top->searching = key != '\n' && key != KEY_ENTER;
        return;
    }
    search[length] = '\0';
    fs_top_streams_arrange(&top->streams);
}

static void sort(struct fs_top_streams *streams, bool next_column)
{
    streams->reversed = !next_column && !streams->reversed;
    for (; next_column; next_column = !fs_top_order_name(streams->order))
        streams->order = (streams->order + 1) % FS_TOP_COLUMNS;
    fs_top_streams_arrange(streams);
}

/* False to quit. */
static bool read_keys(struct top *top)
{
    for (int key; (key = getch()) != ERR;) {
        if (navigate(top, key))
            continue;
        if (top->searching)
            type_search(top, key);
        else if (key == 'q' || key == 'Q')
            return false;
        else if (key == 'k' || key == 'j' || key == ' ')
            navigate(top, key == 'k' ? KEY_UP : key == 'j' ? KEY_DOWN : KEY_NPAGE);
        else if (key == 's' || key == 'r')
            sort(&top->streams, key == 's');
        else if (key == 'c')
            top->detail.channel++;
        else if (key == '/')
            top->searching = true;
    }
    return true;
}

/* Waits for a key, a frame or a deadline. False if the terminal has gone. */
static bool await_news(struct fs_top_sample *sample, double deadline)
{
    struct pollfd watched[] = {{STDIN_FILENO, POLLIN, 0},
                               {sample->watcher ? framestat_fd(sample->watcher) : -1, POLLIN, 0}};
    poll(watched, FS_COUNT(watched), (int)fmin(fmax(ceil((deadline - fs_now()) * 1000), 0), 60000));
    if (watched[1].revents)
        fs_top_sample_collect(sample);
    return !(watched[0].revents & ~POLLIN);
}

static void sample_chosen(struct top *top, bool renew)
{
    const struct fs_top_stream *chosen = fs_top_chosen(&top->streams);
    bool wanted = chosen && !top->streams.error && !top->list_only;
    fs_top_sample_choose(&top->sample, top->streams.socket, wanted ? chosen->name : NULL, renew);
}

static void run(struct top *top)
{
    for (;;) {
        sample_chosen(top, true);
        for (double deadline = fs_now() + top->interval; fs_now() < deadline;) {
            draw(top);
            if (!await_news(&top->sample, deadline) || !read_keys(top))
                return;
            sample_chosen(top, false);
        }
        fs_top_streams_refresh(&top->streams);
    }
}

int fs_top_main(int argc, char **argv)
{
    struct top top = {.streams.order = FS_TOP_ALARMS, .interval = 1};
    const struct fs_option options[] = {
        {"interval", "SECONDS", "between refreshes, from 0.05; default: 1", fs_read_amount, &top.interval},
        {0},
    };
    const struct fs_usage usage = {
        .synopsis = "top [OPTION...] [PATTERN]",
        .summary = "Shows live streams, those in trouble first, and the chosen one's latest frame.\n\n"
                   "Keys:\n"
                   "  up, down, k, j, Page Up, Page Down, space, Home, End: choose a stream\n"
                   "  /: search names and alarms   s: sort by the next column   r: reverse\n"
                   "  Tab: only the list   left, right: more regions   c: channel   q: quit",
        .examples = "  framestat top --interval 0.2 'line-*'\n",
        .most_operands = 1,
        .options = options};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    top.streams.socket = arguments.socket;
    top.streams.pattern = arguments.operand_count ? arguments.operands[0] : NULL;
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
    set_escdelay(ESCAPE_MS);
    fs_charts_init();
    run(&top);
    endwin();
    delscreen(screen);
    fs_top_sample_clear(&top.sample);
    fs_top_streams_destroy(&top.streams);
    return FS_EXIT_OK;
}
