#include "daemon/backend.h"

#include "cpu/engine.h"
#include "daemon/base/log.h"
#include "gpu/engine.h"

#include <stdlib.h>

bool fs_backend_try(struct fs_engine *engine, struct fs_error *error)
{
    static const uint8_t pixels[] = {0, 16, 128, 255, 1, 2, 3, 200};
    struct fs_settings settings;
    struct fs_frame frame;
    fs_settings_init(&settings);
    fs_frame_init(&frame, "gray8", 4, 2);
    struct fs_plan *plan = fs_plan_create(&frame, &settings, NULL, error);
    if (!plan)
        return false;

    _Alignas(16) uint8_t totals[2 * sizeof(struct fs_totals)];
    const struct fs_work work = {.plan = plan, .pixels = pixels, .totals = totals};
    bool works = true;
    for (unsigned lane = 0; works && lane < engine->lanes; lane++) {
        memset(totals, 0, sizeof totals);
        works = engine->run(engine, lane, &work, 1, error) == FS_MEASURED;
        if (works && ((const struct fs_totals *)totals)->above[0] != 3)
            works = fs_fail(error, FS_INTERNAL, "it measured a trial frame wrongly");
    }
    free(plan);
    return works;
}

struct fs_engine *fs_backend_open(const struct fs_config *config, struct fs_error *error)
{
    if (config->backend != FS_BACKEND_CPU) {
        struct fs_engine *engine = fs_gpu_engine_create(config->device, config->cuda_streams, error);
        if (config->backend == FS_BACKEND_CUDA || (engine && fs_backend_try(engine, error)))
            return engine;
        if (engine)
            engine->destroy(engine);
        fs_log(LOG_NOTICE, "not using a GPU: %s", error->message);
    }
    return fs_cpu_engine_create(config->threads, FS_CPU_ANY, error);
}
