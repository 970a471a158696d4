/* JPEGs for tests, written by libjpeg. */
#pragma once

#include "stats/util.h"

struct jpeg {
    uint8_t *bytes; /* the caller frees it; it is exactly `size` long */
    size_t size;
};

enum picture { NOISE, BLACK_AND_WHITE, DOT, WAVES, WAVES_WITH_BARS, FLAT, PICTURES };

/* All but the first are sound files that the card leaves to the host. */
enum oddity { USUAL, PROGRESSIVE, ARITHMETIC, RGB, COARSE_LUMA, THREE_SCANS, WIDE_QUANTIZERS, ODDITIES };

struct jpeg_options {
    uint32_t width, height, quality;
    uint32_t sampling; /* a digit for each factor, such as 0x221111 for 4:2:0, or 0x11 for grey */
    uint32_t restart_mcus;
    enum picture picture;
    enum oddity oddity;
    bool optimised, without_codes; /* not both */
    bool padded;                   /* with a comment, fill bytes before markers, and bytes after the end */
};

struct jpeg_options random_jpeg_options(uint64_t *random, uint32_t longest_side);

struct jpeg encode_jpeg(uint64_t *random, const struct jpeg_options *options);

/* Changes its headers, its scan or its size. The result may still be sound. */
void damage_jpeg(uint64_t *random, struct jpeg *jpeg);
