/* Times the CPU engine alone, or one core's plain read, on the frames that a file holds back to back.
 *
 * Each line of standard input asks for one short round, so that compare.py can run the peers between them:
 *
 *     OFFSET read
 *     OFFSET FORMAT WIDTHxHEIGHT SETTINGS_JSON
 *
 * The answer is a line with the bytes a second, and the offset where the round ended. Another kind of line
 * makes a reference of a file of bare floats, for later settings to name, and has no answer:
 *
 *     reference NAME WIDTHxHEIGHT FILE */
#include "cpu/engine.h"
#include "protocol/requests/settings_json.h"
#include "stats/clock.h"
#include "stats/figure.h"

#include <cJSON.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define ROUND_SECONDS 0.005
#define LINE 64
#define READ_BYTES FS_MIB

struct pool {
    const uint8_t *memory;
    size_t bytes, offset;
};

static struct named_reference {
    char name[FS_MAX_REFERENCE_NAME + 1];
    struct fs_reference reference;
} references[FS_MAX_PLAN_REFERENCES];
static size_t reference_count;

static const struct fs_reference *find_reference(void *context, const char *name)
{
    (void)context;
    for (size_t i = 0; i < reference_count; i++)
        if (strcmp(references[i].name, name) == 0)
            return &references[i].reference;
    return NULL;
}

static bool load_reference(struct fs_engine *engine, const char *line)
{
    struct named_reference named = {0};
    char path[1024];
    unsigned width, height;
    if (sscanf(line, "reference %64s %ux%u %1023[^\n]", named.name, &width, &height, path) != 4)
        return false;
    if (reference_count == FS_COUNT(references) || !width || !height || FS_MAX(width, height) > FS_MAX_SIDE)
        errx(EXIT_FAILURE, "too many references, or one of an impossible size");
    size_t count = (size_t)width * height;
    float *values = calloc(1, count * sizeof(float) + FS_REFERENCE_SLACK);
    FILE *file = fopen(path, "rb");
    if (!values || !file || fread(values, sizeof(float), count, file) != count)
        errx(EXIT_FAILURE, "can't read %zu floats from %s", count, path);
    fclose(file);
    named.reference = (struct fs_reference){.width = width, .height = height, .values = values};
    fs_reference_summarize(&named.reference);
    struct fs_error error;
    if (engine->hold(engine, &named.reference, &error) != FS_MEASURED)
        errx(EXIT_FAILURE, "%s", error.message);
    references[reference_count++] = named;
    return true;
}

static double now(void)
{
    return (double)fs_now() / FS_SECOND;
}

static const uint8_t *take(struct pool *pool, size_t bytes)
{
    if (bytes > pool->bytes)
        errx(EXIT_FAILURE, "the file is smaller than a frame");
    size_t start = fs_round_up(pool->offset, LINE);
    start = start + bytes > pool->bytes ? 0 : start;
    pool->offset = start + bytes;
    return pool->memory + start;
}

typedef uint64_t cache_line __attribute__((vector_size(LINE)));

#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
static uint64_t
read_lines(const cache_line *lines, size_t count, bool prefetch)
{
    cache_line all = {0};
    for (size_t i = 0; i < count; i++) {
        if (prefetch)
            __builtin_prefetch(lines + i + 64, 0, 2);
        all ^= lines[i];
    }
    uint64_t folded = 0;
    for (size_t i = 0; i < LINE / sizeof folded; i++)
        folded ^= all[i];
    return folded;
}

static volatile uint64_t sink; /* keeps the compiler from dropping the reads */

static double time_read(struct pool *pool, bool prefetch)
{
    double start = now(), seconds, bytes = 0;
    do {
        sink ^= read_lines((const cache_line *)take(pool, READ_BYTES), READ_BYTES / LINE, prefetch);
        bytes += READ_BYTES;
    } while ((seconds = now() - start) < ROUND_SECONDS);
    return bytes / seconds;
}

/* The peers end with finished figures, so the engine does too. */
static void derive(const struct fs_plan *plan, const uint8_t *totals, const uint8_t *totals_before)
{
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++) {
        struct fs_figure figure;
        if (fs_settings_ask_for(plan->settings, id) && fs_statistics[id].derive)
            fs_figure_derive(&figure, id, &(struct fs_measured){.plan = plan, .totals = totals},
                             &(struct fs_measured){.plan = plan, .totals = totals_before});
    }
}

static double time_plan(struct fs_engine *engine, struct pool *pool, const struct fs_plan *plan)
{
    uint8_t *outputs = malloc(2 * plan->totals_bytes + plan->image_bytes);
    if (!outputs)
        err(EXIT_FAILURE, "malloc");
    uint8_t *totals[2] = {outputs, memset(outputs + plan->totals_bytes, 0, plan->totals_bytes)};
    size_t frame_bytes = fs_frame_bytes(&plan->frame), frames = 0;
    double start = 0, seconds = 0;
    for (; seconds < ROUND_SECONDS; frames++) {
        struct fs_work work = {.plan = plan,
                               .pixels = take(pool, frame_bytes),
                               .totals = totals[frames % 2],
                               .image = outputs + 2 * plan->totals_bytes};
        struct fs_error error;
        if (engine->run(engine, 0, &work, 1, &error) != FS_MEASURED)
            errx(EXIT_FAILURE, "%s", error.message);
        derive(plan, work.totals, totals[(frames + 1) % 2]);
        start = frames ? start : now(); /* the first frame warms the outputs up */
        seconds = now() - start;
    }
    free(outputs);
    return (double)(frames - 1) * frame_bytes / seconds;
}

static double time_request(struct fs_engine *engine, struct pool *pool, const char *line)
{
    char format[32];
    unsigned width, height;
    int rest = 0, fields = sscanf(line, "%zu %31s %ux%u %n", &pool->offset, format, &width, &height, &rest);
    if (fields == 2 && strcmp(format, "read") == 0) {
        double plain = time_read(pool, false), prefetched = time_read(pool, true);
        return FS_MAX(plain, prefetched);
    }
    struct fs_frame frame;
    cJSON *json = cJSON_Parse(line + rest);
    if (fields != 4 || !cJSON_IsObject(json) || !width || !height || FS_MAX(width, height) > FS_MAX_SIDE ||
        !fs_frame_init(&frame, format, width, height))
        errx(EXIT_FAILURE, "expected a line such as: 0 gray8 720x540 {\"block\":6}");

    static struct fs_settings defaults, settings;
    fs_settings_init(&defaults);
    settings = defaults;
    const struct fs_reference_finder finder = {.find = find_reference};
    struct fs_error error;
    struct fs_plan *plan = fs_settings_apply(&settings, &defaults, json, &error)
                               ? fs_plan_create(&frame, &settings, &finder, &error)
                               : NULL;
    if (!plan)
        errx(EXIT_FAILURE, "%s", error.message);
    double rate = time_plan(engine, pool, plan);
    free(plan);
    cJSON_Delete(json);
    return rate;
}

static struct pool map_pool(const char *path)
{
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0)
        err(EXIT_FAILURE, "%s", path);
    const volatile uint8_t *memory =
        mmap(NULL, status.st_size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
    if (memory == MAP_FAILED)
        err(EXIT_FAILURE, "%s", path);
    for (off_t at = 0; at < status.st_size; at += 4096)
        (void)memory[at];
    return (struct pool){.memory = (const uint8_t *)memory, .bytes = status.st_size};
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3)
        errx(2, "usage: bench_engine FILE [FEATURE_MASK] < REQUESTS");
    struct pool pool = map_pool(argv[1]);
    struct fs_error error;
    struct fs_engine *engine =
        fs_cpu_engine_create(1, argc > 2 ? strtoul(argv[2], NULL, 0) : FS_CPU_ANY, &error);
    if (!engine)
        errx(EXIT_FAILURE, "%s", error.message);
    for (char line[4096]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        if (load_reference(engine, line))
            continue;
        double rate = time_request(engine, &pool, line);
        printf("%.0f %zu\n", rate, pool.offset);
    }
    for (size_t i = 0; i < reference_count; i++) {
        engine->release(engine, &references[i].reference);
        free(references[i].reference.values);
    }
    engine->destroy(engine);
    return 0;
}
