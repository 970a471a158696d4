/* A TIFF page's strips or tiles as one picture. */
#pragma once

#include "client/command/pictures/tiff_page.h"

/* Release its samples with free(). */
struct fs_picture fs_tiff_read_samples(const struct fs_tiff *tiff, const struct fs_tiff_page *page);
