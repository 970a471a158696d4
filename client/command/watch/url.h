/* A broker's address, as in mqtt[s]://[USER[:PASSWORD]@]HOST[:PORT][/PREFIX]. */
#pragma once

#include <stdbool.h>

struct fs_mqtt_url {
    bool tls;
    char *user, *password; /* or NULL */
    char *host, *prefix;
    int port;
};

/* Fills in the defaults, and overwrites the password in `text`, which `ps` shows. A malformed one ends the
 * process, and is not repeated in the message. */
struct fs_mqtt_url fs_mqtt_url_read(char *text);
