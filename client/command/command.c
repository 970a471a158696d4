#include "client/command/command.h"

#include "client/command/display.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void say(const char *format, va_list arguments)
{
    char message[4096], shown[4096];
    vsnprintf(message, sizeof message, format, arguments);
    fs_printable(shown, sizeof shown, message, sizeof shown);
    fprintf(stderr, "framestat: %s\n", shown);
}

void fs_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void fs_die(enum fs_exit code, const char *format, ...)
{
    /* Never unlocked: of several threads that fail together, one speaks. */
    flockfile(stderr);
    fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    _exit(code);
}

void *fs_need(void *allocated)
{
    if (!allocated)
        fs_die(FS_EXIT_FAILED, "out of memory");
    return allocated;
}

void fs_flush_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fs_die(FS_EXIT_FAILED, "cannot write the output: %s", strerror(errno));
}

double fs_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

framestat_client *fs_connect(const char *path)
{
    framestat_client *client;
    int error = framestat_connect(&client, path);
    if (error)
        fs_cannot_connect(path, error);
    return client;
}

void fs_cannot_connect(const char *path, int error)
{
    fs_die(FS_EXIT_CONNECTION, "cannot connect to %s: %s", path, framestat_strerror(error));
}

bool fs_daemon_away(const framestat_client *client, int error)
{
    if (error == -EREMOTEIO)
        return strstr(framestat_answer(client), "\"code\":\"busy\"") ||
               strstr(framestat_answer(client), "\"code\":\"shutdown\"");
    return error == -EPIPE || error == -ETIMEDOUT || error == -ENOENT || error == -ECONNREFUSED;
}

void fs_check(const framestat_client *client, int error)
{
    if (!error)
        return;
    bool away = fs_daemon_away(client, error);
    if (error != -EREMOTEIO)
        fs_die(away ? FS_EXIT_CONNECTION : FS_EXIT_FAILED, "%s", framestat_strerror(error));
    const cJSON *refusal = cJSON_Parse(framestat_answer(client));
    fs_die(away ? FS_EXIT_CONNECTION : FS_EXIT_USAGE, "%s (%s)", fs_string(refusal, "message"),
           fs_string(refusal, "code"));
}

double fs_number(const cJSON *object, const char *key)
{
    const cJSON *member = fs_member(object, key);
    if (cJSON_IsBool(member))
        return cJSON_IsTrue(member);
    return cJSON_IsNumber(member) ? member->valuedouble : NAN;
}

const char *fs_string(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(fs_member(object, key));
    return text ? text : "";
}

bool fs_line_has_type(const char *line, const char *type)
{
    static const char start[] = "{\"type\":\"";
    size_t skip = strlen(start), length = strlen(type);
    return strncmp(line, start, skip) == 0 && strncmp(line + skip, type, length) == 0 &&
           line[skip + length] == '"';
}
