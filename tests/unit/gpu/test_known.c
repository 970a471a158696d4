/* The CUDA engine on the known cases. */
#include "gpu/engine.h"
#include "tests/unit/cpu/known_cases.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* An argument is a pattern for the names of tests to leave out. */
int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_skip_filter(argv[1]);
    struct fs_error error;
    struct fs_engine *engine = fs_gpu_engine_create(0, 1, &error);
    if (!engine) {
        print_message("no GPU to test: %s\n", error.message);
        return 0;
    }
    int failed = fs_run_known_cases(engine);
    engine->destroy(engine);
    return failed;
}
