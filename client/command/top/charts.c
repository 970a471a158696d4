#include "client/command/top/charts.h"

#include "client/command/command.h"
#include "client/command/display.h"

#include <curses.h>
#include <math.h>
#include <stdlib.h>

/* Black through purple and red to white. There is a colour pair for any two, so a cell shows two pixels. */
static const short heat[] = {16, 17, 53, 54, 90, 126, 125, 161, 197, 202, 208, 214, 220, 228, 231};
enum { HEAT_LEVELS = FS_COUNT(heat), EIGHTHS = 8 };

struct grid {
    double *values;
    int columns, rows;
    double low, high;
};

static bool has_heat_colours(void)
{
    return COLORS >= 256 && COLOR_PAIRS >= FS_INKS + HEAT_LEVELS * HEAT_LEVELS;
}

void fs_charts_init(void)
{
    start_color();
    use_default_colors();
    init_pair(FS_INK_HEADING, COLOR_CYAN, -1);
    init_pair(FS_INK_WARNING, COLOR_RED, -1);
    init_pair(FS_INK_NOTICE, COLOR_YELLOW, -1);
    init_pair(FS_INK_BARS, COLOR_GREEN, -1);
    for (int i = 0; has_heat_colours() && i < HEAT_LEVELS * HEAT_LEVELS; i++)
        init_pair((short)(FS_INKS + i), heat[i / HEAT_LEVELS], heat[i % HEAT_LEVELS]);
}

void fs_draw_text(int row, int column, int width, const char *text)
{
    char shown[1024];
    if (width < 1)
        return;
    /* The mark keeps a cut number from being read as a whole one. */
    bool cut = fs_text_width(text, width + 2) > width;
    fs_printable(shown, sizeof shown, text, width - cut);
    mvprintw(row, column, "%s%s", shown, cut ? "…" : "");
}

int fs_text_width(const char *text, int most)
{
    char shown[1024];
    return (int)fs_printable(shown, sizeof shown, text, most);
}

static void find_range(struct grid *grid)
{
    grid->low = grid->high = NAN;
    for (int i = 0; i < grid->columns * grid->rows; i++) {
        grid->low = fmin(grid->low, grid->values[i]);
        grid->high = fmax(grid->high, grid->values[i]);
    }
}

/* From a list of rows, or a list of numbers, which makes one column. */
static struct grid read_grid(const cJSON *list)
{
    struct grid grid = {.rows = cJSON_GetArraySize(list)};
    grid.columns = grid.rows && cJSON_IsArray(list->child) ? cJSON_GetArraySize(list->child) : 1;
    grid.rows = grid.columns ? grid.rows : 0;
    grid.values = fs_need(calloc((size_t)grid.columns * grid.rows + 1, sizeof *grid.values));
    const cJSON *row = grid.rows ? list->child : NULL;
    for (double *out = grid.values; row; row = row->next) {
        const cJSON *cell = cJSON_IsArray(row) ? row->child : row;
        for (int x = 0; cell && x < grid.columns; x++, cell = cell->next)
            *out++ = cJSON_GetNumberValue(cell);
    }
    find_range(&grid);
    return grid;
}

/* The mean of the values under one pixel of a picture of the grid. */
static double resample(const struct grid *grid, int x, int y, int width, int height)
{
    long left = (long)x * grid->columns / width, right = (long)(x + 1) * grid->columns / width;
    long top = (long)y * grid->rows / height, bottom = (long)(y + 1) * grid->rows / height;
    double sum = 0, count = 0;
    for (long row = top; row < FS_MAX(bottom, top + 1); row++) {
        for (long column = left; column < FS_MAX(right, left + 1); column++) {
            sum += grid->values[row * grid->columns + column];
            count++;
        }
    }
    return sum / count;
}

/* From 0 to steps - 1. A flat grid is in the middle. */
static int level(const struct grid *grid, double value, int steps)
{
    double part = grid->high > grid->low ? (value - grid->low) / (grid->high - grid->low) : 0.5;
    return (int)fmin(fmax(part * steps, 0), steps - 1);
}

/* Draws the title, and returns the area below it. */
static struct fs_area open_chart(struct fs_area area, const char *title, const struct grid *grid)
{
    char text[128];
    if (grid->rows)
        snprintf(text, sizeof text, "%s  %s to %s", title, fs_label_number(grid->low).text,
                 fs_label_number(grid->high).text);
    else
        snprintf(text, sizeof text, "%s: not in its stats", title);
    attrset(COLOR_PAIR(FS_INK_HEADING));
    fs_draw_text(area.top, area.left, area.width, text);
    attrset(COLOR_PAIR(FS_INK_BARS));
    return (struct fs_area){area.top + 1, area.left, grid->rows ? area.height - 1 : 0, area.width};
}

static void draw_heat_map(struct fs_area area, const struct grid *grid)
{
    static const char *const shades[] = {" ", "░", "▒", "▓", "█"};
    area = open_chart(area, "Block sums", grid);
    for (int y = 0; y < area.height; y++) {
        for (int x = 0; x < area.width; x++) {
            double upper = resample(grid, x, 2 * y, area.width, 2 * area.height);
            double lower = resample(grid, x, 2 * y + 1, area.width, 2 * area.height);
            int pair =
                FS_INKS + level(grid, upper, HEAT_LEVELS) * HEAT_LEVELS + level(grid, lower, HEAT_LEVELS);
            attrset(has_heat_colours() ? COLOR_PAIR(pair) : A_NORMAL);
            mvaddstr(area.top + y, area.left + x,
                     has_heat_colours() ? "▀" : shades[level(grid, (upper + lower) / 2, FS_COUNT(shades))]);
        }
    }
}

static void draw_profile(struct fs_area area, const struct grid *grid)
{
    static const char *const bars[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    area = open_chart(area, "Row means", grid);
    for (int y = 0; y < area.height; y++) {
        int length = 1 + level(grid, resample(grid, 0, y, 1, area.height), area.width * EIGHTHS);
        for (int x = 0; length > 0; x++, length -= EIGHTHS)
            mvaddstr(area.top + y, area.left + x, bars[FS_MIN(length, EIGHTHS)]);
    }
}

static void draw_bins(struct fs_area area, const struct grid *bins)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double tallest = 0;
    for (int x = 0; area.height && x < area.width; x++)
        tallest = fmax(tallest, resample(bins, 0, x, 1, area.width));
    for (int x = 0; tallest > 0 && x < area.width; x++) {
        int length = (int)ceil(resample(bins, 0, x, 1, area.width) / tallest * area.height * EIGHTHS);
        for (int y = area.height - 1; length > 0; y--, length -= EIGHTHS)
            mvaddstr(area.top + y, area.left + x, bars[FS_MIN(length, EIGHTHS)]);
    }
}

/* A stream that asks for no histogram gets one of its block sums. */
static void draw_histogram(struct fs_area area, const cJSON *histogram, const struct grid *blocks)
{
    struct grid bins = read_grid(histogram);
    if (bins.rows) {
        area = open_chart(area, "Histogram, bins", &(struct grid){.rows = 1, .high = bins.rows - 1});
    } else {
        area = open_chart(area, blocks->rows ? "Histogram of block sums" : "Histogram", blocks);
        free(bins.values);
        bins = (struct grid){
            .values = fs_need(calloc(area.width, sizeof(double))), .columns = 1, .rows = area.width};
        for (int i = 0; i < blocks->columns * blocks->rows; i++)
            bins.values[level(blocks, blocks->values[i], bins.rows)]++;
    }
    draw_bins(area, &bins);
    free(bins.values);
}

bool fs_has_charts(const cJSON *plane)
{
    return fs_member(plane, "block_sums") || fs_member(plane, "row_means") || fs_member(plane, "histogram");
}

void fs_draw_charts(struct fs_area area, const cJSON *plane)
{
    if (area.height < 3 || area.width < 24)
        return;
    struct grid blocks = read_grid(fs_member(plane, "block_sums"));
    struct grid means = read_grid(fs_member(plane, "row_means"));

    /* The map keeps its shape where it can, and the profile lines up with its rows. */
    double shape = blocks.rows ? (double)blocks.columns / blocks.rows : 1;
    int map_width = (int)fmin(fmax(2 * (area.height - 1) * shape, 28), area.width * 0.4);
    int rest = area.width - map_width - 4, profile_width = rest * 9 / 20;
    draw_heat_map((struct fs_area){area.top, area.left, area.height, map_width}, &blocks);
    area.left += map_width + 2;
    draw_profile((struct fs_area){area.top, area.left, area.height, profile_width}, &means);
    area.left += profile_width + 2;
    draw_histogram((struct fs_area){area.top, area.left, area.height, rest - profile_width},
                   fs_member(plane, "histogram"), &blocks);
    attrset(A_NORMAL);
    free(blocks.values);
    free(means.values);
}
