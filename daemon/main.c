#include "config/flags.h"
#include "config/load.h"
#include "daemon/base/log.h"
#include "daemon/service.h"

#include <stdlib.h>

#define EXIT_BAD_CONFIGURATION 2

int main(int argc, char **argv)
{
    struct fs_config config;
    struct fs_error error;
    fs_log_init();
    if (!fs_config_load(&config, argc, argv, &error)) {
        fs_log(LOG_ERR, "framestatd: %s", error.message);
        return EXIT_BAD_CONFIGURATION;
    }
    int status = EXIT_SUCCESS;
    switch (config.action) {
    case FS_SHOW_HELP:
        fs_config_print_help(stdout);
        break;
    case FS_SHOW_VERSION:
        puts("framestatd " FS_VERSION);
        break;
    case FS_CHECK_CONFIG:
        puts("the configuration is valid");
        break;
    case FS_SERVE:
        status = fs_service_run(&config, argc, argv);
        break;
    }
    fs_config_destroy(&config);
    return status;
}
