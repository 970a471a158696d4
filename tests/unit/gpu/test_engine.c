#include "gpu/engine.h"
#include "tests/unit/cpu/engine_check.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

static unsigned batches = 500;

static void agrees_with_the_scalar_reference(void **state)
{
    (void)state;
    struct fs_error error;
    struct fs_engine *engine = fs_gpu_engine_create(0, 3, &error);
    if (!engine) {
        print_message("no GPU to test: %s\n", error.message);
        skip();
        return;
    }
    bool agrees = fs_check_engine(engine, 1, batches);
    engine->destroy(engine);
    assert_true(agrees);
}

/* An argument sets the number of batches, for a run under compute-sanitizer. */
int main(int argc, char **argv)
{
    if (argc > 1)
        batches = strtoul(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_scalar_reference)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
