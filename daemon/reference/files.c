#include "daemon/reference/files.h"

#include "daemon/base/log.h"
#include "protocol/containers/npy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SUFFIX ".npy"
#define FILE_NAME_BYTES (FS_MAX_REFERENCE_NAME + sizeof SUFFIX)

struct loader {
    const struct fs_folder *folder;
    struct fs_store *store;
    struct fs_reference_table *table;
    uint8_t buffer[FS_NPY_MAX_HEADER];
};

static bool read_piece(struct loader *loader, int fd, uint64_t offset, size_t bytes, struct fs_error *error)
{
    ssize_t count = pread(fd, loader->buffer, bytes, (off_t)offset);
    return count == (ssize_t)bytes ||
           fs_fail(error, FS_INTERNAL, "%s", count < 0 ? strerror(errno) : "it could not be read to its end");
}

static bool check_shape(const struct fs_npy *npy, uint64_t file_bytes, struct fs_error *error)
{
    if (npy->dimensions != 2)
        return fs_fail(error, FS_BAD_FRAME, "a reference has 2 dimensions, and this array has %" PRIu32,
                       npy->dimensions);
    if (!npy->data_bytes || npy->shape[0] > FS_MAX_SIDE || npy->shape[1] > FS_MAX_SIDE)
        return fs_fail(error, FS_BAD_FRAME, "a reference has 1 to %d pixels a side", FS_MAX_SIDE);
    return npy->data_offset + npy->data_bytes <= file_bytes ||
           fs_fail(error, FS_BAD_FRAME, "it is cut short: it has %" PRIu64 " of %" PRIu64 " bytes",
                   file_bytes, npy->data_offset + npy->data_bytes);
}

static bool read_values(struct loader *loader, int fd, const struct fs_npy *npy, float *values,
                        struct fs_error *error)
{
    uint64_t items = npy->shape[0] * npy->shape[1], step = sizeof loader->buffer / npy->item_bytes;
    for (uint64_t first = 0; first < items; first += step) {
        uint64_t count = FS_MIN(step, items - first);
        if (!read_piece(loader, fd, npy->data_offset + first * npy->item_bytes, count * npy->item_bytes,
                        error))
            return false;
        fs_npy_read_items(npy, loader->buffer, first, count, values);
    }
    return true;
}

static bool read_reference(struct loader *loader, int fd, uint64_t file_bytes, const char *name,
                           struct fs_error *error)
{
    struct fs_npy npy;
    size_t first_bytes = FS_MIN(file_bytes, sizeof loader->buffer);
    if (!read_piece(loader, fd, 0, first_bytes, error) ||
        !fs_npy_read_header(&npy, loader->buffer, first_bytes, error) ||
        !check_shape(&npy, file_bytes, error) ||
        !fs_store_take(loader->store, fs_reference_bytes(npy.shape[1], npy.shape[0]), error))
        return false;
    struct fs_named_reference *reference =
        fs_named_reference_create(loader->store, name, npy.shape[1], npy.shape[0], npy.frames, error);
    bool loaded = reference && read_values(loader, fd, &npy, reference->plane.values, error) &&
                  fs_named_reference_seal(reference, error) &&
                  fs_reference_table_put(loader->table, reference, error);
    fs_named_reference_release(reference);
    return loaded;
}

static bool load(struct loader *loader, const char *file, struct fs_error *error)
{
    char name[FS_MAX_REFERENCE_NAME + 2];
    snprintf(name, sizeof name, "%.*s", (int)(strlen(file) - strlen(SUFFIX)), file);
    if (!fs_is_reference_name(name))
        return fs_fail(error, FS_BAD_FRAME,
                       "a name has 1 to 64 of A-Z a-z 0-9 _ - . and starts with a letter or digit");
    uint64_t bytes;
    int fd = fs_folder_read(loader->folder, file, &bytes, error);
    if (fd < 0)
        return false;
    bool loaded = read_reference(loader, fd, bytes, name, error);
    close(fd);
    return loaded;
}

static void load_or_log(void *context, const char *file)
{
    struct loader *loader = context;
    struct fs_error error;
    if (!loader->store->fault->broken && !load(loader, file, &error))
        fs_log(LOG_WARNING, "%s/%s is left as it is, and not used: %s", loader->folder->path, file,
               error.message);
}

bool fs_reference_files_load(const struct fs_folder *folder, struct fs_store *store,
                             struct fs_reference_table *table, struct fs_error *error)
{
    struct loader loader = {.folder = folder, .store = store, .table = table};
    if (!fs_folder_list(folder, SUFFIX, load_or_log, &loader, error))
        return false;
    return !store->fault->broken ||
           fs_fail(error, FS_INTERNAL, "the engine failed: %s", store->fault->cause.message);
}

bool fs_reference_file_write(const struct fs_folder *folder, const struct fs_named_reference *reference,
                             struct fs_error *error)
{
    char file[FILE_NAME_BYTES], header[FS_NPY_WRITTEN_HEADER];
    snprintf(file, sizeof file, "%s" SUFFIX, reference->name);
    fs_npy_write_header(header, reference->plane.width, reference->plane.height, reference->frames);
    const struct iovec parts[] = {{header, sizeof header},
                                  {reference->plane.values, fs_named_reference_bytes(reference)}};
    return fs_folder_write(folder, file, parts, FS_COUNT(parts), error);
}

bool fs_reference_file_remove(const struct fs_folder *folder, const char *name, struct fs_error *error)
{
    char file[FILE_NAME_BYTES];
    snprintf(file, sizeof file, "%s" SUFFIX, name);
    return fs_folder_remove(folder, file, error);
}
