/* The table of sample types: what a plane holds once it is unpacked. */
#pragma once

#include "stats/util.h"

#include <float.h>

enum fs_number_kind { FS_UNSIGNED, FS_SIGNED, FS_FLOAT };

/* X(name, Type, kind, Column, Line, least, largest, image)
 * - `Column` adds up a few rows of one column, and is twice as large as `Type`.
 * - `Line` adds up a whole row or column.
 * - `image` is the format of a plane in a reply. */
// clang-format off
#define FS_SAMPLES(X) \
    X(U8,  uint8_t,  FS_UNSIGNED, uint16_t, uint32_t, 0,         UINT8_MAX,  "gray8") \
    X(U16, uint16_t, FS_UNSIGNED, uint32_t, uint32_t, 0,         UINT16_MAX, "gray16") \
    X(F32, float,    FS_FLOAT,    double,   double,   -FLT_MAX,  FLT_MAX,    "gray32f") \
    X(S16, int16_t,  FS_SIGNED,   int32_t,  int32_t,  INT16_MIN, INT16_MAX,  "gray16s") \
    X(U32, uint32_t, FS_UNSIGNED, uint64_t, uint64_t, 0,         UINT32_MAX, "gray32") \
    X(S32, int32_t,  FS_SIGNED,   int64_t,  int64_t,  INT32_MIN, INT32_MAX,  "gray32s")
// clang-format on

/* Code that differs by type says so in a switch without a default, or asserts what it assumes of each row, so
 * a new row doesn't compile until it is handled everywhere. */
#pragma GCC diagnostic error "-Wswitch"

#define FS_SAMPLE_NAME(name, ...) FS_##name,
enum fs_sample { FS_SAMPLES(FS_SAMPLE_NAME) };

#define FS_SAMPLE_ONE(...) +1 // NOLINT(bugprone-macro-parentheses)
#define FS_SAMPLE_TYPES (0 FS_SAMPLES(FS_SAMPLE_ONE))

/* What an array of totals is made of. */
enum fs_cell { FS_CELL_U32, FS_CELL_U64, FS_CELL_F64, FS_CELL_S32, FS_CELL_S64 };

#define FS_CELL_OF(kind, Type)                                                                               \
    ((kind) == FS_FLOAT    ? FS_CELL_F64                                                                     \
     : (kind) == FS_SIGNED ? (sizeof(Type) == 4 ? FS_CELL_S32 : FS_CELL_S64)                                 \
                           : (sizeof(Type) == 4 ? FS_CELL_U32 : FS_CELL_U64))

struct fs_sample_type {
    uint32_t bytes, column_bytes;
    bool is_float, is_signed;          /* the second is for integers */
    enum fs_cell line_cell, wide_cell; /* the second adds up a whole plane */
    double least, largest;
    const char *image_format;
};

#define FS_SAMPLE_ROW(name, Type, kind, Column, Line, least, largest, image)                                 \
    {sizeof(Type),                                                                                           \
     sizeof(Column),                                                                                         \
     (kind) == FS_FLOAT,                                                                                     \
     (kind) == FS_SIGNED,                                                                                    \
     FS_CELL_OF(kind, Line),                                                                                 \
     FS_CELL_OF(kind, uint64_t),                                                                             \
     least,                                                                                                  \
     largest,                                                                                                \
     image},

/* In the header, so that a kernel made for one type sees constants. */
static const struct fs_sample_type fs_samples[FS_SAMPLE_TYPES] = {FS_SAMPLES(FS_SAMPLE_ROW)};

static inline uint32_t fs_sample_bytes(enum fs_sample sample)
{
    return fs_samples[sample].bytes;
}

static inline bool fs_sample_is_float(enum fs_sample sample)
{
    return fs_samples[sample].is_float;
}
