/* Preloaded into the daemon, this makes calls of the C library fail, each with an error that it can really
 * return. failing_calls.py controls it through the file that FRAMESTAT_FAILING_CALLS names.
 *
 * Calls are told apart by their stack and by how often that stack has come up in the run. That names the same
 * call in each run however the threads interleave, which one count of all calls would not. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { STACKS = 8192, DEPTH = 16, MOST_REPEATS = 100, PAGE = 4096, GETATTR_BYTES = 2048 };
enum mode { OFF, ONCE, FROM_THEN_ON, KILL /* the process, in place of a call on a file */ };

static struct control {
    atomic_long blocks, mapped_pages; /* in use */
    atomic_int mode;
    char failed[20], stack[2048]; /* the call that failed first in this run */
    uint32_t hashes[STACKS];
    uint8_t calls[STACKS], tried[STACKS]; /* in this run; failed in any run */
} unshared, *control = &unshared;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void open_control(void)
{
    backtrace((void *[1]){0}, 1); /* the first one loads a library */
    const char *path = getenv("FRAMESTAT_FAILING_CALLS");
    int fd = path ? open(path, O_RDWR) : -1;
    struct control *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED)
        abort();
    close(fd);
    control = shared;
}

/* Frees glibc's own caches, as valgrind does, so that the same blocks are left after every run. */
__attribute__((destructor)) static void free_caches(void)
{
    void (*free_resources)(void) = dlsym(RTLD_NEXT, "__libc_freeres");
    free_resources();
}

static bool is_untried(void *const *stack, int depth)
{
    uint32_t hash = 1;
    for (int i = 0; i < depth; i++) /* only the place in a page is the same in every process */
        hash = (hash ^ (uintptr_t)stack[i] % PAGE) * 2654435761U | 1;
    size_t slot = (hash >> 8) % STACKS;
    while (control->hashes[slot] && control->hashes[slot] != hash)
        slot = (slot + 1) % STACKS;
    control->hashes[slot] = hash;
    if (control->calls[slot] == MOST_REPEATS || ++control->calls[slot] <= control->tried[slot])
        return false;
    control->tried[slot]++;
    return true;
}

/* A line of "FILE OFFSET" for each caller outside this library. */
static void describe(void *const *stack, int depth)
{
    Dl_info own, caller;
    size_t used = 0;
    dladdr(&lock, &own);
    for (int i = 0; i < depth && used < sizeof control->stack; i++)
        if (dladdr(stack[i], &caller) && caller.dli_fbase != own.dli_fbase)
            used += snprintf(control->stack + used, sizeof control->stack - used, "%s %#tx\n",
                             caller.dli_fname, (char *)stack[i] - 1 - (char *)caller.dli_fbase);
}

/* AddressSanitizer calls pthread_getattr_np() as each thread starts, and dies if that can't allocate. */
static bool is_sanitizers(void *const *stack, int depth)
{
    for (int i = 0; i < depth; i++)
        if ((uintptr_t)stack[i] - (uintptr_t)pthread_getattr_np < GETATTR_BYTES)
            return true;
    return false;
}

static bool strikes(const char *call, int error)
{
    void *stack[DEPTH];
    int depth = backtrace(stack, DEPTH);
    if (is_sanitizers(stack, depth))
        return false;
    pthread_mutex_lock(&lock);
    bool failing = control->mode == FROM_THEN_ON && error != EINTR && strcmp(control->failed, call) == 0;
    if (control->mode != OFF && !control->failed[0] && is_untried(stack, depth)) {
        describe(stack, depth);
        snprintf(control->failed, sizeof control->failed, "%s", call);
        failing = true;
    }
    pthread_mutex_unlock(&lock);
    if (failing)
        errno = error;
    return failing;
}

static bool fails(const char *call, int error)
{
    return control->mode != OFF && control->mode != KILL && strikes(call, error);
}

static bool fails_on_file(const char *call, int error)
{
    if (control->mode == KILL && strikes(call, error))
        raise(SIGKILL);
    return fails(call, error);
}

#define REAL(name)                                                                                           \
    ({                                                                                                       \
        static __typeof__(name) *real;                                                                       \
        real ? real : (real = dlsym(RTLD_NEXT, #name));                                                      \
    })

static void *counted(void *block)
{
    control->blocks += block != NULL;
    return block;
}

/* The C library's headers give the parameters reserved names. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

void *malloc(size_t size)
{
    return fails("malloc", ENOMEM) ? NULL : counted(REAL(malloc)(size));
}

void *calloc(size_t count, size_t size)
{
    return fails("malloc", ENOMEM) ? NULL : counted(REAL(calloc)(count, size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return fails("malloc", ENOMEM) ? NULL : counted(REAL(aligned_alloc)(alignment, size));
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = fails("malloc", ENOMEM) ? ENOMEM : REAL(posix_memalign)(block, alignment, size);
    control->blocks += !error;
    return error;
}

void *realloc(void *block, size_t size)
{
    if (size && fails("malloc", ENOMEM))
        return NULL;
    control->blocks -= block && !size;
    return block ? REAL(realloc)(block, size) : counted(REAL(realloc)(block, size));
}

void free(void *block)
{
    /* While the process starts, dlsym may free its last error message. That one block is lost. */
    static void (*real)(void *);
    static volatile bool looked_up;
    if (!looked_up) {
        looked_up = true;
        real = dlsym(RTLD_NEXT, "free");
    }
    control->blocks -= block != NULL;
    if (real)
        real(block);
}

/* Where several calls have failed, the caller that gives up says more than the first. */
void abort(void)
{
    void *stack[DEPTH];
    describe(stack, backtrace(stack, DEPTH));
    REAL(abort)();
    __builtin_unreachable();
}

static long pages(size_t bytes)
{
    return (long)((bytes + PAGE - 1) / PAGE);
}

void *mmap64(void *address, size_t bytes, int protection, int flags, int fd, off64_t offset)
{
    if (fails("mmap", ENOMEM))
        return MAP_FAILED;
    void *mapped = REAL(mmap64)(address, bytes, protection, flags, fd, offset);
    control->mapped_pages += mapped == MAP_FAILED || flags & MAP_FIXED ? 0 : pages(bytes);
    return mapped;
}

int munmap(void *address, size_t bytes)
{
    control->mapped_pages -= pages(bytes);
    return REAL(munmap)(address, bytes);
}

/* Defines a call that fails with `error`, if `can_fail` holds. NOLINTBEGIN(bugprone-macro-parentheses) */
#define FAILING(type, name, parameters, arguments, error, can_fail)                                          \
    type name parameters                                                                                     \
    {                                                                                                        \
        return (can_fail) && fails(#name, error) ? (type)-1 : REAL(name) arguments;                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

FAILING(int, accept4, (int fd, __SOCKADDR_ARG from, socklen_t *size, int flags), (fd, from, size, flags),
        EMFILE, true)
FAILING(ssize_t, recv, (int fd, void *data, size_t size, int flags), (fd, data, size, flags), ENOMEM, true)
FAILING(ssize_t, send, (int fd, const void *data, size_t size, int flags), (fd, data, size, flags), ENOBUFS,
        true)
FAILING(int, epoll_ctl, (int fd, int op, int other, struct epoll_event *event), (fd, op, other, event),
        ENOSPC, op == EPOLL_CTL_ADD)
FAILING(int, epoll_wait, (int fd, struct epoll_event *events, int most, int timeout),
        (fd, events, most, timeout), EINTR, timeout != 0)
FAILING(int, fstat64, (int fd, struct stat64 *status), (fd, status), ENOMEM, true)
FAILING(int, fstatfs64, (int fd, struct statfs64 *status), (fd, status), ENOMEM, true)
FAILING(int, madvise, (void *address, size_t bytes, int advice), (address, bytes, advice), EAGAIN,
        advice != MADV_DONTNEED)
FAILING(int, chmod, (const char *path, mode_t mode), (path, mode), ENOMEM, true)

/* A file takes a page at a time, so that a write has a middle. */
ssize_t write(int fd, const void *data, size_t size)
{
    struct stat64 status;
    if (fd == STDERR_FILENO)
        return fails("write", ENOSPC) ? -1 : REAL(write)(fd, data, size);
    if (REAL(fstat64)(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return REAL(write)(fd, data, size);
    return fails_on_file("write", ENOSPC) ? -1 : REAL(write)(fd, data, size < PAGE ? size : PAGE);
}

int openat64(int folder, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fails_on_file("openat64", EMFILE) ? -1 : REAL(openat64)(folder, path, flags, mode);
}

int fsync(int fd)
{
    return fails_on_file("fsync", EIO) ? -1 : REAL(fsync)(fd);
}

int renameat(int folder, const char *path, int new_folder, const char *new_path)
{
    return fails_on_file("renameat", ENOSPC) ? -1 : REAL(renameat)(folder, path, new_folder, new_path);
}

int unlinkat(int folder, const char *path, int flags)
{
    return fails_on_file("unlinkat", EIO) ? -1 : REAL(unlinkat)(folder, path, flags);
}

ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    if (fails("recvmsg", ENOMEM))
        return -1;
    /* The kernel then drops any descriptors and sets MSG_CTRUNC, as when the process has too many. */
    if (fails("SCM_RIGHTS", 0))
        message->msg_controllen = 0;
    return REAL(recvmsg)(fd, message, flags);
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    if (fails("sendmsg", ENOBUFS))
        return -1;
    if (message->msg_iovlen && message->msg_iov->iov_len > 1 && fails("short sendmsg", 0))
        return REAL(send)(fd, message->msg_iov->iov_base, message->msg_iov->iov_len / 2, flags);
    return REAL(sendmsg)(fd, message, flags);
}

FILE *fopen64(const char *path, const char *mode)
{
    return fails("fopen", EMFILE) ? NULL : REAL(fopen64)(path, mode);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    return fails("pthread_create", EAGAIN) ? EAGAIN : REAL(pthread_create)(thread, attributes, run, argument);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
