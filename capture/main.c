#include "capture/cameras_file.h"
#include "capture/messages.h"
#include "capture/pipeline.h"
#include "capture/service.h"
#include "config/config.h"
#include "daemon/base/log.h"
#include "gstreamer/element.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_BAD_CONFIGURATION 2

struct flags {
    const char *config, *socket;
    bool check, help, version;
};

static const char help[] =
    "Usage: framestat-capture --config FILE [OPTION...]\n"
    "Feeds cameras to framestatd, and keeps trying when a camera or the daemon goes away.\n\n"
    "  --config FILE    the cameras, as JSON; SIGHUP reads it again\n"
    "  --socket PATH    the daemon's socket (default: $FRAMESTAT_SOCKET, or " FS_DEFAULT_SOCKET ")\n"
    "  --check-config   check the file and its GStreamer elements, then exit; --check for short\n"
    "  --help, --version\n\n"
    "Example of a file:\n"
    "  {\"cameras\": [{\"name\": \"door\", \"source\": \"rtsp://admin:PASSWORD@192.0.2.10/stream1\",\n"
    "                \"rate\": 5, \"settings\": {\"stats\": [\"mean\"], \"health\": true}}]}\n\n"
    "A source is an rtsp:// or http:// URL, a device such as /dev/video0, genicam:ADDRESS, or a GStreamer\n"
    "description such as \"videotestsrc pattern=ball\".\n";

static bool read_flags(struct flags *flags, int argc, char **argv, struct fs_error *error)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'}, {"socket", required_argument, NULL, 's'},
        {"check-config", no_argument, NULL, 'k'}, {"version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    for (int word = 1, flag; (flag = getopt_long(argc, argv, "+:h", options, NULL)) != -1; word = optind) {
        if (flag == ':')
            return fs_fail(error, FS_BAD_REQUEST, "%s needs a value", argv[word]);
        if (flag == '?')
            return fs_fail(error, FS_BAD_REQUEST, "unknown flag %.*s; --help lists the flags",
                           (int)strcspn(argv[word], "="), argv[word]);
        flags->config = flag == 'c' ? optarg : flags->config;
        flags->socket = flag == 's' ? optarg : flags->socket;
        flags->check |= flag == 'k';
        flags->version |= flag == 'v';
        flags->help |= flag == 'h';
    }
    if (optind < argc)
        return fs_fail(error, FS_BAD_REQUEST, "unexpected argument; cameras stand in the file of --config");
    if (flags->socket && (!*flags->socket || strlen(flags->socket) > FS_MAX_SOCKET_PATH))
        return fs_fail(error, FS_BAD_REQUEST, "--socket: a socket's path must have 1 to %d bytes",
                       FS_MAX_SOCKET_PATH);
    return flags->config || flags->help || flags->version ||
           fs_fail(error, FS_BAD_REQUEST, "--config FILE is missing; --help shows such a file");
}

/* At the start, a missing element is one camera's trouble. Here it is a fault of the file. */
static int check(GPtrArray *entries)
{
    int status = EXIT_SUCCESS;
    for (unsigned i = 0; i < entries->len; i++) {
        const struct fs_entry *entry = entries->pdata[i];
        g_autoptr(GError) error = NULL;
        if (entry->kind != FS_SOURCE_GENICAM && !fs_pipeline_check(entry, &error)) {
            fs_messages_log(LOG_ERR, entry->name, error->message);
            status = EXIT_BAD_CONFIGURATION;
        }
    }
    if (status == EXIT_SUCCESS)
        puts("the configuration is valid");
    g_ptr_array_unref(entries);
    return status;
}

int main(int argc, char **argv)
{
    struct flags flags = {0};
    struct fs_error error;
    fs_log_init();
    bool sound = read_flags(&flags, argc, argv, &error);
    if (sound && (flags.help || flags.version)) {
        fputs(flags.help ? help : "framestat-capture " FS_VERSION "\n", stdout);
        return EXIT_SUCCESS;
    }
    GPtrArray *entries = sound ? fs_cameras_file_read(flags.config, &error) : NULL;
    if (!entries) {
        fs_log(LOG_ERR, "framestat-capture: %s", error.message);
        return EXIT_BAD_CONFIGURATION;
    }
    if (!flags.check)
        fs_capture_prepare();
    fs_messages_redirect();
    gst_init(NULL, NULL);
    GST_ELEMENT_REGISTER(framestat, NULL);
    if (flags.check)
        return check(entries);
    fs_capture_serve(entries, flags.config, flags.socket);
}
