/* framestat bench: its options, and the run as a whole. */
#include "client/command/bench/report.h"
#include "client/command/options/checks.h"
#include "client/command/options/options.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { MOST_CONNECTIONS = 16384, STACK_BYTES = 512 << 10 };

struct choices {
    struct fs_raw raw;
    struct fs_texts files;
    const char *transport;
    uint64_t working_set, pid;
    bool json;
};

static bool read_arrays(const struct fs_option *option, const char *argument)
{
    return fs_read_count(option, argument ? argument : "1M");
}

static void choose_frames(struct fs_bench *bench, struct choices *choices)
{
    struct fs_raw *raw = &choices->raw;
    if (!choices->files.count && raw->compression)
        fs_die(FS_EXIT_USAGE, "--compression describes files of chunks; name some");
    if (!choices->files.count && !raw->size.width)
        raw->size = (struct fs_size){720, 540};
    if (!raw->size.width)
        raw->format = NULL; /* the files describe themselves */
    fs_raw_settle(raw);
    if (choices->files.count)
        fs_workload_load(&bench->workload, &choices->files, raw, choices->working_set);
    else
        fs_workload_noise(&bench->workload, raw);
}

static void choose_transport(struct fs_bench *bench, const char *name)
{
    enum fs_frames_kind kind = bench->workload.kind;
    name = name ? name : kind == FS_FRAMES_OTHER ? "copy" : "shm";
    while (strcmp(name, fs_transport_names[bench->transport]) != 0)
        if (++bench->transport == FS_TRANSPORTS)
            fs_die(FS_EXIT_USAGE, "--transport takes shm or copy, or mjpeg for JPEG, not \"%s\"", name);
    if (bench->transport == FS_TRANSPORT_SHM && kind == FS_FRAMES_OTHER)
        fs_die(FS_EXIT_USAGE,
               "only raw frames, chunks and JPEG can lie in shared memory; use --transport copy");
    if (bench->transport == FS_TRANSPORT_MJPEG && kind != FS_FRAMES_JPEG)
        fs_die(FS_EXIT_USAGE, "--transport mjpeg needs JPEG files");
}

static void choose_layout(struct fs_bench *bench, const struct fs_raw *raw)
{
    enum fs_frames_kind kind = bench->workload.kind;
    if (kind == FS_FRAMES_OTHER || bench->transport == FS_TRANSPORT_MJPEG) {
        if (bench->first_number.given || bench->arrays_bytes)
            fs_die(FS_EXIT_USAGE, "--number and --arrays are for raw frames, chunks and JPEG with a header; "
                                  "others have no place for them");
        return;
    }
    fs_check(NULL, framestat_layout_create(&bench->layout, kind == FS_FRAMES_JPEG ? "jpeg" : raw->format,
                                           raw->size.width, raw->size.height, 0));
    fs_check(NULL, framestat_layout_set_full_scale(bench->layout, raw->full_scale));
    fs_check(NULL,
             framestat_layout_set_compression(bench->layout, kind == FS_FRAMES_CHUNKS ? "bslz4" : NULL));
}

static void choose_load(struct fs_bench *bench, const struct choices *choices)
{
    if (bench->random_intervals && !bench->rate)
        fs_die(FS_EXIT_USAGE, "--random-intervals needs --rate");
    if (bench->connections > MOST_CONNECTIONS || bench->depth > FS_MOST_DISTINCT)
        fs_die(FS_EXIT_USAGE, "--connections goes up to %d, and --depth to %d", MOST_CONNECTIONS,
               FS_MOST_DISTINCT);
    if (!bench->frames && !bench->duration)
        fs_die(FS_EXIT_USAGE, "--duration must be above 0");

    uint64_t distinct = fs_ceil_div(choices->working_set, bench->connections * bench->workload.largest);
    bench->distinct = FS_MIN(distinct, FS_MAX(FS_MOST_DISTINCT / bench->connections, 2));
    bench->distinct = FS_MAX(bench->distinct, fs_ceil_div(bench->workload.loaded_count, bench->connections));
    bool shared = bench->transport == FS_TRANSPORT_SHM;
    if (!bench->depth)
        bench->depth = shared ? FS_MIN(128, FS_MAX(bench->distinct, 2)) : 32;
    if (shared)
        bench->distinct = FS_MAX(bench->distinct, bench->depth);

    double bytes = (double)(bench->connections * bench->distinct) * (double)bench->workload.largest;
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
    all->frame_bytes += one->frame_bytes;
    all->working_set_bytes += one->working_set_bytes;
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
        {"file", "FILE", "the same as naming it; repeatable", fs_read_texts, &choices.files},
        FS_COMPRESSION_OPTION(choices.raw),
        {"connections", "N", "each has a thread; default: 1", fs_read_count, &bench.connections},
        {"transport", "shm|copy|mjpeg", "shared memory (the default), the socket, or bare JPEGs",
         fs_read_text, &choices.transport},
        {"duration", "SECONDS", "to count for; default: 3", fs_read_amount, &bench.duration},
        {"frames", "N", "count this many in all instead", fs_read_count, &bench.frames},
        {"warmup", "SECONDS", "before the counting; default: 1", fs_read_amount, &bench.warmup},
        {"depth", "N", "most frames in flight on each connection", fs_read_count, &bench.depth},
        {"rate", "FPS", "of each connection; default: all that it can", fs_read_amount, &bench.rate},
        {"random-intervals", NULL, "of a half to one and a half of its period", fs_read_flag,
         &bench.random_intervals},
        {"arrays", "[=BYTES]", "long results go to shared memory; default: 1M a frame", read_arrays,
         &bench.arrays_bytes},
        {"working-set", "BYTES", "of distinct frames in all; default: 512M", fs_read_count,
         &choices.working_set},
        {"pid", "PID", "the daemon's, where systemd holds its socket", fs_read_count, &choices.pid},
        {"json", NULL, "report as one line of JSON", fs_read_flag, &choices.json},
        FS_UPLOAD_OPTION(bench.uploads),
        {0},
    };
    const struct fs_usage usage = {
        .synopsis = "bench [OPTION...] [FILE...]",
        .summary = "Loads a running daemon, checks every answer, and reports rate, latency and cost.\n"
                   "It sends noise, or the files' frames in turn. With --size those are raw, or chunks.",
        .examples = "  framestat bench --connections 4\n"
                    "  framestat bench --rate 1000 --random-intervals --json\n"
                    "  framestat bench --size 1920x1080 --format Mono12p --stats mean,histogram\n"
                    "  framestat bench --transport mjpeg --connections 64 photos/*.jpg\n",
        .most_operands = INT_MAX,
        .options = options,
        .settings = settings};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    bench.socket = arguments.socket;
    for (int i = 0; i < arguments.operand_count; i++)
        fs_texts_add(&choices.files, arguments.operands[i]);
    choose_frames(&bench, &choices);
    choose_transport(&bench, choices.transport);
    choose_layout(&bench, &choices.raw);
    fs_settle_checks(settings, NULL);
    choose_load(&bench, &choices);
    fs_uploads_settle(&bench.uploads, settings, &choices.raw);

    struct fs_result result = {0};
    run(&bench, (pid_t)choices.pid, &result);
    fs_bench_report(&bench, &result, choices.json);
    framestat_layout_destroy(bench.layout);
    fs_uploads_destroy(&bench.uploads);
    fs_workload_destroy(&bench.workload);
    free(choices.files.list);
    cJSON_Delete(settings);
    return FS_EXIT_OK;
}
