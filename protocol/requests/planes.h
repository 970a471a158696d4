/* The keys of a frame header that say where its rows lie. */
#pragma once

#include "protocol/requests/request.h"

/* Reads `plane_offsets` and `plane_strides`, and checks `stride`. The frame has its format and sides. */
bool fs_planes_read(struct fs_frame *frame, const struct fs_request *request, struct fs_error *error);

/* Fails if any of the three is given. `what` names the frame that can't have them. */
bool fs_planes_check_absent(const struct fs_request *request, const char *what, struct fs_error *error);
