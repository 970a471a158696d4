#include "capture/service.h"

#include "capture/camera.h"
#include "capture/cameras_file.h"
#include "daemon/base/log.h"

#include <gio/gio.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static sigset_t handled;

/* GLib deadlocks, and stops every camera, if one thread first names a type that has an interface while
 * another sets up a class that names it too. These are the types that the network classes' properties have,
 * and their parents come with them. */
static void register_network_types(void)
{
    const GType types[] = {G_TYPE_SOCKET,          G_TYPE_PROXY_ADDRESS,   G_TYPE_INET_ADDRESS_MASK,
                           G_TYPE_NETWORK_ADDRESS, G_TYPE_DBUS_CONNECTION, G_TYPE_DBUS_PROXY};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        g_type_ensure(types[i]);
}

void fs_capture_prepare(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Threads come and go with each attempt, and every arena of glibc's would keep its own peak. */
    mallopt(M_ARENA_MAX, 2);
    signal(SIGPIPE, SIG_IGN);
    sigemptyset(&handled);
    sigaddset(&handled, SIGHUP);
    sigaddset(&handled, SIGINT);
    sigaddset(&handled, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &handled, NULL);
    register_network_types();
}

static GHashTable *create_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, fs_camera_stop);
}

/* Returns the cameras of `entries` by name, and stops the rest of the `old` ones. It frees both arguments. */
static GHashTable *apply(GHashTable *old, GPtrArray *entries, const char *socket)
{
    GHashTable *cameras = create_table();
    for (unsigned i = 0; i < entries->len; i++) {
        struct fs_entry *entry = entries->pdata[i];
        void *name, *camera = g_hash_table_lookup(old, entry->name);
        if (camera && fs_camera_update(camera, entry) &&
            g_hash_table_steal_extended(old, entry->name, &name, NULL))
            g_hash_table_insert(cameras, name, camera);
    }
    g_hash_table_unref(old);
    for (unsigned i = 0; i < entries->len; i++) {
        struct fs_entry *entry = entries->pdata[i];
        if (g_hash_table_contains(cameras, entry->name))
            continue;
        struct fs_camera *camera = fs_camera_start(entry, socket);
        if (camera)
            g_hash_table_insert(cameras, g_strdup(entry->name), camera);
        else
            fs_log(LOG_ERR, "%s: out of threads; a reload tries again", entry->name);
    }
    g_ptr_array_unref(entries);
    return cameras;
}

static void announce(const char *event, GHashTable *cameras)
{
    fs_log(LOG_INFO, "%s: %u camera(s)", event, g_hash_table_size(cameras));
    sd_notifyf(false, "READY=1\nSTATUS=%u camera(s)", g_hash_table_size(cameras));
}

void fs_capture_serve(GPtrArray *entries, const char *path, const char *socket)
{
    if (!fs_log_start()) {
        fs_log(LOG_ERR, "cannot start: out of memory or threads");
        exit(EXIT_FAILURE);
    }
    GHashTable *cameras = apply(create_table(), entries, socket);
    announce("ready", cameras);
    for (int number; sigwait(&handled, &number) == 0 && number == SIGHUP;) {
        struct fs_error error;
        if ((entries = fs_cameras_file_read(path, &error))) {
            cameras = apply(cameras, entries, socket);
            announce("reloaded", cameras);
        } else {
            fs_log(LOG_ERR, "cannot reload: %s; nothing has changed", error.message);
        }
    }
    sd_notify(false, "STOPPING=1");
    g_hash_table_unref(cameras);
    fs_cameras_await_closed();
    fs_log(LOG_INFO, "stopped");
    fs_log_flush();
    _exit(EXIT_SUCCESS); /* a source that hangs may hold what the libraries' exit handlers need */
}
