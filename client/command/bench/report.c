#include "client/command/bench/report.h"

#include "client/command/display.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name, *meaning;
} checks[] = {
    [FS_VERIFY_COUNT] = {"count", "order, and count against our own"},
    [FS_VERIFY_REPEAT] = {"repeat", "order, and the same figures for the same frame"},
    [FS_VERIFY_REPEAT_COUNT] = {"repeat_count", "order, and the same count for the same frame"},
    [FS_VERIFY_ORDER] = {"order", "order only"},
};

static const struct {
    const char *name;
    unsigned thousandths;
} percentiles[] = {{"p50", 500}, {"p90", 900}, {"p99", 990}, {"p999", 999}, {"max", 1000}};

/* NaN is written as null. */
static void add(cJSON *object, const char *key, double value)
{
    fs_need(cJSON_AddNumberToObject(object, key, round(value * 1e6) / 1e6));
}

static void add_costs(cJSON *report, const struct fs_result *result)
{
    cJSON *latency = fs_need(cJSON_AddObjectToObject(report, "latency_us"));
    for (size_t i = 0; i < FS_COUNT(percentiles); i++)
        add(latency, percentiles[i].name,
            round(fs_latency_percentile(&result->tally.latency, percentiles[i].thousandths) * 10) / 10);
    add(report, "client_cores", fs_process_cores(&result->client[0], &result->client[1]));
    cJSON *daemon = fs_need(cJSON_AddObjectToObject(report, "daemon"));
    add(daemon, "cores", fs_process_cores(&result->daemon[0], &result->daemon[1]));
    add(daemon, "rss_bytes", result->daemon[1].rss_bytes);
    add(daemon, "rss_anon_bytes", result->daemon[1].rss_anon_bytes);
    add(daemon, "rss_start_bytes", result->daemon[0].rss_bytes);
}

static cJSON *describe(const struct fs_bench *bench, const struct fs_result *result)
{
    const struct fs_tally *tally = &result->tally;
    double seconds = bench->frames ? tally->last_reply - bench->count_from : bench->duration;
    double frames = (double)tally->frames;
    double distinct = (double)(bench->connections * bench->distinct);
    cJSON *report = fs_need(cJSON_CreateObject());
    add(report, "frames", frames);
    add(report, "dropped", (double)tally->dropped);
    add(report, "seconds", seconds);
    add(report, "frames_per_second", frames / seconds);
    add(report, "gb_per_second", (double)tally->frame_bytes / seconds / 1e9);
    add(report, "frame_bytes",
        round(frames ? (double)tally->frame_bytes / frames : (double)tally->working_set_bytes / distinct));
    add(report, "reply_bytes", round((double)tally->reply_bytes / frames));
    add(report, "connections", (double)bench->connections);
    fs_need(cJSON_AddStringToObject(report, "transport", fs_transport_names[bench->transport]));
    add(report, "depth", (double)bench->depth);
    add(report, "working_set_bytes", (double)tally->working_set_bytes);
    add(report, "distinct_frames",
        bench->workload.loaded_count ? (double)bench->workload.loaded_count : distinct);
    fs_need(
        cJSON_AddBoolToObject(report, "pinned", bench->transport == FS_TRANSPORT_SHM && !tally->unpinned));
    fs_need(cJSON_AddStringToObject(report, "check", checks[tally->check].name));
    add_costs(report, result);
    return report;
}

static void print_table(const cJSON *report, enum fs_verification check)
{
    const cJSON *daemon = fs_member(report, "daemon"), *latency;
    printf("load      %s%s, %.0f connection(s) with up to %.0f in flight, working set %s\n",
           fs_string(report, "transport"), fs_number(report, "pinned") ? " (pinned)" : "",
           fs_number(report, "connections"), fs_number(report, "depth"),
           fs_label_bytes(fs_number(report, "working_set_bytes")).text);
    printf("frames    %.0f in %.2f s, %.0f dropped; %s each, replies %s\n", fs_number(report, "frames"),
           fs_number(report, "seconds"), fs_number(report, "dropped"),
           fs_label_bytes(fs_number(report, "frame_bytes")).text,
           fs_label_bytes(fs_number(report, "reply_bytes")).text);
    printf("rate      %s frames/s, %.3f GB/s\nlatency ",
           fs_label_number(fs_number(report, "frames_per_second")).text, fs_number(report, "gb_per_second"));
    cJSON_ArrayForEach (latency, fs_member(report, "latency_us"))
        printf("  %s %s", latency->string, fs_label_seconds(latency->valuedouble / 1e6).text);
    printf("\ndaemon    %s cores, %s resident (%s its own)\n",
           fs_label_number(fs_number(daemon, "cores")).text,
           fs_label_bytes(fs_number(daemon, "rss_bytes")).text,
           fs_label_bytes(fs_number(daemon, "rss_anon_bytes")).text);
    printf("client    %s cores\nchecked   %s\n", fs_label_number(fs_number(report, "client_cores")).text,
           checks[check].meaning);
}

void fs_bench_report(const struct fs_bench *bench, const struct fs_result *result, bool json)
{
    cJSON *report = describe(bench, result);
    if (json) {
        char *text = fs_need(cJSON_PrintUnformatted(report));
        puts(text);
        free(text);
    } else {
        print_table(report, result->tally.check);
    }
    cJSON_Delete(report);
}
