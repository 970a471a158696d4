#include "config/engine_keys.h"

#include "protocol/requests/json_value.h"

static bool read_number(const cJSON *object, const char *key, uint32_t least, uint32_t most, unsigned *number,
                        struct fs_error *error)
{
    const cJSON *value = fs_json_member(object, key);
    return !value || fs_json_whole32(value, key, least, most, number, error);
}

bool fs_engine_keys_apply(struct fs_config *config, const cJSON *object, struct fs_error *error)
{
    static const char *const backends[] = {
        [FS_BACKEND_AUTO] = "auto", [FS_BACKEND_CUDA] = "cuda", [FS_BACKEND_CPU] = "cpu"};
    const cJSON *backend = fs_json_member(object, "backend");
    unsigned index = config->backend;
    if (backend && !fs_json_choice(backend, "backend", backends, FS_COUNT(backends), &index, error))
        return false;
    config->backend = index;
    const cJSON *gpu_decode = fs_json_member(object, "gpu_decode");
    return (!gpu_decode || fs_json_boolean(gpu_decode, "gpu_decode", &config->gpu_decode, error)) &&
           read_number(object, "busy_poll_us", 0, 1000000, &config->busy_poll_us, error) &&
           read_number(object, "device", 0, 255, &config->device, error) &&
           read_number(object, "cuda_streams", 1, 16, &config->cuda_streams, error) &&
           read_number(object, "threads", 1, FS_MAX_THREADS, &config->threads, error);
}
