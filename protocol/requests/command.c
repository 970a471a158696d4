#include "protocol/requests/command.h"

#include "protocol/requests/operator_json.h"

#include <cJSON.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_TIMEOUT 10

static bool parse(struct fs_command *command, const struct fs_request *request, const char *line,
                  size_t bytes, struct fs_error *error)
{
    if (!fs_request_check_text(request, error))
        return false;
    errno = 0;
    command->json = cJSON_ParseWithLength(line, bytes);
    if (command->json)
        return true;
    /* The line is valid JSON, so cJSON has only these two reasons. */
    return errno == ENOMEM
               ? fs_fail(error, FS_INTERNAL, "out of memory")
               : fs_fail(error, FS_BAD_REQUEST, "the command holds a number of over 63 characters");
}

static bool read_name(char *name, const struct fs_request *request, struct fs_error *error)
{
    const struct fs_token *value = fs_request_value(request, FS_KEY_NAME);
    return (value && fs_token_string(value, name, FS_MAX_REFERENCE_NAME + 1) && fs_is_reference_name(name)) ||
           fs_request_refuse(request, FS_KEY_NAME,
                             "1 to 64 of A-Z a-z 0-9 _ - . that start with a letter or digit", error);
}

/* These leave the value as it is if the key is absent. */
static bool read_frames(const struct fs_request *request, uint32_t *frames, struct fs_error *error)
{
    const struct fs_token *value = fs_request_value(request, FS_KEY_FRAMES);
    uint64_t number = *frames;
    if (value && (!fs_token_whole(value, &number) || !number || number > UINT32_MAX))
        return fs_request_refuse(request, FS_KEY_FRAMES, "a whole number from 1 to 4294967295", error);
    *frames = number;
    return true;
}

static bool read_keep(const struct fs_request *request, enum fs_keep *keep, struct fs_error *error)
{
    static const char *const names[FS_KEEPS] = {[FS_KEEP_MEAN] = "mean",
                                                [FS_KEEP_VARIANCE] = "variance",
                                                [FS_KEEP_SUM] = "sum",
                                                [FS_KEEP_MIN] = "min",
                                                [FS_KEEP_MAX] = "max"};
    const struct fs_token *value = fs_request_value(request, FS_KEY_KEEP);
    char name[16];
    if (!value)
        return true;
    if (fs_token_string(value, name, sizeof name))
        for (*keep = 0; *keep < FS_KEEPS; ++*keep)
            if (strcmp(name, names[*keep]) == 0)
                return true;
    return fs_request_refuse(request, FS_KEY_KEEP, "mean, variance, sum, min or max", error);
}

static bool read_source(struct fs_record_request *record, const struct fs_request *request,
                        struct fs_error *error)
{
    const struct fs_token *stream = fs_request_value(request, FS_KEY_STREAM);
    const struct fs_token *timeout = fs_request_value(request, FS_KEY_TIMEOUT);
    record->has_stream = stream;
    if (stream && !fs_token_string(stream, record->stream, sizeof record->stream))
        return fs_request_refuse(request, FS_KEY_STREAM, "a name of up to 256 bytes", error);
    if (!timeout)
        return true;
    if (!stream)
        return fs_fail(error, FS_BAD_REQUEST, "\"timeout\" needs \"stream\"");
    record->timeout = timeout->kind == FS_TOKEN_NUMBER ? strtod(timeout->text, NULL) : 0;
    return (record->timeout > 0 && record->timeout <= 1e9) ||
           fs_request_refuse(request, FS_KEY_TIMEOUT, "seconds above 0, up to 1000000000", error);
}

static bool read_record(struct fs_record_request *record, const struct fs_request *request,
                        struct fs_error *error)
{
    *record = (struct fs_record_request){
        .frames = 1, .keep = FS_KEEP_MEAN, .measure = true, .timeout = DEFAULT_TIMEOUT};
    if (!read_name(record->name, request, error) || !read_frames(request, &record->frames, error) ||
        !read_keep(request, &record->keep, error) || !read_source(record, request, error) ||
        !fs_request_boolean(request, FS_KEY_FILTERED, &record->filtered, error) ||
        !fs_request_boolean(request, FS_KEY_MEASURE, &record->measure, error) ||
        !fs_request_boolean(request, FS_KEY_SHARED, &record->shared, error))
        return false;
    return record->measure || (!record->filtered && !record->has_stream) ||
           fs_fail(error, FS_BAD_REQUEST, "\"measure\": false is for an upload, and can't go with \"%s\"",
                   record->filtered ? "filtered" : "stream");
}

static bool read_forget(struct fs_command *command, const struct fs_request *request,
                        struct fs_message *message, struct fs_error *error)
{
    const struct fs_token *stream = fs_request_value(request, FS_KEY_STREAM);
    if (!stream)
        return read_name(command->record.name, request, error);
    if (fs_request_value(request, FS_KEY_NAME))
        return fs_fail(error, FS_BAD_REQUEST,
                       "forget takes \"name\" for a reference or \"stream\", not both");
    message->kind = FS_MESSAGE_FORGET_STREAM;
    command->operation = (struct fs_operator_request){.stream = command->record.stream};
    return fs_token_string(stream, command->record.stream, sizeof command->record.stream) ||
           fs_request_refuse(request, FS_KEY_STREAM, "a name of up to 256 bytes", error);
}

static const struct operation {
    const char *name;
    enum fs_message_kind kind;
    uint32_t keys; /* 0 for a command that is read with cJSON */
} operations[] = {
    {"set", FS_MESSAGE_SET, 0},
    {"status", FS_MESSAGE_STATUS, 0},
    {"attach", FS_MESSAGE_ATTACH, 1U << FS_KEY_BUFFER},
    {"detach", FS_MESSAGE_DETACH, 1U << FS_KEY_BUFFER},
    {"watch", FS_MESSAGE_WATCH, 0},
    {"tune", FS_MESSAGE_TUNE, 0},
    {"learn", FS_MESSAGE_LEARN, 0},
    {"record", FS_MESSAGE_RECORD,
     1U << FS_KEY_NAME | 1U << FS_KEY_FRAMES | 1U << FS_KEY_KEEP | 1U << FS_KEY_FILTERED |
         1U << FS_KEY_MEASURE | 1U << FS_KEY_SHARED | 1U << FS_KEY_STREAM | 1U << FS_KEY_TIMEOUT},
    {"fetch", FS_MESSAGE_FETCH, 1U << FS_KEY_NAME},
    {"forget", FS_MESSAGE_FORGET, 1U << FS_KEY_NAME | 1U << FS_KEY_STREAM},
};

static const struct operation *find_operation(const struct fs_token *op)
{
    char name[8];
    if (!op || !fs_token_string(op, name, sizeof name))
        return NULL;
    for (size_t i = 0; i < FS_COUNT(operations); i++)
        if (strcmp(name, operations[i].name) == 0)
            return &operations[i];
    return NULL;
}

bool fs_command_read(struct fs_command *command, const struct fs_request *request, const char *line,
                     size_t bytes, struct fs_message *message, struct fs_error *error)
{
    const struct operation *operation = find_operation(fs_request_value(request, FS_KEY_OP));
    if (!operation)
        return fs_request_refuse(request, FS_KEY_OP,
                                 "set, status, attach, detach, watch, record, fetch, forget, tune or learn",
                                 error);
    message->kind = operation->kind;
    message->operation = &command->operation;
    message->record = &command->record;
    message->name = command->record.name;
    if (!operation->keys) {
        bool parsed = parse(command, request, line, bytes, error);
        message->settings = command->json; /* the keys of `set` are checked where they are applied */
        return parsed &&
               (operation->kind == FS_MESSAGE_SET ||
                fs_operator_request_read(&command->operation, operation->kind, command->json, error));
    }
    if (!fs_request_check_keys(request, operation->keys | 1U << FS_KEY_OP, operation->name, error))
        return false;
    switch (operation->kind) {
    case FS_MESSAGE_RECORD:
        return read_record(&command->record, request, error);
    case FS_MESSAGE_FETCH:
        return read_name(command->record.name, request, error);
    case FS_MESSAGE_FORGET:
        return read_forget(command, request, message, error);
    default:
        return fs_request_buffer(request, &message->buffer, error);
    }
}
