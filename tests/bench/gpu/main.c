/* Reads commands, one on each line, so that a run pays for starting CUDA once:
 *   read | copy | upload SECONDS
 *   noise|flat|npp FORMAT WIDTH HEIGHT SETTINGS
 *   jpeg|bslz4 FORMAT WIDTH HEIGHT SETTINGS COUNT FILE...
 *   streams FORMAT WIDTH HEIGHT COUNT SECONDS */
#include "protocol/requests/settings_json.h"
#include "tests/bench/gpu/bench.h"

#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>

_Thread_local struct fs_error bench_error;

void bench_exit(void)
{
    fprintf(stderr, "bench_gpu: %s\n", bench_error.message);
    exit(EXIT_FAILURE);
}

const uint8_t *bench_noise(bool floats)
{
    static uint64_t *memory[2];
    if (memory[floats])
        return (const uint8_t *)memory[floats];
    MUST(cudaMallocHost, (void **)&memory[floats], BENCH_BYTES);
    uint64_t state = 1;
    for (size_t i = 0; i < BENCH_BYTES / sizeof state; i++) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        memory[floats][i] = floats ? (state & 0x007fffff007fffff) | 0x3f0000003f000000 : state;
    }
    return (const uint8_t *)memory[floats];
}

static void run_on_frames(const char *command, char *arguments)
{
    const char *format = strsep(&arguments, " ");
    bench_require(arguments, "bad command");
    uint32_t width = strtoul(arguments, &arguments, 10), height = strtoul(arguments, &arguments, 10);
    struct fs_frame frame;
    struct fs_settings defaults, settings;
    fs_settings_init(&defaults);
    settings = defaults;
    bench_require(fs_frame_init(&frame, format, width, height), "bad format");
    const char *rest = arguments;
    cJSON *json = cJSON_ParseWithOpts(arguments, &rest, false);
    bench_must(!cJSON_IsObject(json) || fs_settings_apply(&settings, &defaults, json, &bench_error));
    cJSON_Delete(json);
    struct fs_plan *plan = fs_plan_create(&frame, &settings, NULL, &bench_error);
    bench_must(plan);

    if (strcmp(command, "streams") == 0) {
        unsigned streams = strtoul(arguments, &arguments, 10);
        bench_streams(plan, streams, strtod(arguments, NULL));
    } else if (strcmp(command, "jpeg") == 0 || strcmp(command, "bslz4") == 0) {
        size_t count = strtoul(rest, &arguments, 10);
        bench_decoder(plan, strcmp(command, "jpeg") == 0 ? FS_JPEG : FS_BSLZ4, count, arguments);
    } else if (strcmp(command, "npp") == 0) {
        bench_npp_median(plan);
    } else {
        bench_kernels(plan, strcmp(command, "flat") == 0);
    }
    free(plan);
}

int main(void)
{
    static char line[1 << 16];
    while (fgets(line, sizeof line, stdin)) {
        char *arguments = line;
        const char *command = strsep(&arguments, " \n");
        if (strcmp(command, "read") == 0)
            bench_device_read();
        else if (strcmp(command, "copy") == 0)
            bench_device_copy();
        else if (strcmp(command, "upload") == 0 && arguments)
            bench_upload(strtod(arguments, NULL));
        else
            run_on_frames(command, arguments);
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
