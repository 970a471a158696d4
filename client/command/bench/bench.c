/* framestat bench: its options, and the run as a whole. */
#include "client/command/bench/report.h"
#include "client/command/options/options.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_CONNECTIONS = 16384, MOST_DISTINCT = 65536, STACK_BYTES = 512 << 10 };

struct choices {
    struct fs_raw raw;
    const char *file, *transport;
    uint64_t working_set, pid;
    bool json;
};

static void read_file(struct fs_workload *workload, const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "re");
    if (!file || fstat(fileno(file), &status) < 0)
        fs_die(FS_EXIT_FAILED, "%s: %s", path, strerror(errno));
    workload->frame_bytes = status.st_size;
    workload->file = fs_need(calloc(1, workload->frame_bytes + 2));
    if (fread(workload->file, workload->frame_bytes, 1, file) != 1)
        fs_die(FS_EXIT_FAILED, "%s: %s", path,
               ferror(file) ? strerror(errno) : "it must be a file with one frame");
    fclose(file);
}

static void choose_frames(struct fs_bench *bench, struct choices *choices)
{
    struct fs_workload *workload = &bench->workload;
    struct fs_raw *raw = &choices->raw;
    if (choices->file)
        read_file(workload, choices->file);
    workload->raw = !choices->file || raw->size.width;
    if (workload->raw) {
        raw->size = raw->size.width ? raw->size : (struct fs_size){720, 540};
        fs_raw_settle(raw);
        workload->frame = fs_raw_frame(raw);
        uint64_t bytes = raw->frame_bytes;
        if (workload->file && workload->frame_bytes < bytes)
            fs_die(FS_EXIT_USAGE, "%s is shorter than one frame of that size and format", choices->file);
        workload->frame_bytes = bytes;
        fs_check(NULL,
                 framestat_layout_create(&bench->layout, raw->format, raw->size.width, raw->size.height, 0));
        fs_check(NULL, framestat_layout_set_full_scale(bench->layout, raw->full_scale));
    } else if (raw->full_scale) {
        fs_die(FS_EXIT_USAGE, "--full-scale is for raw frames, which need --size WxH");
    } else if (workload->file[0] == 0xFF && workload->file[1] == 0xD8) {
        fs_check(NULL, framestat_layout_create(&bench->layout, "jpeg", 0, 0, 0));
    }
}

static void choose_load(struct fs_bench *bench, const struct choices *choices)
{
    const char *transport = choices->transport ? choices->transport : bench->layout ? "shm" : "copy";
    bench->shared = strcmp(transport, "shm") == 0;
    if (!bench->shared && strcmp(transport, "copy") != 0)
        fs_die(FS_EXIT_USAGE, "--transport takes shm or copy, not \"%s\"", transport);
    if (bench->shared && !bench->layout)
        fs_die(FS_EXIT_USAGE, "only raw frames and JPEG can lie in shared memory; use --transport copy");
    if (bench->first_number.given && !bench->layout)
        fs_die(FS_EXIT_USAGE, "--number is for raw frames and JPEG; others have no place for it");
    if (bench->connections > MOST_CONNECTIONS || bench->depth > MOST_DISTINCT)
        fs_die(FS_EXIT_USAGE, "--connections goes up to %d, and --depth to %d", MOST_CONNECTIONS,
               MOST_DISTINCT);
    if (!bench->frames && !bench->duration)
        fs_die(FS_EXIT_USAGE, "--duration must be above 0");

    uint64_t distinct = fs_ceil_div(choices->working_set, bench->connections * bench->workload.frame_bytes);
    bench->distinct = FS_MIN(distinct, FS_MAX(MOST_DISTINCT / bench->connections, 2));
    if (!bench->depth)
        bench->depth = bench->shared ? FS_MIN(128, FS_MAX(bench->distinct, 2)) : 32;
    if (bench->shared)
        bench->distinct = FS_MAX(bench->distinct, bench->depth);

    double bytes = (double)(bench->connections * bench->distinct) * (double)bench->workload.frame_bytes;
    if (bytes > (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 2)
        fs_die(FS_EXIT_USAGE,
               "the frames would take over half of the memory; lower --working-set or --depth");
}

static struct fs_load *start_loads(struct fs_bench *bench)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_barrier_init(&bench->meeting, NULL, bench->connections + 1);
    struct fs_load *loads = fs_need(calloc(bench->connections, sizeof *loads));
    for (uint64_t i = 0; i < bench->connections; i++) {
        loads[i].bench = bench;
        loads[i].number = i;
        int error = pthread_create(&loads[i].thread, &attributes, fs_load_run, &loads[i]);
        if (error)
            fs_die(FS_EXIT_FAILED, "cannot start a thread for each connection: %s", strerror(error));
    }
    pthread_attr_destroy(&attributes);
    return loads;
}

static void add_tally(struct fs_tally *all, const struct fs_tally *one)
{
    all->frames += one->frames;
    all->dropped += one->dropped;
    all->reply_bytes += one->reply_bytes;
    all->last_reply = fmax(all->last_reply, one->last_reply);
    all->unpinned |= one->unpinned;
    all->check = one->check;
    fs_latency_merge(&all->latency, &one->latency);
}

static void run(struct fs_bench *bench, pid_t daemon, struct fs_result *result)
{
    struct fs_load *loads = start_loads(bench);
    pthread_barrier_wait(&bench->meeting);
    daemon = daemon ? daemon : fs_peer_process(framestat_fd(loads[0].client));
    bench->start = fs_now();
    bench->count_from = bench->start + bench->warmup;
    bench->count_until = bench->frames ? INFINITY : bench->count_from + bench->duration;
    pthread_barrier_wait(&bench->meeting);

    struct timespec warm = {(time_t)bench->count_from, (long)(fmod(bench->count_from, 1) * 1e9)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &warm, NULL);
    for (int i = 0; i < 2; i++) {
        result->daemon[i] = fs_process_sample(daemon);
        result->client[i] = fs_process_sample(getpid());
        pthread_barrier_wait(&bench->meeting);
    }
    for (uint64_t i = 0; i < bench->connections; i++) {
        pthread_join(loads[i].thread, NULL);
        add_tally(&result->tally, &loads[i].tally);
    }
    pthread_barrier_destroy(&bench->meeting);
    free(loads);
}

int fs_bench_main(int argc, char **argv)
{
    cJSON *settings = fs_need(cJSON_CreateObject());
    struct fs_bench bench = {.settings = settings, .connections = 1, .warmup = 1, .duration = 3};
    struct choices choices = {.working_set = 512 * FS_MIB};
    const struct fs_option options[] = {
        {"size", "WxH", "of the frames; default: 720x540", fs_read_size, &choices.raw.size},
        {"format", "NAME", "any raw format; default: gray8", fs_read_text, &choices.raw.format},
        {"full-scale", "N", "their largest value, if not the format's", fs_read_count,
         &choices.raw.full_scale},
        {"number", "N", "number each connection's frames, from N", fs_read_whole, &bench.first_number},
        {"file", "FILE", "repeat this frame, not noise; it is raw with --size", fs_read_text, &choices.file},
        {"connections", "N", "each has a thread; default: 1", fs_read_count, &bench.connections},
        {"transport", "shm|copy", "shared memory (the default) or the socket", fs_read_text,
         &choices.transport},
        {"duration", "SECONDS", "to count for; default: 3", fs_read_amount, &bench.duration},
        {"frames", "N", "count this many in all instead", fs_read_count, &bench.frames},
        {"warmup", "SECONDS", "before the counting; default: 1", fs_read_amount, &bench.warmup},
        {"depth", "N", "most frames in flight on each connection", fs_read_count, &bench.depth},
        {"rate", "FPS", "of each connection; default: all that it can", fs_read_amount, &bench.rate},
        {"working-set", "BYTES", "of distinct frames in all; default: 512M", fs_read_count,
         &choices.working_set},
        {"pid", "PID", "the daemon's, where systemd holds its socket", fs_read_count, &choices.pid},
        {"json", NULL, "report as one line of JSON", fs_read_flag, &choices.json},
        FS_UPLOAD_OPTION(bench.uploads),
        {0},
    };
    const struct fs_usage usage = {
        .synopsis = "bench [OPTION...]",
        .summary = "Loads a running daemon, checks every answer, and reports rate, latency and cost.",
        .examples = "  framestat bench --connections 4\n"
                    "  framestat bench --rate 1000 --json\n"
                    "  framestat bench --size 1920x1080 --format Mono12p --stats mean,histogram\n"
                    "  framestat bench --file photo.jpg --transport copy\n",
        .options = options,
        .settings = settings};
    bench.socket = fs_parse_options(argc, argv, &usage).socket;
    choose_frames(&bench, &choices);
    choose_load(&bench, &choices);
    fs_uploads_settle(&bench.uploads, settings, &choices.raw);

    struct fs_result result = {0};
    run(&bench, (pid_t)choices.pid, &result);
    fs_bench_report(&bench, &result, choices.json);
    framestat_layout_destroy(bench.layout);
    fs_uploads_destroy(&bench.uploads);
    free(bench.workload.file);
    cJSON_Delete(settings);
    return FS_EXIT_OK;
}
