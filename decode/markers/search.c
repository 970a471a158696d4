#include "decode/markers/search.h"

#include "decode/markers/marker.h"

#define MAX_UNREPORTED_SKIP 4096
#define LEAST_FIRST_BOX 12
#define MOST_FIRST_BOX 256

#define WORD(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

bool fs_jpeg_search_at_start_marker(const struct fs_jpeg_search *search)
{
    return (uint16_t)search->recent == WORD(0, 0, FILL, START);
}

static void follow_file(struct fs_jpeg_search *search)
{
    uint32_t last = search->recent, box_bytes = fs_jpeg_search_box_bytes(search);
    if (last << 8 == WORD('\n', '-', '-', 0)) {
        search->in_file = search->in_video = false;
    } else if (last == WORD('f', 't', 'y', 'p') && box_bytes >= LEAST_FIRST_BOX &&
               box_bytes <= MOST_FIRST_BOX) {
        search->found = FS_FOUND_VIDEO;
    } else if (last == WORD('S', 'E', 'F', 'T')) {
        search->found = FS_FOUND_FILE_END;
    } else if ((uint16_t)last == WORD(0, 0, FILL, END) && search->video_bytes) {
        /* The video was shorter than it said, and the start of this JPEG was skipped with it. */
        search->skipped += search->video_bytes;
        search->video_bytes = 0;
        search->in_file = false;
        search->lost_frame = true;
    }
}

size_t fs_jpeg_search(struct fs_jpeg_search *restrict search, const uint8_t *input, size_t bytes)
{
    size_t used = 0;
    for (; used < bytes && !search->found; used++) {
        /* Two bytes alone turn up too often in sound and stale padding: a marker must follow them, or a
         * part's headers end before them. */
        if (fs_jpeg_search_at_start_marker(search) &&
            (input[used] == FILL || (uint32_t)search->recent == WORD('\r', '\n', FILL, START))) {
            search->skipped -= FS_MIN(search->skipped, 2);
            search->found = FS_FOUND_JPEG;
            break;
        }
        search->recent = search->recent << 8 | input[used];
        search->skipped += input[used] && !search->in_video;
        if (search->in_file)
            follow_file(search);
    }
    return used;
}

void fs_jpeg_search_pass_blanks(struct fs_jpeg_search *search, const uint8_t *blanks, size_t bytes)
{
    for (size_t i = bytes - FS_MIN(bytes, sizeof search->recent); i < bytes; i++)
        search->recent = search->recent << 8 | blanks[i];
}

uint64_t fs_jpeg_search_loss(const struct fs_jpeg_search *search)
{
    return search->lost_frame || search->skipped > MAX_UNREPORTED_SKIP ? search->skipped : 0;
}
