/* libtiff and cfitsio bring dozens of libraries with them, so they are loaded only for a file that needs
 * them. */
#pragma once

/* Ends the process if the library isn't installed. */
void *fs_library_symbol(const char *library, const char *name);

#define FS_SPELLED(name) #name

/* One of its functions, with the type that its header declares. */
#define FS_LOADED(library, function)                                                                         \
    ((__typeof__(&(function)))fs_library_symbol(library, FS_SPELLED(function)))
