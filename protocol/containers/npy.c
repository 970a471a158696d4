#include "protocol/containers/npy.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MAGIC_BYTES (sizeof FS_NPY_MAGIC - 1)
#define FORMAT_VERSION 1

/* The header's text is a Python dictionary. */
struct text {
    const char *at, *end;
};

static bool take(struct text *text, const char *word)
{
    while (text->at < text->end && (*text->at == ' ' || *text->at == '\t' || *text->at == '\n'))
        text->at++;
    size_t length = strlen(word);
    bool found = (size_t)(text->end - text->at) >= length && memcmp(text->at, word, length) == 0;
    text->at += found ? length : 0;
    return found;
}

static bool take_whole(struct text *text, uint64_t *value)
{
    take(text, "");
    const char *start = text->at;
    for (*value = 0; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *text->at - '0', value))
            return false;
    return text->at > start;
}

static bool take_string(struct text *text, char *string, size_t capacity)
{
    if (!take(text, "'") && !take(text, "\""))
        return false;
    const char *close = memchr(text->at, text->at[-1], FS_MIN((size_t)(text->end - text->at), capacity));
    if (!close)
        return false;
    *(char *)mempcpy(string, text->at, close - text->at) = '\0';
    text->at = close + 1;
    return true;
}

static bool damaged(struct fs_error *error)
{
    return fs_fail(error, FS_BAD_FRAME, "the .npy header is damaged");
}

static bool read_type(struct fs_npy *npy, struct text *text, struct fs_error *error)
{
    static const char *const known[] = {"b1", "u1", "u2", "u4", "u8", "i1",
                                        "i2", "i4", "i8", "f2", "f4", "f8"};
    char type[16] = "";
    bool plain = take_string(text, type, sizeof type);
    const char *name = type + (*type && strchr("<>|=", *type));
    for (size_t i = 0; i < FS_COUNT(known); i++) {
        if (strcmp(name, known[i]) == 0) {
            npy->kind = name[0];
            npy->item_bytes = name[1] - '0';
            npy->big_endian = *type == '>';
            return true;
        }
    }
    return fs_fail(error, FS_BAD_FRAME,
                   "the .npy's dtype is %s, not booleans, integers or floats of up to 64 bits",
                   plain ? type : "a structure");
}

static bool read_shape(struct fs_npy *npy, struct text *text, struct fs_error *error)
{
    if (!take(text, "("))
        return damaged(error);
    for (npy->dimensions = 0; !take(text, ")"); take(text, ",")) {
        if (npy->dimensions == FS_NPY_MAX_DIMENSIONS)
            return fs_fail(error, FS_BAD_FRAME, "the .npy has over %d dimensions", FS_NPY_MAX_DIMENSIONS);
        if (!take_whole(text, &npy->shape[npy->dimensions++]))
            return damaged(error);
        take(text, "L"); /* Python 2 wrote these */
    }
    return true;
}

static bool read_order(struct fs_npy *npy, struct text *text, struct fs_error *error)
{
    npy->fortran_order = take(text, "True");
    return npy->fortran_order || take(text, "False") || damaged(error);
}

static bool read_dictionary(struct fs_npy *npy, struct text *text, struct fs_error *error)
{
    static const struct {
        const char *key;
        bool (*read)(struct fs_npy *npy, struct text *text, struct fs_error *error);
    } members[] = {{"descr", read_type}, {"fortran_order", read_order}, {"shape", read_shape}};
    unsigned seen = 0;
    if (!take(text, "{"))
        return damaged(error);
    for (; !take(text, "}"); take(text, ",")) {
        char key[16];
        if (!take_string(text, key, sizeof key) || !take(text, ":"))
            return damaged(error);
        size_t i = 0;
        while (i < FS_COUNT(members) && strcmp(key, members[i].key) != 0)
            i++;
        if (i == FS_COUNT(members))
            return damaged(error);
        if (!members[i].read(npy, text, error))
            return false;
        seen |= 1U << i;
    }
    return seen == (1U << FS_COUNT(members)) - 1 || damaged(error);
}

static bool read_comment(struct fs_npy *npy, struct text *text, struct fs_error *error)
{
    uint64_t version;
    npy->frames = 1;
    if (!take(text, "# framestat "))
        return true;
    if (!take_whole(text, &version))
        return damaged(error);
    if (version != FORMAT_VERSION)
        return fs_fail(error, FS_BAD_FRAME,
                       "the .npy has version %" PRIu64 " of framestat's format, and this program reads %d",
                       version, FORMAT_VERSION);
    return (take(text, "frames=") && take_whole(text, &npy->frames) && npy->frames &&
            npy->frames <= UINT32_MAX) ||
           damaged(error);
}

static uint64_t read_bits(const uint8_t *bytes, unsigned count, bool big_endian)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < count; i++)
        bits = bits << 8 | bytes[big_endian ? i : count - 1 - i];
    return bits;
}

bool fs_npy_read_header(struct fs_npy *npy, const uint8_t *bytes, size_t count, struct fs_error *error)
{
    *npy = (struct fs_npy){0};
    if (count < MAGIC_BYTES + 6 || memcmp(bytes, FS_NPY_MAGIC, MAGIC_BYTES) != 0)
        return fs_fail(error, FS_BAD_FRAME, "it is not a .npy file, as numpy.save() writes them");
    unsigned version = bytes[MAGIC_BYTES], length_bytes = version == 1 ? 2 : 4;
    if (version < 1 || version > 3)
        return fs_fail(error, FS_BAD_FRAME, "the .npy has version %u, not 1, 2 or 3", version);
    size_t start = MAGIC_BYTES + 2 + length_bytes;
    npy->data_offset = start + read_bits(bytes + MAGIC_BYTES + 2, length_bytes, false);
    if (npy->data_offset > count)
        return fs_fail(error, FS_BAD_FRAME, "the .npy header is cut short, or longer than 64 KiB");

    struct text text = {(const char *)bytes + start, (const char *)bytes + npy->data_offset};
    if (!read_dictionary(npy, &text, error) || !read_comment(npy, &text, error))
        return false;
    npy->data_bytes = npy->item_bytes;
    for (uint32_t i = 0; i < npy->dimensions; i++)
        if (__builtin_mul_overflow(npy->data_bytes, npy->shape[i], &npy->data_bytes) ||
            npy->data_bytes > INT64_MAX)
            return damaged(error);
    return true;
}

static float half_value(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float value = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexpf((float)(fraction + 1024), exponent - 25)
                                 : ldexpf((float)fraction, -24);
    return bits >> 15 ? -value : value;
}

/* In the host's byte order. A signed integer's sign is extended. */
static uint64_t item_bits(const struct fs_npy *npy, const uint8_t *item)
{
    uint64_t bits = read_bits(item, npy->item_bytes, npy->big_endian);
    unsigned unused_bits = (64 - 8 * npy->item_bytes) % 64;
    return npy->kind == 'i' ? (uint64_t)((int64_t)(bits << unused_bits) >> unused_bits) : bits;
}

static float item_value(const struct fs_npy *npy, const uint8_t *item)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {item_bits(npy, item)};
    if (npy->kind == 'b')
        return value.bits != 0;
    if (npy->kind == 'u')
        return (float)value.bits;
    if (npy->kind == 'i')
        return (float)(int64_t)value.bits;
    return npy->item_bytes == 2   ? half_value(value.bits)
           : npy->item_bytes == 4 ? value.narrow
                                  : (float)value.wide;
}

void fs_npy_read_items(const struct fs_npy *npy, const uint8_t *items, uint64_t first, uint64_t count,
                       float *plane)
{
    if (npy->kind == 'f' && npy->item_bytes == sizeof *plane && !npy->big_endian && !npy->fortran_order) {
        memcpy(plane + first, items, count * sizeof *plane);
        return;
    }
    if (npy->kind == 'f' && npy->item_bytes == sizeof(double) && !npy->big_endian && !npy->fortran_order) {
        for (uint64_t i = 0; i < count; i++) {
            double value;
            memcpy(&value, items + i * sizeof value, sizeof value);
            plane[first + i] = (float)value;
        }
        return;
    }
    uint64_t height = npy->shape[0], width = npy->shape[1];
    for (uint64_t i = first; i < first + count; i++, items += npy->item_bytes)
        plane[npy->fortran_order ? i % height * width + i / height : i] = item_value(npy, items);
}

void fs_npy_write_header(char *header, uint32_t width, uint32_t height, uint32_t frames)
{
    static const char start[] = FS_NPY_MAGIC "\x01\x00\x76"; /* version 1.0; with its 0, the text's length */
    _Static_assert(sizeof start + 0x76 == FS_NPY_WRITTEN_HEADER, "the length is that of the rest");
    char text[2 * FS_NPY_WRITTEN_HEADER];
    int length = snprintf(text, sizeof text,
                          "{'descr': '<f4', 'fortran_order': False, 'shape': (%" PRIu32 ", %" PRIu32
                          "), } # framestat %d frames=%" PRIu32,
                          height, width, FORMAT_VERSION, frames);
    memset(header, ' ', FS_NPY_WRITTEN_HEADER);
    memcpy(mempcpy(header, start, sizeof start), text, length);
    header[FS_NPY_WRITTEN_HEADER - 1] = '\n';
}
