/* A scene as bytes: a header, its tiles, and a checksum of both. Numbers are little-endian, as the host's. */
#include "health/scene.h"

#include <string.h>

#define MAGIC "fs-scene"
#define VERSION 1 /* a new definition of a view or a grid needs a new one */

struct header {
    char magic[sizeof MAGIC - 1];
    uint32_t version;
    struct fs_grid grid; /* zeros for no scene */
    float white;
};

#define TILE_BYTES sizeof(struct fs_mean_tile)

_Static_assert(sizeof(struct header) + FS_MAX_TILES * TILE_BYTES + sizeof(uint32_t) <= FS_SCENE_SAVED_BYTES,
               "the largest scene must fit");

/* FNV-1a, a word at a time. */
static uint32_t checksum(const uint8_t *bytes, size_t size)
{
    uint32_t hash = 2166136261U, word;
    for (size_t at = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash = (hash ^ word) * 16777619U;
    }
    return hash;
}

size_t fs_scene_save(struct fs_scene *scene, uint8_t bytes[static FS_SCENE_SAVED_BYTES])
{
    struct header header = {.version = VERSION};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    if (scene->learned) {
        header.grid = scene->grid;
        header.white = scene->mean.white;
        scene->age = 0;
    }
    scene->changed = false;
    uint8_t *at = mempcpy(bytes, &header, sizeof header);
    at = mempcpy(at, scene->mean.tiles, fs_grid_tiles(&header.grid) * TILE_BYTES);
    uint32_t sum = checksum(bytes, at - bytes);
    return (uint8_t *)mempcpy(at, &sum, sizeof sum) - bytes;
}

const char *fs_scene_load(struct fs_scene *scene, const uint8_t *bytes, size_t size)
{
    static const char damaged[] = "it is damaged";
    struct header header;
    uint32_t sum;
    if (size < sizeof header.magic || memcmp(bytes, MAGIC, sizeof header.magic) != 0)
        return "it is not a learned scene";
    if (size < sizeof header + sizeof sum)
        return damaged;
    memcpy(&header, bytes, sizeof header);
    if (header.version != VERSION)
        return "it is from another version of framestat";

    /* A grid that no frame has does no harm: the first frame starts afresh. */
    uint64_t tiles = (uint64_t)header.grid.tiles_x * header.grid.tiles_y;
    size -= sizeof sum;
    memcpy(&sum, bytes + size, sizeof sum);
    if (tiles > FS_MAX_TILES || size != sizeof header + tiles * TILE_BYTES || sum != checksum(bytes, size))
        return damaged;

    struct fs_scene loaded = {.grid = header.grid, .learned = tiles, .mean.white = header.white};
    memcpy(loaded.mean.tiles, bytes + sizeof header, tiles * TILE_BYTES);
    if (!fs_mean_is_sound(&loaded.mean))
        return damaged;
    *scene = loaded;
    return NULL;
}
