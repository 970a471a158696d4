#include "decode/markers/previews.h"

#define PADDED_PART 16 /* an entry's length may include this part of padding */

static bool matches(const struct fs_preview *preview, const struct fs_jpeg_walk *walk, uint64_t offset,
                    bool other_shape)
{
    bool ended = walk->end != FS_JPEG_OPEN;
    if (ended && walk->bytes == preview->bytes)
        return other_shape || !preview->untyped;
    return other_shape && offset == preview->offset && walk->bytes < preview->bytes &&
           (!ended || preview->bytes - walk->bytes <= preview->bytes / PADDED_PART);
}

bool fs_previews_include(const struct fs_previews *previews, const struct fs_jpeg_walk *walk, uint64_t start)
{
    const struct fs_jpeg_notes *photograph = &previews->photograph, *notes = &walk->notes;
    if (!walk->scanned || notes->has_index)
        return false;
    for (unsigned i = 0; i < photograph->preview_count; i++)
        if (notes->mentions_gain_map || matches(&photograph->previews[i], walk, start - previews->start,
                                                notes->shape != photograph->shape))
            return true;
    return false;
}

void fs_previews_pass(struct fs_previews *previews, const struct fs_jpeg_walk *walk, uint64_t start)
{
    if (walk->notes.has_index) {
        *previews = (struct fs_previews){walk->notes, start};
        return;
    }
    /* An edit to the photograph's headers may have moved them all a little. */
    struct fs_jpeg_notes *photograph = &previews->photograph;
    for (unsigned i = 0; i < photograph->preview_count; i++) {
        const struct fs_preview *preview = &photograph->previews[i];
        if (previews->start + preview->offset + preview->bytes / 2 > start + walk->bytes)
            return;
    }
    photograph->preview_count = 0;
}
