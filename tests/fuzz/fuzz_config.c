/* The configuration file: it loads with a listener, or is refused with a message. */
#include "config/load.h"
#include "tests/fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("config", 0);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct fs_config config;
    struct fs_error error = {0};
    bool ok = fs_config_load(&config, 3, (char *[]){"framestatd", "--config", path, NULL}, &error);
    if (ok ? !config.listener_count : !error.message[0])
        abort();
    fs_config_destroy(&config);
    close(file);
    return 0;
}
