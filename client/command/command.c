#include "client/command/command.h"

#include "client/command/display.h"

#include <errno.h>
#include <fcntl.h>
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

static void (*report_failure)(void *context, const char *message);
static void *failure_context;

void fs_divert_failure(void (*report)(void *context, const char *message), void *context)
{
    report_failure = report;
    failure_context = context;
}

void fs_die(enum fs_exit code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (report_failure) {
        char message[4096];
        vsnprintf(message, sizeof message, format, arguments);
        report_failure(failure_context, message);
        abort();
    }
    /* Never unlocked: of several threads that fail together, one speaks. */
    flockfile(stderr);
    fflush(stdout);
    say(format, arguments);
    va_end(arguments);
    quick_exit(code);
}

void *fs_need(void *allocated)
{
    if (!allocated)
        fs_die(FS_EXIT_FAILED, "out of memory");
    return allocated;
}

char *fs_print_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return fs_need(length < 0 ? NULL : text);
}

void fs_close_text(FILE *text)
{
    if (ferror(text) || fclose(text) != 0)
        fs_need(NULL);
}

void fs_flush_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fs_die(FS_EXIT_FAILED, "cannot write the output: %s", strerror(errno));
}

void fs_need_standard_input(bool implied)
{
    if (implied && isatty(STDIN_FILENO))
        fs_die(FS_EXIT_USAGE, "name some files, or pipe frames in; see --help");
    if (fcntl(STDIN_FILENO, F_GETFL) & (O_PATH | O_WRONLY))
        fs_die(FS_EXIT_USAGE, "standard input is not open for reading; name some files, or pipe frames in");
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

int fs_ask(framestat_client *client, const char *op, const cJSON *arguments)
{
    char *text = fs_need(cJSON_PrintUnformatted(arguments));
    int error = framestat_command(client, op, text);
    free(text);
    return error;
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

bool fs_ask_about(framestat_client *client, const char *op, const char *key, const char *name)
{
    cJSON *request = fs_need(cJSON_CreateObject());
    fs_put(request, key, cJSON_CreateString(name));
    int error = fs_ask(client, op, request);
    cJSON_Delete(request);
    if (error != -EREMOTEIO || fs_daemon_away(client, error)) {
        fs_check(client, error);
        return true;
    }
    cJSON *refusal = cJSON_Parse(framestat_answer(client));
    fs_say("%s: %s (%s)", name, fs_string(refusal, "message"), fs_string(refusal, "code"));
    cJSON_Delete(refusal);
    return false;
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

bool fs_put(cJSON *object, const char *key, cJSON *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    if (!cJSON_AddItemToObject(object, key, fs_need(value)))
        fs_need(NULL);
    return true;
}

bool fs_lists(const cJSON *list, const char *name)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, list)
        if (strcmp(cJSON_IsString(entry) ? entry->valuestring : fs_string(entry, "name"), name) == 0)
            return true;
    return false;
}

bool fs_line_has_type(const char *line, const char *type)
{
    static const char start[] = "{\"type\":\"";
    size_t skip = strlen(start), length = strlen(type);
    return strncmp(line, start, skip) == 0 && strncmp(line + skip, type, length) == 0 &&
           line[skip + length] == '"';
}
