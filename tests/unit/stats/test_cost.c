/* The estimates of time, compared with each other and with a plain frame's. Nothing is timed. */
#include "cpu/cost.h"
#include "gpu/cost.h"
#include "protocol/replies/cost.h"
#include "protocol/requests/settings_json.h"
#include "tests/unit/protocol/checks.h"

#include <cJSON.h>
#include <stdlib.h>

#define STATS(name) "\"stats\":[\"" name "\"]"

struct costs {
    uint64_t work, cpu, gpu, reply;
};

static struct costs costs_of(const char *format, uint32_t width, uint32_t height, uint32_t regions,
                             const char *json)
{
    static struct fs_settings settings;
    struct fs_frame frame;
    struct fs_error error;
    cJSON *object = cJSON_Parse(json);
    fs_settings_init(&settings);
    assert_true(fs_settings_apply(&settings, &settings, object, &error));
    cJSON_Delete(object);
    for (settings.region_count = 0; settings.region_count < regions; settings.region_count++)
        settings.regions[settings.region_count].outline.bounds = (struct fs_rectangle){0, 0, width, height};
    assert_true(fs_frame_init(&frame, format, width, height));
    struct fs_plan *plan = fs_plan_create(&frame, &settings, NULL, &error);
    assert_non_null(plan);
    struct costs costs = {plan->work, fs_cpu_cost(plan), fs_gpu_cost(plan), fs_reply_cost(plan, false)};
    free(plan);
    return costs;
}

static void a_plain_frame_costs_its_bytes(void **state)
{
    const uint64_t bytes = 1920ULL * 1080;
    struct costs plain = costs_of("gray8", 1920, 1080, 0, "{}");
    assert_in_range(plain.work, bytes, bytes + bytes / 50);
    assert_in_range(plain.gpu, bytes / 43, bytes / 35);
    assert_in_range(plain.cpu, bytes / 20, bytes / 5);
    assert_in_range(plain.reply, 1, plain.cpu / 5);
}

static void a_megapixel_of_spots_is_not_light_on_the_cpu(void **state)
{
    assert_true(costs_of("gray8", 1000, 1000, 0, "{" STATS("spots") "}").cpu > 2000000);
}

static void rows_count(void **state)
{
    struct costs square = costs_of("gray8", 256, 256, 64, "{" STATS("sum") "}");
    struct costs thin = costs_of("gray8", 1, 65535, 64, "{" STATS("sum") "}");
    assert_true(thin.work > 50 * square.work && thin.cpu > 50 * square.cpu && thin.gpu > 50 * square.gpu);
}

static void windows_count(void **state)
{
    struct costs one = costs_of("rgb24", 1, 1, 0, "{}");
    struct costs many = costs_of("rgb24", 1, 1, 64, "{\"channels\":\"each\"}");
    assert_true(many.work > 256 * FS_KIB);
    assert_true(many.cpu > 30 * one.cpu && many.gpu > 30 * one.gpu && many.reply > 30 * one.reply);
}

static void long_replies_count(void **state)
{
    struct costs plain = costs_of("gray8", 1920, 1080, 0, "{}");
    struct costs wholes = costs_of("gray8", 1920, 1080, 0, "{\"block\":1}");
    struct costs reals = costs_of("gray32f", 1920, 1080, 0, "{\"block\":1}");
    struct costs image = costs_of("gray8", 1920, 1080, 0, "{" STATS("image") "}");
    assert_true(wholes.reply > 100 * plain.reply && reals.reply > 10 * wholes.reply);
    assert_true(image.reply > 50 * plain.reply && image.gpu > 3 * plain.gpu);
}

static void a_list_of_spots_counts(void **state)
{
    struct costs none = costs_of("gray16", 1920, 1080, 0, "{" STATS("spots") ",\"max_spots\":0}");
    struct costs most = costs_of("gray16", 1920, 1080, 0, "{" STATS("spots") ",\"max_spots\":4096}");
    struct costs tiny = costs_of("gray16", 2, 2, 0, "{" STATS("spots") ",\"max_spots\":4096}");
    assert_true(most.reply > 1000 * none.reply && tiny.reply < 3 * none.reply);
}

static void passes_count(void **state)
{
    struct costs plain = costs_of("gray32f", 1920, 1080, 8, "{" STATS("sum") "}");
    struct costs ranked = costs_of("gray32f", 1920, 1080, 8, "{" STATS("percentiles") "}");
    struct costs filtered =
        costs_of("gray32f", 1920, 1080, 8, "{" STATS("sum") ",\"filters\":[\"median3\"]}");
    assert_true(ranked.cpu > 5 * plain.cpu && ranked.gpu > 2 * plain.gpu);
    assert_true(filtered.cpu > plain.cpu && filtered.gpu > plain.gpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plain_frame_costs_its_bytes),
        cmocka_unit_test(a_megapixel_of_spots_is_not_light_on_the_cpu),
        cmocka_unit_test(rows_count),
        cmocka_unit_test(windows_count),
        cmocka_unit_test(long_replies_count),
        cmocka_unit_test(a_list_of_spots_counts),
        cmocka_unit_test(passes_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
