#include "client/command/pictures/picture.h"

#include "protocol/containers/npy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void fs_picture_allocate(struct fs_picture *picture)
{
    if (!picture->width || !picture->height || picture->width > FS_MAX_SIDE || picture->height > FS_MAX_SIDE)
        fs_refuse("a frame of %" PRIu64 "x%" PRIu64 " is empty, or has a side of over 65,535", picture->width,
                  picture->height);
    if (fs_picture_bytes(picture) > FS_MOST_PICTURE_BYTES)
        fs_refuse("a frame of %" PRIu64 "x%" PRIu64 " takes over 2 GiB; cut it into parts", picture->width,
                  picture->height);
    picture->samples = fs_need(malloc(fs_picture_bytes(picture)));
}

static void swap_bytes(void *items, size_t count, unsigned item_bytes)
{
    if (item_bytes == 2)
        for (uint16_t *at = items, *end = at + count; at < end; at++)
            *at = __builtin_bswap16(*at);
    if (item_bytes == 4)
        for (uint32_t *at = items, *end = at + count; at < end; at++)
            *at = __builtin_bswap32(*at);
    if (item_bytes == 8)
        for (uint64_t *at = items, *end = at + count; at < end; at++)
            *at = __builtin_bswap64(*at);
}

static void replace_samples(struct fs_picture *picture, void *samples, unsigned item_bytes)
{
    free(picture->samples);
    picture->samples = samples;
    picture->item_bytes = item_bytes;
}

static void convert_booleans(struct fs_picture *picture, size_t count)
{
    for (uint8_t *at = picture->samples, *end = at + count; at < end; at++)
        *at = *at != 0;
    picture->kind = 'u';
    picture->full_scale = 1;
}

static void widen_signed_bytes(struct fs_picture *picture, size_t count)
{
    const uint8_t *bytes = picture->samples;
    int16_t *words = fs_need(reallocarray(NULL, count, sizeof *words));
    for (size_t i = 0; i < count; i++)
        words[i] = (int16_t)((bytes[i] ^ 128) - 128);
    replace_samples(picture, words, sizeof *words);
    picture->full_scale = picture->full_scale ? picture->full_scale : INT8_MAX;
}

/* Each frame is signed or not as its own values need. */
static void narrow_integers(struct fs_picture *picture, size_t count)
{
    const uint64_t *wide = (const uint64_t *)picture->samples;
    uint32_t *narrow = fs_need(reallocarray(NULL, count, sizeof *narrow));
    bool fit_unsigned = true, fit_signed = picture->kind == 'i';
    for (size_t i = 0; i < count; i++) {
        fit_unsigned &= wide[i] <= UINT32_MAX;
        fit_signed &= (int64_t)wide[i] >= INT32_MIN && (int64_t)wide[i] <= INT32_MAX;
        narrow[i] = (uint32_t)wide[i];
    }
    if (!fit_unsigned && !fit_signed)
        fs_refuse("a frame's integers fit neither int32 nor uint32; save floats to have them rounded");
    replace_samples(picture, narrow, sizeof *narrow);
    picture->kind = fit_signed ? 'i' : 'u';
}

static void convert_floats(struct fs_picture *picture, size_t count)
{
    float *floats = fs_need(reallocarray(NULL, count, sizeof *floats));
    fs_npy_read_items(&(struct fs_npy){.kind = 'f', .item_bytes = picture->item_bytes}, picture->samples, 0,
                      count, floats);
    replace_samples(picture, floats, sizeof *floats);
}

static const char *find_format(const struct fs_picture *picture)
{
    bool is_float = picture->kind == 'f', is_signed = picture->kind == 'i';
    for (const struct fs_sample_type *type = fs_samples; type < fs_samples + FS_SAMPLE_TYPES; type++)
        if (picture->channels == 1 && type->bytes == picture->item_bytes && type->is_float == is_float &&
            type->is_signed == is_signed)
            return type->image_format;
    if (!is_float && (is_signed || picture->item_bytes > 2))
        fs_refuse("its colours are signed or have over 16 bits; save each colour as a page of its own");
    return is_float ? "rgb32f" : picture->item_bytes == 2 ? "rgb48" : "rgb24";
}

const char *fs_picture_convert(struct fs_picture *picture)
{
    size_t count = fs_picture_bytes(picture) / picture->item_bytes;
    if (picture->big_endian)
        swap_bytes(picture->samples, count, picture->item_bytes);
    picture->big_endian = false;
    if (picture->kind == 'b')
        convert_booleans(picture, count);
    else if (picture->kind == 'f' && picture->item_bytes != sizeof(float))
        convert_floats(picture, count);
    else if (picture->kind == 'i' && picture->item_bytes == 1)
        widen_signed_bytes(picture, count);
    else if (picture->item_bytes == 8)
        narrow_integers(picture, count);
    return find_format(picture);
}
