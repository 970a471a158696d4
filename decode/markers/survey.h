/* What a buffer holds beside its first JPEG, by the rules that the parser applies to a stream. */
#pragma once

#include "stats/util.h"

struct fs_jpeg_survey {
    size_t bytes;      /* for the decoder */
    bool lacks_end;    /* its end marker belongs right after those */
    bool second_frame; /* never without FF D8 FF after the first one's data, which the GPU looks for */
};

/* For bytes that begin with a start marker, and don't change meanwhile. */
struct fs_jpeg_survey fs_jpeg_survey(const uint8_t *jpeg, size_t bytes);
