#include "cpu/window_rows.h"

#include "cpu/resident.h"

#define WORD 64

void fs_window_rows_init(struct fs_window_rows *reader, const struct fs_kernels *kernels,
                         const struct fs_workspace *workspace, const struct fs_window *window)
{
    *reader = (struct fs_window_rows){.plane = fs_plane_rows_of(workspace, &window->plane),
                                      .sifts = fs_excludes(&window->exclusion) || window->outline,
                                      .kernels = kernels,
                                      .buffers = &workspace->window_rows,
                                      .exclusion = &window->exclusion,
                                      .positions = &window->positions,
                                      .outline = window->outline,
                                      .fill = fs_blank_bits(window->plane.sample),
                                      .depth = 1};
}

void fs_step_rows_init(struct fs_window_rows *reader, const struct fs_kernels *kernels,
                       const struct fs_workspace *workspace, const struct fs_step *step)
{
    *reader = (struct fs_window_rows){.plane = fs_plane_rows_of(workspace, &step->from),
                                      .sifts = fs_excludes(&step->exclusion),
                                      .kernels = kernels,
                                      .buffers = &workspace->step_rows,
                                      .exclusion = &step->exclusion,
                                      .positions = &step->positions,
                                      .fill = fs_blank_bits(step->from.sample),
                                      .depth = 1};
}

/* The 64 bits that start `shift` bits into these bytes. */
static inline uint64_t word_at(const uint8_t *bytes, uint32_t shift)
{
    uint64_t low, high;
    memcpy(&low, bytes, sizeof low);
    memcpy(&high, bytes + 1, sizeof high);
    return low >> shift | high << (8 - shift);
}

static inline uint64_t even_bits(uint64_t word)
{
    word &= 0x5555555555555555;
    word = (word | word >> 1) & 0x3333333333333333;
    word = (word | word >> 2) & 0x0f0f0f0f0f0f0f0f;
    word = (word | word >> 4) & 0x00ff00ff00ff00ff;
    word = (word | word >> 8) & 0x0000ffff0000ffff;
    return (word | word >> 16) & UINT32_MAX;
}

static void read_mask(const struct fs_window_rows *reader, uint32_t y, size_t words, uint64_t *restrict bits)
{
    const struct fs_reference *mask = reader->exclusion->mask;
    size_t first = fs_reference_index(reader->positions, mask->width, 0, y), step = reader->positions->step_x;
    const uint8_t *bytes = fs_resident_of(mask)->mask + first / 8;
    uint32_t shift = first % 8, width = reader->plane.plane.width;
    if (step == 1 && !shift) {
        memcpy(bits, bytes, words * sizeof *bits);
    } else if (step == 1) {
        for (size_t i = 0; i < words; i++)
            bits[i] = word_at(bytes + 8 * i, shift);
    } else if (step == 2) {
        for (size_t i = 0; i < words; i++)
            bits[i] = even_bits(word_at(bytes + 16 * i, shift)) |
                      even_bits(word_at(bytes + 16 * i + 8, shift)) << 32;
    } else {
        for (size_t i = 0; i < words; i++) {
            uint64_t word = 0;
            for (size_t x = FS_MIN((i + 1) * WORD, width); x-- > i * WORD;)
                word = word << 1 | fs_bit_at(bytes, shift + x * step);
            bits[i] = word;
        }
    }
}

static void read_marks(const struct fs_window_rows *reader, uint32_t y, uint64_t *bits)
{
    const struct fs_workspace *workspace = reader->plane.workspace;
    const struct fs_marks *marks = &reader->exclusion->marks;
    const uint8_t *bytes = workspace->scratch + marks->offset + y * marks->stride;
    size_t width = reader->plane.plane.width, pitch = marks->pitch;
    if (pitch > 1) {
        uint8_t *picked = workspace->spare[0];
        for (size_t x = 0; x < width; x++)
            picked[x] = bytes[x * pitch];
        bytes = picked;
    }
    reader->kernels->pack_bits(bytes, width, bits);
}

/* Returns how many bits that is. */
static uint32_t set_bits(uint64_t *bits, uint32_t start, uint32_t end)
{
    if (start == end)
        return 0;
    uint32_t last = (end - 1) / WORD;
    uint64_t ones = UINT64_MAX << start % WORD;
    for (uint32_t i = start / WORD; i < last; i++, ones = UINT64_MAX)
        bits[i] |= ones;
    bits[last] |= ones & UINT64_MAX >> -end % WORD;
    return end - start;
}

/* A row has an even number of cuts, and is inside from the first to the second, and so on. */
static uint32_t cover_outside(const struct fs_window_rows *reader, uint32_t y, uint64_t *bits)
{
    const struct fs_positions *at = reader->positions;
    uint32_t width = reader->plane.plane.width, cuts[FS_MAX_CORNERS], count = 0;
    for (uint32_t edge = 0; edge < fs_outline_edges(reader->outline); edge++) {
        int64_t position = fs_outline_cut(reader->outline, edge, at->y + y * at->step_y);
        if (position == FS_NO_CUT)
            continue;
        uint32_t cut = fs_samples_before(position, at->x, at->step_x, width), place = count++;
        for (; place && cuts[place - 1] > cut; place--)
            cuts[place] = cuts[place - 1];
        cuts[place] = cut;
    }
    uint32_t outside = 0, start = 0;
    for (uint32_t i = 0; i + 1 < count; i += 2) {
        outside += set_bits(bits, start, cuts[i]);
        start = cuts[i + 1];
    }
    return outside + set_bits(bits, start, width);
}

/* Sets a bit for each sample that is left out whatever its value. Returns the number of words. */
static uint32_t cover(struct fs_window_rows *reader, uint32_t y)
{
    const struct fs_exclusion *exclusion = reader->exclusion;
    uint32_t width = reader->plane.plane.width, words = fs_ceil_div(width, WORD);
    uint64_t *bits = reader->buffers->bits;
    if (exclusion->ranged && exclusion->low_key > exclusion->high_key)
        memset(bits, UINT8_MAX, words * sizeof *bits);
    else if (exclusion->mask)
        read_mask(reader, y, words, bits);
    else if (exclusion->marks.pitch)
        read_marks(reader, y, bits);
    else
        memset(bits, 0, words * sizeof *bits);
    bits[words - 1] &= UINT64_MAX >> -width % WORD;
    if (reader->outline)
        reader->outside = cover_outside(reader, y, bits);
    return words;
}

uint32_t fs_window_count_covered(struct fs_window_rows *reader, uint32_t y)
{
    return reader->kernels->count_bits(reader->buffers->bits, cover(reader, y));
}

static bool any_bit(const uint64_t *bits, size_t words)
{
    for (size_t i = 0; i < words; i++)
        if (bits[i])
            return true;
    return false;
}

void fs_window_sift(struct fs_window_rows *reader, uint32_t y, struct fs_row *row)
{
    const struct fs_exclusion *exclusion = reader->exclusion;
    const struct fs_row_buffers *buffers = reader->buffers;
    const struct fs_sieve sieve = {.bits = buffers->bits,
                                   .ranged = exclusion->ranged && exclusion->low_key <= exclusion->high_key,
                                   .low_key = exclusion->low_key,
                                   .high_key = exclusion->high_key,
                                   .fill = reader->fill};
    uint32_t words = cover(reader, y);
    if (!sieve.ranged && !any_bit(sieve.bits, words))
        return;
    uint32_t turn = reader->turn++ & (reader->depth - 1);
    uint8_t *samples = buffers->samples[turn], *left_out = buffers->left_out[turn];
    row->left_out_count =
        reader->kernels->of[reader->plane.plane.sample].sift(row, &sieve, samples, left_out);
    row->left_out = row->left_out_count ? left_out : NULL;
    row->samples = samples;
    /* So that memory stays busy while kernels work on the copy. */
    row->ahead += reader->plane.plane.stride;
}
