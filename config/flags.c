#include "config/flags.h"

#include "config/engine_keys.h"
#include "protocol/requests/json_value.h"
#include "protocol/requests/settings_json.h"
#include "stats/statistics.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum flag {
    SOCKET = 1000,
    CONFIG,
    STATE,
    BACKEND,
    DEVICE,
    CUDA_STREAMS,
    THREADS,
    THRESHOLD,
    BLOCK,
    STATS,
    CHECK,
    VERSION
};

static const struct option options[] = {
    {"socket", required_argument, NULL, SOCKET},
    {"config", required_argument, NULL, CONFIG},
    {"state", required_argument, NULL, STATE},
    {"backend", required_argument, NULL, BACKEND},
    {"device", required_argument, NULL, DEVICE},
    {"cuda-streams", required_argument, NULL, CUDA_STREAMS},
    {"threads", required_argument, NULL, THREADS},
    {"threshold", required_argument, NULL, THRESHOLD},
    {"block", required_argument, NULL, BLOCK},
    {"stats", required_argument, NULL, STATS},
    {"check-config", no_argument, NULL, CHECK},
    {"version", no_argument, NULL, VERSION},
    {"help", no_argument, NULL, 'h'},
    {0},
};

void fs_config_print_help(FILE *out)
{
    fputs("Usage: framestatd [OPTION...]\n"
          "Measures the frames sent to a Unix socket, and answers each with a line of JSON.\n\n"
          "  --socket PATH      listen here, instead of on the file's listeners\n"
          "                     (default " FS_DEFAULT_SOCKET ")\n"
          "  --config FILE      read this JSON file; flags win over it, and SIGHUP reads it again\n"
          "  --state FOLDER     keep references, tuning and scenes here over a restart (default: none)\n"
          "  --backend NAME     auto (the GPU if it works, else the CPU), cuda or cpu\n"
          "  --device N         which GPU, as nvidia-smi numbers them (default 0)\n"
          "  --cuda-streams N   batches on the GPU at once, 1 to 16 (default 4)\n"
          "  --threads N        worker threads, 1 to 256\n"
          "                     (default: one for each processor, or the CPU quota if that is less)\n"
          "  --threshold T      count the samples above T; several as T1,T2 (default: half of full scale)\n"
          "  --block N          size of a block, N or WxH (default 16)\n"
          "  --stats A,B,...    what a reply holds (default count,block_sums,row_means)\n"
          "  --check-config     check the flags and the file, then exit\n"
          "  --help, --version\n\n"
          "Statistics:\n",
          out);
    for (unsigned i = 0; i < FS_STATISTICS; i++)
        fprintf(out, "  %-18s %s\n", fs_statistics[i].name, fs_statistics[i].summary);
    fputs("\nExample:\n"
          "  framestatd --socket /tmp/framestat.sock --stats mean,max &\n"
          "  nc -NU /tmp/framestat.sock < photo.jpg\n",
          out);
}

/* A number, or a list of them between `separators`. Other text stays a string, for the key's check to refuse.
 */
static cJSON *create_numbers(const char *text, const char *separators)
{
    double numbers[FS_MAX_THRESHOLDS + 1];
    int count = 0;
    for (const char *at = text; count < (int)FS_COUNT(numbers); at++) {
        char digits[64], *end;
        size_t length = strcspn(at, separators);
        snprintf(digits, sizeof digits, "%.*s", (int)FS_MIN(length, sizeof digits), at);
        numbers[count++] = strtod(digits, &end);
        if (!length || end != digits + length)
            return cJSON_CreateString(text);
        at += length;
        if (!*at)
            break;
    }
    return count == 1 ? cJSON_CreateNumber(numbers[0]) : cJSON_CreateDoubleArray(numbers, count);
}

/* A list of the names between commas. */
static cJSON *create_names(const char *text)
{
    cJSON *list = cJSON_CreateArray();
    do {
        char name[80];
        text += strspn(text, " ");
        size_t length = strcspn(text, ", ");
        snprintf(name, sizeof name, "%.*s", (int)FS_MIN(length, sizeof name), text);
        if (list && !cJSON_AddItemToArray(list, cJSON_CreateString(name))) {
            cJSON_Delete(list);
            return NULL;
        }
        text += length + strspn(text + length, ", ");
    } while (*text);
    return list;
}

/* Adds a value, or replaces that of the same flag before. */
static bool put(cJSON *object, const char *key, cJSON *value, struct fs_error *error)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    if (cJSON_AddItemToObjectCS(object, key, value))
        return true;
    cJSON_Delete(value);
    return fs_fail(error, FS_INTERNAL, "out of memory");
}

/* These two try the value at once, while the error can still name its flag. */
static bool put_engine_key(struct fs_flags *flags, const char *key, cJSON *value, struct fs_error *error)
{
    struct fs_config trial = {0};
    return put(flags->engine, key, value, error) && fs_engine_keys_apply(&trial, flags->engine, error);
}

static bool put_setting(struct fs_flags *flags, const char *key, cJSON *value, struct fs_error *error)
{
    struct fs_settings trial;
    fs_settings_init(&trial);
    return put(flags->settings, key, value, error) &&
           fs_settings_apply(&trial, &trial, flags->settings, error);
}

static bool take_flag(struct fs_flags *flags, int flag, const char *text, struct fs_error *error)
{
    switch (flag) {
    case SOCKET:
        flags->socket = text;
        return (*text && strlen(text) <= FS_MAX_SOCKET_PATH) ||
               fs_fail(error, FS_BAD_REQUEST, "a socket's path must have 1 to %d bytes, not %zu",
                       FS_MAX_SOCKET_PATH, strlen(text));
    case CONFIG:
        flags->file = text;
        return true;
    case STATE:
        flags->state = text;
        return (*text && strlen(text) < PATH_MAX) ||
               fs_fail(error, FS_BAD_REQUEST, "a folder's path must have 1 to %d bytes", PATH_MAX - 1);
    case BACKEND:
        return put_engine_key(flags, "backend", cJSON_CreateString(text), error);
    case DEVICE:
        return put_engine_key(flags, "device", create_numbers(text, ""), error);
    case CUDA_STREAMS:
        return put_engine_key(flags, "cuda_streams", create_numbers(text, ""), error);
    case THREADS:
        return put_engine_key(flags, "threads", create_numbers(text, ""), error);
    case THRESHOLD:
        return put_setting(flags, "threshold", create_numbers(text, ","), error);
    case BLOCK:
        return put_setting(flags, "block", create_numbers(text, "xX,"), error);
    case STATS:
        return put_setting(flags, "stats", create_names(text), error);
    case CHECK:
        flags->action = FS_MAX(flags->action, FS_CHECK_CONFIG);
        return true;
    default:
        flags->action = flag == VERSION ? FS_SHOW_VERSION : FS_SHOW_HELP;
        return true;
    }
}

bool fs_flags_read(struct fs_flags *flags, int argc, char **argv, struct fs_error *error)
{
    *flags = (struct fs_flags){.engine = cJSON_CreateObject(), .settings = cJSON_CreateObject()};
    if (!flags->engine || !flags->settings)
        return fs_fail(error, FS_INTERNAL, "out of memory");
    optind = 0; /* start afresh, for a reload */
    for (int word = 1, index = 0, flag; (flag = getopt_long(argc, argv, "+:h", options, &index)) != -1;
         word = optind) {
        if (flag == ':')
            return fs_fail(error, FS_BAD_REQUEST, "%s needs a value", argv[word]);
        if (flag == '?')
            return fs_fail(error, FS_BAD_REQUEST, "unknown flag %s; --help lists the flags", argv[word]);
        if (!take_flag(flags, flag, optarg, error))
            return fs_error_locate(error, "--%s", options[index].name);
    }
    return optind >= argc ||
           fs_fail(error, FS_BAD_REQUEST, "unexpected argument \"%s\"; --help lists the flags", argv[optind]);
}

void fs_flags_destroy(struct fs_flags *flags)
{
    cJSON_Delete(flags->engine);
    cJSON_Delete(flags->settings);
}
