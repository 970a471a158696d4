/* Files that are certain to be one whole frame. These can share a connection: any other might end inside a
 * frame and swallow the start of the next file. */
#pragma once

#include "stats/util.h"

/* Binary Netpbm or PFM, with just the bytes that its header asks for. */
bool fs_is_one_netpbm(const uint8_t *bytes, size_t size);

/* A JPEG that nothing follows. It may be damaged: a header with its size keeps it from the next file. */
bool fs_is_one_jpeg(const uint8_t *bytes, size_t size);
