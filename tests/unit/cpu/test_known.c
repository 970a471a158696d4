/* Each instruction set on the known cases. */
#include "cpu/engine.h"
#include "tests/unit/cpu/known_cases.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    static const unsigned sets[] = {0, FS_CPU_AVX2, FS_CPU_ANY};
    int failed = 0;
    for (size_t i = 0; i < FS_COUNT(sets) && !(sets[i] & ~fs_cpu_features()); i++) {
        struct fs_error error;
        struct fs_engine *engine = fs_cpu_engine_create(1, sets[i], &error);
        if (!engine)
            errx(EXIT_FAILURE, "%s", error.message);
        printf("with features %#x\n", sets[i]);
        failed += fs_run_known_cases(engine);
        engine->destroy(engine);
    }
    return failed;
}
