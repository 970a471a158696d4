#include "client/command/options.h"

#include "client/command/settings.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 40, FIRST_CODE = 256 };

static _Noreturn void show_help(const struct fs_usage *usage, const struct fs_option *options)
{
    printf("Usage: framestat %s\n\n%s\n\nOptions:\n", usage->synopsis, usage->summary);
    for (const struct fs_option *option = options; option->name; option++) {
        char left[64];
        snprintf(left, sizeof left, "--%s %s", option->name, option->argument ? option->argument : "");
        printf("  %-26s%s\n", left, option->help);
    }
    if (usage->settings)
        fs_print_vocabulary();
    printf("\nExamples:\n%s", usage->examples);
    fs_flush_output();
    exit(FS_EXIT_OK);
}

static void read_options(int argc, char **argv, const struct fs_usage *usage, const struct fs_option *options)
{
    struct option table[MOST_OPTIONS] = {0};
    for (int i = 0; options[i].name; i++)
        table[i] = (struct option){options[i].name, options[i].argument != NULL, NULL, FIRST_CODE + i};

    for (int code; (code = getopt_long(argc, argv, ":h", table, NULL)) != -1;) {
        if (code == ':')
            fs_die(FS_EXIT_USAGE, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt && optopt < FIRST_CODE)
            fs_die(FS_EXIT_USAGE, "unknown option -%c; see framestat %s --help", optopt, argv[0]);
        if (code == '?')
            fs_die(FS_EXIT_USAGE, "unknown option %s; see framestat %s --help", argv[optind - 1], argv[0]);
        const struct fs_option *option = code == 'h' ? NULL : &options[code - FIRST_CODE];
        if (!option || !option->read)
            show_help(usage, options);
        if (!option->read(option, optarg))
            fs_die(FS_EXIT_USAGE, "--%s takes %s (%s), not \"%s\"", option->name, option->argument,
                   option->help, optarg);
    }
}

struct fs_arguments fs_parse_options(int argc, char **argv, const struct fs_usage *usage)
{
    struct fs_arguments arguments = {.socket = framestat_default_socket()};
    struct fs_option options[MOST_OPTIONS] = {
        {"socket", "PATH", "default: $FRAMESTAT_SOCKET, or the service's", fs_read_text, &arguments.socket}};
    size_t count = 1;
    for (const struct fs_option *own = usage->options; own && own->name; own++)
        options[count++] = *own;
    for (const struct fs_option *setting = fs_setting_options; usage->settings && setting->name; setting++) {
        options[count] = *setting;
        options[count++].target = usage->settings;
    }
    options[count] = (struct fs_option){.name = "help", .help = "show this text"};

    read_options(argc, argv, usage, options);
    arguments.operands = argv + optind;
    arguments.operand_count = argc - optind;
    if (arguments.operand_count > usage->most_operands)
        fs_die(FS_EXIT_USAGE, "unexpected argument \"%s\"; see framestat %s --help",
               arguments.operands[usage->most_operands], argv[0]);
    return arguments;
}
