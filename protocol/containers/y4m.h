/* The line that starts a Y4M stream. */
#pragma once

#include "protocol/message.h"

/* Fills a cleared header with what each of the stream's frames is. Errors are fatal. */
bool fs_y4m_read(struct fs_header *header, const char *line, size_t bytes, uint64_t frame_bytes,
                 struct fs_error *error);
