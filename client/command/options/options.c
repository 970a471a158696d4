#include "client/command/options/options.h"

#include "client/command/options/checks.h"
#include "client/command/options/settings.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 64, FIRST_CODE = 256 };

static int argument_kind(const struct fs_option *option)
{
    return !option->argument ? no_argument : *option->argument == '[' ? optional_argument : required_argument;
}

static _Noreturn void show_help(const struct fs_usage *usage, const struct fs_option *options)
{
    printf("Usage: framestat %s\n\n%s\n\nOptions:\n", usage->synopsis, usage->summary);
    for (const struct fs_option *option = options; option->name; option++) {
        char left[64];
        snprintf(left, sizeof left, "--%s%s%s", option->name,
                 argument_kind(option) == required_argument ? " " : "",
                 option->argument ? option->argument : "");
        printf("  %-29s%s\n", left, option->help);
    }
    if (usage->settings)
        fs_print_sample_help(!usage->takes_no_files);
    if (usage->settings && !usage->measures_nothing) {
        fs_print_statistics();
        fs_print_check_help();
    }
    printf("\nExamples:\n%s", usage->examples);
    fs_flush_output();
    exit(FS_EXIT_OK);
}

static bool is_from_first_release(const char *name)
{
    static const char names[] =
        " bayer bins block channels connections count daemon depth duration file filter format frames help"
        " interval json motion-threshold output percentiles pid prometheus range rate reconnect region"
        " settings size socket stats stream stride threshold transport warmup working-set ";
    char word[64];
    snprintf(word, sizeof word, " %s ", name);
    return strstr(names, word);
}

/* An ambiguous abbreviation is tried again among the options of 1.0.0, so newer ones break no script. */
static int next_option(int argc, char **argv, const char *letters, const struct option *table)
{
    int code = getopt_long(argc, argv, letters, table, NULL);
    if (code != '?' || optopt)
        return code;
    struct option older[MOST_OPTIONS] = {0};
    for (size_t count = 0; table->name; table++)
        if (is_from_first_release(table->name))
            older[count++] = *table;
    optind--;
    return getopt_long(argc, argv, letters, older, NULL);
}

static void read_options(int argc, char **argv, const struct fs_usage *usage, const struct fs_option *options)
{
    struct option table[MOST_OPTIONS] = {0};
    const struct fs_option *output = NULL; /* also -o */
    for (int i = 0; options[i].name; i++) {
        table[i] = (struct option){options[i].name, argument_kind(&options[i]), NULL, FIRST_CODE + i};
        output = strcmp(options[i].name, "output") == 0 ? &options[i] : output;
    }

    for (int code; (code = next_option(argc, argv, output ? ":ho:" : ":h", table)) != -1;) {
        if (code == ':' && optopt >= FIRST_CODE)
            fs_die(FS_EXIT_USAGE, "--%s needs a value", options[optopt - FIRST_CODE].name);
        if (code == ':')
            fs_die(FS_EXIT_USAGE, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt && optopt < FIRST_CODE)
            fs_die(FS_EXIT_USAGE, "unknown option -%c; see framestat %s --help", optopt, argv[0]);
        if (code == '?')
            fs_die(FS_EXIT_USAGE, "unknown or ambiguous option %s; see framestat %s --help", argv[optind - 1],
                   argv[0]);
        const struct fs_option *option = code == 'h'   ? NULL
                                         : code == 'o' ? output
                                                       : &options[code - FIRST_CODE];
        if (!option || !option->read)
            show_help(usage, options);
        if (!option->read(option, optarg))
            fs_die(FS_EXIT_USAGE, "--%s takes %s (%s), not \"%s\"", option->name, option->argument,
                   option->help, optarg);
    }
}

/* `target`, unless NULL, replaces the options' own. */
static size_t append(struct fs_option *options, size_t count, const struct fs_option *more, void *target)
{
    for (; more && more->name; more++, count++) {
        options[count] = *more;
        options[count].target = target ? target : more->target;
    }
    return count;
}

struct fs_arguments fs_parse_options(int argc, char **argv, const struct fs_usage *usage)
{
    struct fs_arguments arguments = {.socket = framestat_default_socket()};
    struct fs_option options[MOST_OPTIONS] = {
        {"socket", "PATH", "default: $FRAMESTAT_SOCKET, or the service's", fs_read_text, &arguments.socket}};
    size_t count = 1;
    count = append(options, count, usage->options, NULL);
    if (usage->settings && !usage->measures_nothing)
        count = append(options, count, fs_statistic_options, usage->settings);
    if (usage->settings)
        count = append(options, count, fs_sample_options, usage->settings);
    options[count] = (struct fs_option){.name = "help", .help = "show this text"};

    read_options(argc, argv, usage, options);
    arguments.operands = argv + optind;
    arguments.operand_count = argc - optind;
    if (arguments.operand_count > usage->most_operands)
        fs_die(FS_EXIT_USAGE, "unexpected argument \"%s\"; see framestat %s --help",
               arguments.operands[usage->most_operands], argv[0]);
    return arguments;
}
