#include "client/command/output.h"

#include "client/command/command.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_in_place(const char *path, const void *bytes, size_t size)
{
    FILE *out = fopen(path, "we");
    if (!out)
        return false;
    bool written = fwrite(bytes, 1, size, out) == size;
    return fclose(out) == 0 && written;
}

static bool write_and_rename(const char *path, mode_t mode, const void *bytes, size_t size)
{
    char *temporary = fs_print_text("%s.XXXXXX", path);
    int fd = mkstemp(temporary);
    FILE *out = fd < 0 ? NULL : fs_need(fdopen(fd, "w"));
    bool done = out && fwrite(bytes, 1, size, out) == size && fflush(out) == 0 && fchmod(fd, mode) == 0 &&
                fsync(fd) == 0 && rename(temporary, path) == 0;
    int error = errno;
    if (out && !done)
        unlink(temporary);
    if (out)
        fclose(out);
    free(temporary);
    errno = error;
    return done;
}

void fs_replace_file(const char *path, const void *bytes, size_t size)
{
    /* Past `ulimit -f`, the write should fail and its temporary file be removed. */
    signal(SIGXFSZ, SIG_IGN);
    mode_t mask = umask(0);
    umask(mask);
    struct stat old = {.st_mode = S_IFREG | (0666 & ~mask)};
    char *target = stat(path, &old) == 0 ? realpath(path, NULL) : NULL;
    if (!(S_ISREG(old.st_mode) ? write_and_rename(target ? target : path, old.st_mode & 0777, bytes, size)
                               : write_in_place(path, bytes, size)))
        fs_die(FS_EXIT_FAILED, "cannot write %s: %s", path, strerror(errno));
    free(target);
}

bool fs_is_standard_output(const char *path, const char *kind)
{
    bool standard = strcmp(path, "-") == 0;
    if (standard && isatty(STDOUT_FILENO))
        fs_die(FS_EXIT_USAGE, "a %s is not for a terminal; name a file, or pipe it on", kind);
    return standard;
}
