#include "tests/simulated_gpu/fibre.h"

#include "tests/simulated_gpu/fault.h"

#include <sys/mman.h>

#define STACK_BYTES ((size_t)256 << 10)
#define GUARD_BYTES ((size_t)16 << 10)
#define SAVED_REGISTERS 6

#ifndef __SANITIZE_ADDRESS__
#define __sanitizer_start_switch_fiber(save, bottom, size) ((void)(save), (void)(bottom), (void)(size))
#define __sanitizer_finish_switch_fiber(saved, bottom, size) ((void)(saved), (void)(bottom), (void)(size))
#endif

/* swapcontext() makes a system call each time. */
void fs_sim_switch_stack(void **from, void *to);
__asm__(".pushsection .text\n"
        "fs_sim_switch_stack:\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov %rsp, (%rdi)\n"
        "  mov %rsi, %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  ret\n"
        ".popsection");

/* Of the thread that resumed the running fibre. */
static void *home_pointer;
static const void *home_stack;
static size_t home_bytes;

static void (*starting_body)(void);
static struct fs_sim_fibre *starting;

static void start(void)
{
    void (*body)(void) = starting_body;
    __sanitizer_finish_switch_fiber(NULL, &home_stack, &home_bytes);
    fs_sim_fibre_suspend(starting);
    body();
}

void fs_sim_fibre_init(struct fs_sim_fibre *fibre, void (*body)(void))
{
    static size_t count;
    char *memory = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FS_SIM_REQUIRE(memory != MAP_FAILED &&
                       mprotect(memory + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE) == 0,
                   "no memory for a thread's stack");
    fibre->stack = memory + GUARD_BYTES;
    /* Staggered, so that the stacks don't share the same few cache sets. */
    void **top = (void **)(memory + GUARD_BYTES + STACK_BYTES - count++ % 64 * 320);
    top[-2] = start; /* what the first switch returns to, aligned as after a call */
    fibre->stack_pointer = top - 2 - SAVED_REGISTERS;
    starting = fibre;
    starting_body = body;
    fs_sim_fibre_resume(fibre);
}

void fs_sim_fibre_resume(struct fs_sim_fibre *fibre)
{
    void *fake_stack = NULL;
    __sanitizer_start_switch_fiber(&fake_stack, fibre->stack, STACK_BYTES);
    fs_sim_switch_stack(&home_pointer, fibre->stack_pointer);
    __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
}

void fs_sim_fibre_suspend(struct fs_sim_fibre *fibre)
{
    void *fake_stack = NULL;
    __sanitizer_start_switch_fiber(&fake_stack, home_stack, home_bytes);
    fs_sim_switch_stack(&fibre->stack_pointer, home_pointer);
    __sanitizer_finish_switch_fiber(fake_stack, &home_stack, &home_bytes);
}
