#pragma once

#include <string.h>

/* Searches structs that start with their names, in the names' order. Unlike bsearch(), it also tells where a
 * missing name belongs. */
static inline void *fs_sorted_find(void *const *sorted, size_t count, const char *name, size_t *index)
{
    size_t low = 0, high = count;
    while (low < high) {
        *index = low + (high - low) / 2;
        int order = strcmp(name, sorted[*index]);
        if (order == 0)
            return sorted[*index];
        if (order < 0)
            high = *index;
        else
            low = *index + 1;
    }
    *index = low;
    return NULL;
}
