/* The list of accepted names with which a refusal ends. */
#pragma once

#include <stdio.h>
#include <string.h>

struct fs_name_list {
    char text[512];
};

static inline void fs_name_list_add(struct fs_name_list *list, const char *name)
{
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", name);
}
