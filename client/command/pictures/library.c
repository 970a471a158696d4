#include "client/command/pictures/library.h"

#include "client/command/command.h"

#include <dlfcn.h>

void *fs_library_symbol(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_LAZY), *symbol = handle ? dlsym(handle, name) : NULL;
    if (!symbol)
        fs_die(FS_EXIT_FAILED, "reading it needs %s, so install that: %s", library, dlerror());
    return symbol;
}
