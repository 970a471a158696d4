/* What a real card would punish, now or some day, ends the process. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define FS_SIM_REQUIRE(condition, ...)                                                                       \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            fprintf(stderr, "simulated GPU: " __VA_ARGS__);                                                  \
            fs_sim_abort();                                                                                  \
        }                                                                                                    \
    } while (0)

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

__attribute__((noreturn)) static inline void fs_sim_abort(void)
{
    fputc('\n', stderr);
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_print_stack_trace();
#endif
    abort();
}
