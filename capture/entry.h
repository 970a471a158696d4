/* One camera of the cameras file. It never changes, and any thread may hold a reference. */
#pragma once

#include <cJSON.h>
#include <glib.h>

#define FS_GENICAM_PREFIX "genicam:"

enum fs_source_kind {
    FS_SOURCE_RTSP,
    FS_SOURCE_HTTP,
    FS_SOURCE_V4L2,
    FS_SOURCE_DESCRIPTION,
    FS_SOURCE_GENICAM
};

struct fs_entry {
    char *name;
    char *source; /* may hold a password, so it is never logged */
    enum fs_source_kind kind;
    double rate;    /* 0 for every frame */
    double timeout; /* seconds without a frame; 0 for no limit */
    gboolean timeout_given;
    char *settings;  /* a JSON object */
    cJSON *features; /* a list of named values, in the order to set them */
};

static inline struct fs_entry *fs_entry_ref(struct fs_entry *entry)
{
    return g_atomic_rc_box_acquire(entry);
}

static inline void fs_entry_clear(void *box)
{
    struct fs_entry *entry = box;
    g_free(entry->name);
    g_free(entry->source);
    cJSON_free(entry->settings);
    cJSON_Delete(entry->features);
}

static inline void fs_entry_unref(void *entry)
{
    g_atomic_rc_box_release_full(entry, fs_entry_clear);
}
