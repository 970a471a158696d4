#include "client/command/watch/url.h"

#include "client/command/command.h"

#include <ctype.h>
#include <limits.h>
#include <mosquitto.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PREFIX = 1024 };

/* The login ends at the last @, so that no part of a password with a plain @ or / is taken for the host. */
static const char grammar[] = "^mqtt(s)?://(([^:]*)(:(.*))?@)?(\\[([^]@/]+)]|([^]:@/?#[:space:][]+))"
                              "(:([0-9]{1,5}))?(/([^@?]*))?$";
enum part { TLS = 1, USER = 3, PASSWORD = 5, IPV6 = 7, HOST, PORT = 10, PREFIX = 12, PARTS };

/* Undoes %XX. NULL if the part is absent or empty. */
static char *decode(const char *url, regmatch_t part)
{
    if (part.rm_eo == part.rm_so)
        return NULL;
    char *text = fs_need(strndup(url + part.rm_so, part.rm_eo - part.rm_so)), *out = text;
    for (const char *in = text; *in; in++) {
        bool coded = in[0] == '%' && isxdigit((uint8_t)in[1]) && isxdigit((uint8_t)in[2]);
        long byte = coded ? strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : 0;
        *out++ = (char)(byte ? byte : *in);
        in += byte ? 2 : 0;
    }
    *out = '\0';
    return text;
}

/* The host's name keeps two machines that share a broker from removing each other's topics. */
static char *settle_prefix(char *prefix)
{
    size_t length = prefix ? strlen(prefix) : 0;
    while (length && prefix[length - 1] == '/')
        prefix[--length] = '\0';
    if (!length) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof host);
        free(prefix);
        return fs_print_text("framestat/%s", host);
    }
    if (length > MOST_PREFIX || mosquitto_pub_topic_check(prefix) ||
        mosquitto_validate_utf8(prefix, (int)length))
        fs_die(FS_EXIT_USAGE, "the topic prefix must be up to %d bytes of UTF-8, without +, # or controls",
               MOST_PREFIX);
    return prefix;
}

struct fs_mqtt_url fs_mqtt_url_read(char *text)
{
    regex_t pattern;
    regmatch_t parts[PARTS];
    if (regcomp(&pattern, grammar, REG_EXTENDED | REG_ICASE) != 0)
        fs_need(NULL);
    if (regexec(&pattern, text, PARTS, parts, 0) != 0)
        fs_die(FS_EXIT_USAGE, "--mqtt takes mqtt://[USER[:PASSWORD]@]HOST[:PORT][/PREFIX], or mqtts://");
    regfree(&pattern);

    struct fs_mqtt_url url = {.tls = parts[TLS].rm_so >= 0,
                              .user = decode(text, parts[USER]),
                              .password = decode(text, parts[PASSWORD]),
                              .host = decode(text, parts[parts[IPV6].rm_so >= 0 ? IPV6 : HOST]),
                              .prefix = settle_prefix(decode(text, parts[PREFIX]))};
    url.port = parts[PORT].rm_so >= 0 ? (int)strtol(text + parts[PORT].rm_so, NULL, 10)
               : url.tls              ? 8883
                                      : 1883;
    if (url.port < 1 || url.port > UINT16_MAX)
        fs_die(FS_EXIT_USAGE, "the broker's port must be from 1 to 65535");

    const char *password = getenv("FRAMESTAT_MQTT_PASSWORD");
    if (url.password)
        memset(text + parts[PASSWORD].rm_so, 'x', parts[PASSWORD].rm_eo - parts[PASSWORD].rm_so);
    else if (password && *password)
        url.password = fs_need(strdup(password));
    if (url.password && !url.user)
        fs_die(FS_EXIT_USAGE, "a password needs a user, as in mqtt://USER@HOST");
    return url;
}
