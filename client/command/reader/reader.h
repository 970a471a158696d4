/* Reads a file one whole frame at a time, for work that must count frames or stop after some. A bad file ends
 * the process. */
#pragma once

#include "client/command/frames/raw.h"

struct fs_frame_reader;

/* The messages of the first three are a line and then the frame's bytes. */
enum fs_frames_kind { FS_FRAMES_RAW, FS_FRAMES_CHUNKS, FS_FRAMES_JPEG, FS_FRAMES_OTHER };

/* PNG, TIFF, FITS and .npy are known by their first bytes. Anything else is raw, or chunks, if `raw` has a
 * size. */
struct fs_frame_reader *fs_frame_reader_open(const char *name, int fd, const struct fs_raw *raw,
                                             bool for_reference);
void fs_frame_reader_close(struct fs_frame_reader *reader);

/* The next frame as a message for the daemon, which lasts until the next call; NULL at the end. */
const char *fs_frame_reader_next(struct fs_frame_reader *reader, size_t *size);

/* Of that frame. */
enum fs_frames_kind fs_frame_reader_kind(const struct fs_frame_reader *reader);
