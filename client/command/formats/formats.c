/* framestat formats: the names of pixel formats, and what each means. */
#include "client/command/command.h"
#include "client/command/options/options.h"
#include "protocol/requests/format_refusal.h"
#include "stats/format_names.h"

#include <limits.h>
#include <stdio.h>

#define COLUMNS "%-31s%-11s%s"

static void print_mosaic(const char *bayer)
{
    if (*bayer)
        printf(", bayer %s", bayer);
}

static void print_family(const struct fs_family *family)
{
    for (const struct fs_alias *alias = family->aliases; alias->name; alias++) {
        if (alias->foreign)
            continue;
        printf(COLUMNS, alias->name, family->tool, alias->layout);
        print_mosaic(alias->bayer);
        puts(fs_format_meaning(alias->name).layout ? "" : " (refused: it has another meaning)");
    }
}

static void print_table(void)
{
    printf(COLUMNS "\n", "NAME", "FROM", "MEANS");
    for (size_t i = 0; fs_format_name(i); i++)
        printf(COLUMNS "\n", fs_format_name(i), "framestat", fs_format_name(i));
    for (const struct fs_family *const *family = fs_families; *family; family++)
        print_family(*family);
}

static bool explain(const char *name)
{
    struct fs_alias meaning = fs_format_meaning(name);
    if (!meaning.layout) {
        struct fs_error error;
        fs_format_refuse(name, &error);
        fs_say("%s", error.message);
        return false;
    }
    fputs(meaning.layout, stdout);
    print_mosaic(meaning.bayer);
    putchar('\n');
    return true;
}

int fs_formats_main(int argc, char **argv)
{
    const struct fs_usage usage = {
        .synopsis = "formats [NAME...]",
        .summary = "Lists the names of pixel formats, with the tool that each is from and its main name.\n"
                   "Given names, it prints each one's main name, or why it is refused. It needs no daemon.",
        .examples = "  framestat formats | grep libcamera\n"
                    "  framestat formats pRAA RGB888 rgb8\n",
        .most_operands = INT_MAX,
        .options = (const struct fs_option[]){{0}}};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    if (!arguments.operand_count)
        print_table();
    bool known = true;
    for (int i = 0; i < arguments.operand_count; i++)
        known &= explain(arguments.operands[i]);
    return known ? FS_EXIT_OK : FS_EXIT_FAILED;
}
