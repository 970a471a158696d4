#include "client/command/command.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"send", "measure files or standard input", fs_send_main},
    {"record", "make a shared reference, such as a dark frame or a mask", fs_record_main},
    {"fetch", "save a shared reference as .npy", fs_fetch_main},
    {"forget", "remove shared references, or retire a stream", fs_forget_main},
    {"tune", "change a running stream's settings", fs_tune_main},
    {"learn", "have a stream's health learn its scene afresh", fs_learn_main},
    {"snapshot", "save a stream's picture, with its regions, mask and spots", fs_snapshot_main},
    {"watch", "follow the results of other clients' streams", fs_watch_main},
    {"status", "show the daemon's totals and streams", fs_status_main},
    {"top", "show live streams in the terminal", fs_top_main},
    {"formats", "list the names of pixel formats", fs_formats_main},
    {"bench", "load the daemon, check its answers and time them", fs_bench_main},
};

static void print_help(FILE *out)
{
    fputs(
        "Usage: framestat COMMAND [OPTION...]\n\nTalks to framestatd, which measures frames.\n\nCommands:\n",
        out);
    for (size_t i = 0; i < FS_COUNT(commands); i++)
        fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].summary);
    fputs("\nEach takes --help and --socket PATH (default: $FRAMESTAT_SOCKET, or the service's).\n"
          "\nExamples:\n"
          "  framestat send --stats mean,sharpness *.jpg\n"
          "  framestat watch 'cam*' | jq .mean\n"
          "\nExit status: 0 success; 1 a frame, file or check failed; 2 bad options; 3 no connection.\n",
          out);
}

/* How many arguments a --socket before the command's name takes up. */
static int leading_socket(int argc, char **argv)
{
    if (argc > 3 && strcmp(argv[1], "--socket") == 0)
        return 2;
    return argc > 2 && strncmp(argv[1], "--socket=", strlen("--socket=")) == 0;
}

static int run(int argc, char **argv)
{
    int skipped = leading_socket(argc, argv);
    char *name = argv[1 + skipped];
    memmove(argv + 2, argv + 1, skipped * sizeof *argv);
    argv[1] = name;

    for (size_t i = 0; i < FS_COUNT(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    if (strcmp(name, "--version") == 0)
        puts("framestat " FS_VERSION);
    else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        print_help(stdout);
    else
        fs_die(FS_EXIT_USAGE, "unknown command \"%s\"; see framestat --help", name);
    return FS_EXIT_OK;
}

/* Otherwise a socket or file would take a closed one's number, and be read as input or printed to. An O_PATH
 * descriptor still fails every read and write. */
static void reserve_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) < 0)
            fs_die(FS_EXIT_FAILED, "cannot reserve descriptor %d: %s", fd, strerror(errno));
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    /* The protocol's text is UTF-8 whatever the user's locale, and numbers keep their decimal point. */
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc < 2) {
        print_help(stderr);
        return FS_EXIT_USAGE;
    }
    int code = run(argc, argv);
    fs_flush_output();
    return code;
}
