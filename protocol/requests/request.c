#include "protocol/requests/request.h"

#include "protocol/requests/name_list.h"

#define QUOTED(token) (int)FS_MIN((token)->bytes, 80), (token)->text

static const char key_names[FS_KEYS][16] = {[FS_KEY_WIDTH] = "width",
                                            [FS_KEY_HEIGHT] = "height",
                                            [FS_KEY_FORMAT] = "format",
                                            [FS_KEY_BUFFER] = "buffer",
                                            [FS_KEY_OFFSET] = "offset",
                                            [FS_KEY_ID] = "id",
                                            [FS_KEY_STRIDE] = "stride",
                                            [FS_KEY_SIZE] = "size",
                                            [FS_KEY_BAYER] = "bayer",
                                            [FS_KEY_FRAMES] = "frames",
                                            [FS_KEY_OUT] = "out",
                                            [FS_KEY_OP] = "op",
                                            [FS_KEY_STREAM] = "stream",
                                            [FS_KEY_NUMBER] = "number",
                                            [FS_KEY_CAPTURED] = "captured",
                                            [FS_KEY_FULL_SCALE] = "full_scale",
                                            [FS_KEY_NAME] = "name",
                                            [FS_KEY_KEEP] = "keep",
                                            [FS_KEY_FILTERED] = "filtered",
                                            [FS_KEY_MEASURE] = "measure",
                                            [FS_KEY_SHARED] = "shared",
                                            [FS_KEY_TIMEOUT] = "timeout",
                                            [FS_KEY_COMPRESSION] = "compression",
                                            [FS_KEY_ARRAYS] = "arrays",
                                            [FS_KEY_PLANE_OFFSETS] = "plane_offsets",
                                            [FS_KEY_PLANE_STRIDES] = "plane_strides",
                                            [FS_KEY_SPILL] = "spill"};

const char *fs_key_name(enum fs_key key)
{
    return key_names[key];
}

static enum fs_key find_key(const struct fs_token *token)
{
    char name[sizeof key_names[0]] = "";
    if (!fs_token_string(token, name, sizeof name))
        return FS_KEYS;
    enum fs_key key = 0;
    while (key < FS_KEYS && memcmp(name, key_names[key], sizeof name) != 0)
        key++;
    return key;
}

static void keep_first(struct fs_token *first, const struct fs_token *token)
{
    if (!first->text)
        *first = *token;
}

static void sort_member(void *context, const struct fs_token *name, const struct fs_token *value)
{
    struct fs_request *request = context;
    enum fs_key key = find_key(name);
    if (name->holds_nul || value->holds_nul)
        keep_first(&request->with_nul, name);
    if (key == FS_KEYS) {
        keep_first(&request->unknown, name);
    } else if (request->written & 1U << key) {
        keep_first(&request->repeated, name);
    } else {
        request->written |= 1U << key;
        request->given |= (uint32_t)(value->kind != FS_TOKEN_NULL) << key;
        request->values[key] = *value;
    }
}

bool fs_request_scan(struct fs_request *request, const char *text, size_t bytes, struct fs_json_fault *fault)
{
    request->written = request->given = 0;
    request->unknown.text = request->repeated.text = request->with_nul.text = NULL;
    return fs_json_scan(text, bytes, sort_member, request, fault);
}

static bool check_repeats(const struct fs_request *request, struct fs_error *error)
{
    return !request->repeated.text ||
           fs_fail(error, FS_BAD_REQUEST, "the key %.*s is repeated", QUOTED(&request->repeated));
}

bool fs_request_check_keys(const struct fs_request *request, uint32_t allowed, const char *what,
                           struct fs_error *error)
{
    uint32_t misplaced = request->written & ~allowed;
    if (!request->unknown.text && !misplaced)
        return check_repeats(request, error);

    struct fs_name_list known = {""};
    for (enum fs_key key = 0; key < FS_KEYS; key++)
        if (allowed & 1U << key)
            fs_name_list_add(&known, key_names[key]);
    char name[96];
    if (request->unknown.text)
        snprintf(name, sizeof name, "%.*s", QUOTED(&request->unknown));
    else
        snprintf(name, sizeof name, "\"%s\"", key_names[__builtin_ctz(misplaced)]);
    return fs_fail(error, FS_BAD_REQUEST, "unknown key %s in %s, which takes %s%s", name, what, known.text,
                   allowed & 1U << FS_KEY_WIDTH ? "; settings go in a line {\"op\":\"set\",...}" : "");
}

bool fs_request_refuse(const struct fs_request *request, enum fs_key key, const char *expected,
                       struct fs_error *error)
{
    const struct fs_token *value = fs_request_value(request, key);
    if (!value)
        return fs_fail(error, FS_BAD_REQUEST, "\"%s\" is missing; it must be %s", key_names[key], expected);
    return fs_fail(error, FS_BAD_REQUEST, "\"%s\" must be %s, not %.*s", key_names[key], expected,
                   QUOTED(value));
}

bool fs_request_buffer(const struct fs_request *request, int *buffer, struct fs_error *error)
{
    const struct fs_token *value = fs_request_value(request, FS_KEY_BUFFER);
    uint64_t number;
    if (!value || !fs_token_whole(value, &number) || number >= FS_MAX_BUFFERS)
        return fs_request_refuse(request, FS_KEY_BUFFER, "a whole number from 0 to 63", error);
    *buffer = (int)number;
    return true;
}

bool fs_request_boolean(const struct fs_request *request, enum fs_key key, bool *boolean,
                        struct fs_error *error)
{
    const struct fs_token *value = fs_request_value(request, key);
    if (!value)
        return true;
    *boolean = *value->text == 't';
    return *boolean || *value->text == 'f' || fs_request_refuse(request, key, "true or false", error);
}

bool fs_request_check_text(const struct fs_request *request, struct fs_error *error)
{
    if (!check_repeats(request, error))
        return false;
    if (request->with_nul.text)
        return fs_fail(error, FS_BAD_REQUEST, "%.*s must not hold \\u0000", QUOTED(&request->with_nul));
    return true;
}
