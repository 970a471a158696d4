#include "daemon/service.h"

#include "config/load.h"
#include "daemon/backend.h"
#include "daemon/base/log.h"
#include "daemon/batch/hang_detector.h"
#include "daemon/net/acceptor.h"
#include "stats/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define HANG_TIME (10 * FS_SECOND)
#define ABANDON_AFTER_MS 2500 /* these two, and the driver's own cleanup, keep a stop within 5 s */
#define EXIT_AFTER_MS 1000
#define TRIM_AFTER_MS 5000
#define MMAP_THRESHOLD (1 << 20)

static const int handled_signals[] = {SIGHUP, SIGINT, SIGTERM};

struct service {
    struct fs_config *config;
    int argc;
    char **argv;
    struct fs_server server;
    struct fs_loop loops[FS_MAX_LOOPS];
    struct fs_acceptor acceptor;

    uv_loop_t uv;
    uv_signal_t signals[FS_COUNT(handled_signals)];
    uv_timer_t timing, relief, watchdog, deadline, offline, trim;
    uint64_t watchdog_tick;
    uint64_t overdue; /* see fs_pipeline_tick() */
};

/* Without waiting for threads that may never finish. */
static _Noreturn void exit_now(int status)
{
    fs_log_flush();
    _exit(status);
}

static int exit_status(const struct service *service)
{
    return service->server.engine_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void wake_connections(struct service *service)
{
    for (size_t i = 0; i < service->acceptor.loop_count; i++)
        fs_loop_wake_all(&service->loops[i]);
}

static void on_deadline(uv_timer_t *timer);

static void enter_phase(struct service *service, enum fs_phase phase)
{
    struct fs_server *server = &service->server;
    enum fs_phase was = server->phase;
    if (phase <= was)
        return;
    server->phase = phase;
    if (was == FS_SERVING) {
        sd_notify(false, "STOPPING=1");
        fs_acceptor_stop(&service->acceptor);
    }
    wake_connections(service);
    uv_timer_start(&service->deadline, on_deadline, phase == FS_STOPPING ? ABANDON_AFTER_MS : EXIT_AFTER_MS,
                   0);
    uv_async_send(&server->alert);
}

static void on_deadline(uv_timer_t *timer)
{
    struct service *service = timer->loop->data;
    if (service->server.phase == FS_STOPPING) {
        if (service->server.pending)
            fs_log(LOG_WARNING,
                   "%" PRIu64 " frame(s) were not measured within %g s of the stop, and get \"internal\"",
                   (uint64_t)service->server.pending, ABANDON_AFTER_MS / 1000.0);
        enter_phase(service, FS_ABANDONING);
        return;
    }
    fs_log(LOG_WARNING, "stopped; %" PRIu64 " client(s) had not read all their replies",
           (uint64_t)service->server.sockets);
    exit_now(exit_status(service));
}

static void fail_engine(struct service *service, const char *cause)
{
    if (atomic_exchange(&service->server.engine_failed, true))
        return;
    fs_log(LOG_ERR, "the %s engine failed, so the daemon exits: %s", service->server.engine->backend, cause);
    enter_phase(service, FS_ABANDONING);
}

/* By itself glibc gives back only an arena's end, so each would stay at the most that it ever held. */
static void on_trim(uv_timer_t *timer)
{
    (void)timer;
    malloc_trim(0);
}

static void on_timing_tick(uv_timer_t *timer)
{
    struct service *service = timer->loop->data;
    if (!uv_is_active((uv_handle_t *)&service->trim))
        uv_timer_start(&service->trim, on_trim, TRIM_AFTER_MS, 0);
    service->overdue = fs_pipeline_tick(service->server.pipeline);
    if (service->overdue >= HANG_TIME)
        fail_engine(service, "it hangs: a batch has taken 10 s more than its size allows");
    else if (fs_pipeline_needs_ticks(service->server.pipeline))
        uv_timer_start(timer, on_timing_tick, FS_HANG_TICK / 1000, 0);
}

static void on_relief_tick(uv_timer_t *timer)
{
    struct service *service = timer->loop->data;
    for (size_t i = 0; i < service->acceptor.loop_count; i++)
        fs_loop_relieve(&service->loops[i]);
    if (!uv_is_active((uv_handle_t *)&service->timing) && !service->server.engine_failed)
        uv_timer_stop(timer);
}

static void on_offline_tick(uv_timer_t *timer)
{
    struct service *service = timer->loop->data;
    uint64_t due = fs_registry_check_offline(&service->server.streams.registry), now = fs_now();
    if (due != UINT64_MAX)
        uv_timer_start(timer, on_offline_tick, (due - FS_MIN(due, now)) / 1000 + 1, 0);
}

static void on_alert(uv_async_t *alert)
{
    struct service *service = alert->loop->data;
    struct fs_server *server = &service->server;
    if (server->fault.broken)
        fail_engine(service, server->fault.cause.message);
    if (!uv_is_active((uv_handle_t *)&service->timing))
        uv_timer_start(&service->timing, on_timing_tick, FS_HANG_TICK / 1000, 0);
    if (!uv_is_active((uv_handle_t *)&service->relief))
        uv_timer_start(&service->relief, on_relief_tick, FS_RELIEF_TICK_MS, FS_RELIEF_TICK_MS);
    on_offline_tick(&service->offline);
    if (server->phase != FS_SERVING && !server->sockets)
        uv_stop(&service->uv);
    else if (server->phase != FS_SERVING && !server->senders)
        wake_connections(service); /* watchers close last */
}

static void on_watchdog_tick(uv_timer_t *timer)
{
    struct service *service = timer->loop->data;
    bool healthy = service->overdue < service->watchdog_tick;
    for (size_t i = 0; i < service->acceptor.loop_count; i++)
        healthy &= fs_loop_ping(&service->loops[i]);
    if (healthy)
        sd_notify(false, "WATCHDOG=1");
}

/* Applies what a reload can change. */
static void configure(struct service *service)
{
    fs_server_configure(&service->server, &service->config->limits);
    service->server.decoders.engine_allowed = service->config->gpu_decode;
    for (size_t i = 0; i < FS_COUNT(service->loops); i++)
        service->loops[i].busy_poll_us = service->config->busy_poll_us;
}

static void reload(struct service *service)
{
    struct fs_config fresh, *config = service->config;
    struct fs_error error;
    if (!fs_config_load(&fresh, service->argc, service->argv, &error)) {
        fs_log(LOG_ERR, "reload failed: %s; nothing has changed", error.message);
        return;
    }
    if (fresh.backend != config->backend || fresh.device != config->device ||
        fresh.cuda_streams != config->cuda_streams || fresh.threads != config->threads)
        fs_log(LOG_WARNING, "backend, device, cuda_streams and threads change at the next restart");
    if (strcmp(fresh.state, config->state) != 0)
        fs_log(LOG_WARNING, "the state folder changes at the next restart");
    if (fresh.limits.memory_bytes < config->limits.memory_bytes)
        fs_log(LOG_NOTICE,
               "memory_bytes falls to %" PRIu64 " for old connections too: the %" PRIu64
               " bytes in flight are answered, and later frames wait for room or get \"too_large\"",
               fresh.limits.memory_bytes, fs_budget_used(&service->server.budget));
    fs_config_destroy(config);
    *config = fresh;
    configure(service);
    wake_connections(service); /* an idle one may now hold more than its share */
    fs_acceptor_configure(&service->acceptor);
    fs_log(LOG_INFO, "reloaded: new connections get the new settings and limits");
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct service *service = handle->loop->data;
    if (service->server.phase != FS_SERVING)
        return;
    if (number == SIGHUP) {
        sd_notify(false, "RELOADING=1");
        reload(service);
        sd_notify(false, "READY=1");
    } else {
        fs_log(LOG_INFO,
               "stopping: the backlog of %" PRIu64
               " frame(s) has %g s to be measured; frames not yet read get no "
               "answer but \"shutdown\"",
               (uint64_t)service->server.pending, ABANDON_AFTER_MS / 1000.0);
        enter_phase(service, FS_STOPPING);
    }
}

static void mask_signals(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < FS_COUNT(handled_signals); i++)
        sigaddset(&signals, handled_signals[i]);
    pthread_sigmask(how, &signals, NULL);
}

static void prepare_process(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* A socket must not take the place of a closed standard error, or a client would get the log. */
    int fd;
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close(fd);
    /* Left alone, glibc raises this to the largest block ever freed, and keeps that much in each arena. */
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);
    mallopt(M_TRIM_THRESHOLD, 2 * MMAP_THRESHOLD);
    setlocale(LC_CTYPE, "C.UTF-8"); /* for watchers' patterns, where `?` is one character */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes is an error like a full disk */
    /* The daemon's threads inherit the mask, and a signal during a slow start waits its turn. */
    mask_signals(SIG_BLOCK);
}

static bool start_main_loop(struct service *service, struct fs_error *error)
{
    int status = uv_loop_init(&service->uv);
    if (status == 0)
        status = uv_async_init(&service->uv, &service->server.alert, on_alert);
    for (size_t i = 0; status == 0 && i < FS_COUNT(handled_signals); i++) {
        uv_signal_init(&service->uv, &service->signals[i]);
        status = uv_signal_start(&service->signals[i], on_signal, handled_signals[i]);
    }
    if (status != 0)
        return fs_fail(error, FS_INTERNAL, "cannot start the main loop: %s", uv_strerror(status));
    service->uv.data = service;
    mask_signals(SIG_UNBLOCK);
    uv_timer_init(&service->uv, &service->timing);
    uv_timer_init(&service->uv, &service->relief);
    uv_timer_init(&service->uv, &service->watchdog);
    uv_timer_init(&service->uv, &service->deadline);
    uv_timer_init(&service->uv, &service->offline);
    uv_timer_init(&service->uv, &service->trim);
    uint64_t watchdog_time;
    if (sd_watchdog_enabled(false, &watchdog_time) > 0) {
        service->watchdog_tick = FS_MAX(watchdog_time / 4, 1000);
        uv_timer_start(&service->watchdog, on_watchdog_tick, 0, service->watchdog_tick / 1000);
    }
    return true;
}

static bool start_serving(struct service *service, struct fs_error *error)
{
    const struct fs_config *config = service->config;
    struct fs_acceptor *acceptor = &service->acceptor;
    struct fs_engine *engine = fs_backend_open(config, error);
    /* The trial uses every lane, so it comes before their threads start. */
    if (!engine || !fs_backend_try(engine, error) ||
        !fs_server_init(&service->server, engine, config->threads, error))
        return false;
    configure(service);

    acceptor->server = &service->server;
    acceptor->config = config;
    acceptor->loops = service->loops;
    acceptor->loop_count = FS_MIN(config->threads, FS_MAX_LOOPS);
    for (size_t i = 0; i < acceptor->loop_count; i++) {
        service->loops[i].partition = FS_PARTITION_PINNED + i;
        if (!fs_loop_start(&service->loops[i], engine, service->server.pipeline, error))
            return false;
    }
    return start_main_loop(service, error) &&
           (!*config->state || fs_server_load_state(&service->server, config->state, error)) &&
           fs_acceptor_start(acceptor, &service->uv, error);
}

static void announce(const struct service *service)
{
    const struct fs_engine *engine = service->server.engine;
    const struct fs_listeners *sockets = &service->acceptor.sockets;
    for (size_t i = 0; i < sockets->count; i++)
        fs_log(LOG_INFO, "listening on %s", sockets->all[i].path);
    if (engine->device)
        fs_log(LOG_INFO, "ready: %s back end, %s, %u streams", engine->backend, engine->device,
               engine->lanes);
    else
        fs_log(LOG_INFO, "ready: %s back end, %u threads", engine->backend, engine->lanes);
    sd_notifyf(false, "READY=1\nSTATUS=Measuring on the %s back end", engine->backend);
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void tear_down(struct service *service)
{
    size_t loops = service->acceptor.loop_count;
    mask_signals(SIG_BLOCK); /* a second SIGTERM must not find the handlers gone */
    for (size_t i = 0; i < loops; i++)
        fs_loop_stop(&service->loops[i]);
    fs_server_destroy(&service->server);
    for (size_t i = 0; i < loops; i++)
        fs_loop_destroy(&service->loops[i]);
    uv_walk(&service->uv, close_handle, NULL);
    uv_run(&service->uv, UV_RUN_DEFAULT);
    uv_loop_close(&service->uv);
    fs_acceptor_destroy(&service->acceptor);
}

int fs_service_run(struct fs_config *config, int argc, char **argv)
{
    static struct service service;
    service.config = config;
    service.argc = argc;
    service.argv = argv;
    struct fs_error error;
    prepare_process();
    if (!(fs_log_start() || fs_fail(&error, FS_INTERNAL, "out of memory or threads")) ||
        !fs_listeners_open(&service.acceptor.sockets, config, &error) || !start_serving(&service, &error)) {
        fs_log(LOG_ERR, "cannot start: %s", error.message);
        fs_listeners_unlink(&service.acceptor.sockets);
        exit_now(EXIT_FAILURE);
    }
    announce(&service);
    uv_run(&service.uv, UV_RUN_DEFAULT);
    fs_log(LOG_INFO, "stopped");
    /* An engine that has failed, or is still at work, can't be waited for. */
    if (service.server.engine_failed || service.server.abandoned ||
        !fs_store_await_freed(&service.server.references.store))
        exit_now(exit_status(&service));
    tear_down(&service);
    fs_log_flush();
    return EXIT_SUCCESS;
}
