#include "client/command/progress.h"

#include "client/command/command.h"
#include "client/command/display.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DELAY 0.5
#define INTERVAL 0.1

void fs_progress_init(struct fs_progress *progress, uint64_t total)
{
    double now = fs_now();
    *progress = (struct fs_progress){
        .total = total, .began = now, .next_draw = isatty(STDERR_FILENO) ? now + DELAY : INFINITY};
}

void fs_progress_draw(struct fs_progress *progress)
{
    double now = fs_now();
    if (now < progress->next_draw)
        return;
    static const char full[] = "########################";
    char bar[48] = "", line[160];
    if (progress->total) {
        double part = fmin((double)progress->done / (double)progress->total, 1);
        int width = sizeof full - 1;
        snprintf(bar, sizeof bar, "[%-*.*s] %3.0f%%  ", width, (int)(part * width), full, floor(part * 100));
    }
    snprintf(line, sizeof line, "%s%s  %.0f frames  %s frames/s", bar,
             fs_label_bytes((double)progress->done).text, (double)progress->frames,
             fs_label_number((double)progress->frames / (now - progress->began)).text);

    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : 79, line);
    progress->shown = true;
    progress->next_draw = now + INTERVAL;
}

void fs_progress_hide(struct fs_progress *progress)
{
    if (progress->shown)
        fputs("\r\033[K", stderr);
    progress->shown = false;
}
