#include "client/command/references/uploads.h"

#include "client/command/options/settings.h"
#include "client/command/pictures/kinds.h"
#include "client/command/references/recording.h"

#include <stdlib.h>
#include <string.h>

struct fs_upload {
    char *name, *path;
    struct fs_frame_file file;
    struct fs_raw raw;
    uint64_t frames;
};

static void add(struct fs_uploads *uploads, char *name, const char *path)
{
    uploads->list = fs_need(reallocarray(uploads->list, uploads->count + 1, sizeof *uploads->list));
    uploads->list[uploads->count++] = (struct fs_upload){.name = name, .path = fs_need(strdup(path))};
}

bool fs_read_upload(const struct fs_option *option, const char *argument)
{
    const char *equals = strchr(argument, '=');
    if (!equals || equals == argument || !equals[1])
        return false;
    add(option->target, fs_need(strndup(argument, equals - argument)), equals + 1);
    return true;
}

bool fs_names_file(const char *text)
{
    static const char *const endings[] = {".pgm",  ".ppm",  ".pnm",   ".pfm", ".y4m",  ".jpg",
                                          ".jpeg", ".mjpg", ".mjpeg", ".raw", ".bslz4"};
    const char *dot = strrchr(text, '.');
    for (size_t i = 0; dot && i < FS_COUNT(endings); i++)
        if (strcasecmp(dot, endings[i]) == 0)
            return true;
    return strchr(text, '/') || fs_has_picture_ending(text);
}

static void take_path(void *context, cJSON *object, const char *key)
{
    struct fs_uploads *uploads = context;
    if (!fs_names_file(fs_string(object, key)))
        return;
    char *name = fs_print_text("%s-file-%zu", key, uploads->count + 1);
    add(uploads, name, fs_string(object, key));
    fs_need(cJSON_SetValuestring(cJSON_GetObjectItemCaseSensitive(object, key), name));
}

/* Raw frames often come with a mask that describes itself, so only a file of whole raw frames is raw, and
 * only its own name makes it compressed. */
static struct fs_raw describe(struct fs_frame_file *file, struct fs_raw raw)
{
    raw.compression = NULL;
    raw = fs_raw_of_file(&raw, file->name);
    bool fits = raw.compression || (raw.frame_bytes && fs_frame_file_bytes(file) % raw.frame_bytes == 0);
    return fits ? raw : (struct fs_raw){0};
}

void fs_uploads_settle(struct fs_uploads *uploads, cJSON *settings, const struct fs_raw *raw)
{
    fs_visit_references(settings, take_path, uploads);
    for (size_t i = 0; i < uploads->count; i++) {
        struct fs_upload *upload = &uploads->list[i];
        upload->file = (struct fs_frame_file){upload->path, -1};
        upload->raw = describe(&upload->file, *raw);
        upload->frames = fs_frame_file_count(&upload->file, &upload->raw);
    }
}

uint64_t fs_uploads_send(const struct fs_uploads *uploads, framestat_client *client)
{
    uint64_t frames = 0;
    for (size_t i = 0; i < uploads->count; i++) {
        const struct fs_upload *upload = &uploads->list[i];
        cJSON *request = fs_need(cJSON_CreateObject());
        fs_put(request, "name", cJSON_CreateString(upload->name));
        fs_put(request, "frames", cJSON_CreateNumber((double)upload->frames));
        fs_put(request, "measure", cJSON_CreateFalse());
        fs_record_files(client, request, &upload->file, 1, &upload->raw);
        cJSON_Delete(request);
        frames += upload->frames;
    }
    return frames;
}

void fs_uploads_destroy(struct fs_uploads *uploads)
{
    for (size_t i = 0; i < uploads->count; i++) {
        fs_frame_file_close(&uploads->list[i].file);
        free(uploads->list[i].name);
        free(uploads->list[i].path);
    }
    free(uploads->list);
}
