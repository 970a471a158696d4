/* Picks a row's bytes or words, and chooses a source's gather. */
#include "cpu/x86/gather.h"

/* The bits of a word that lie below its sample. */
static int padding_bits(enum fs_coding coding)
{
    if (coding == FS_CODING_TOP10 || coding == FS_CODING_TOP10_BE)
        return 6;
    return coding == FS_CODING_TOP12 || coding == FS_CODING_TOP12_BE ? 4 : 0;
}

/* Sixteen bytes of samples come from `pitch` times as many, with one shuffle for each sixteen of those. */
void fs_gather_prepare_picking(struct fs_gather *gather, size_t size, size_t pitch)
{
    gather->picking = (struct fs_picking){size, pitch, padding_bits(gather->source.coding)};
    if (pitch > FS_MAX_SHUFFLES)
        return;
    size_t reverse = fs_coding_is_big_endian(gather->source.coding) ? size - 1 : 0;
    memset(gather->shuffles, ZERO_BYTE, sizeof gather->shuffles);
    for (size_t to = 0; to < HALF; to++) {
        size_t from = (to - to % size) * pitch + (to % size ^ reverse);
        gather->shuffles[from / HALF][to] = from % HALF;
    }
}

VECTOR_INLINE void shuffle_row(const struct fs_gather *gather, size_t pitch, int shift, const uint8_t *from,
                               int64_t ahead, uint8_t *out)
{
    vector shuffles[FS_MAX_SHUFFLES];
    for (size_t i = 0; i < pitch; i++)
        shuffles[i] = load_twice(gather->shuffles[i]);
    size_t bytes = (size_t)gather->width * gather->picking.size;
    for (size_t at = 0; at < bytes; at += VECTOR_BYTES, from += pitch * VECTOR_BYTES) {
        vector picked = {0};
        for (size_t i = 0; i < pitch; i++) {
            if (i % 2 == 0)
                fs_prefetch(from + ahead + i * VECTOR_BYTES);
            picked |=
                _mm256_shuffle_epi8(load_halves(from + i * HALF, from + (pitch + i) * HALF), shuffles[i]);
        }
        store(out + at, (vector)((u16v)picked >> shift));
    }
}

VECTOR_INLINE void copy_samples(const struct fs_gather *gather, size_t size, bool reverse, int shift,
                                const uint8_t *from, int64_t ahead, uint8_t *out)
{
    size_t spacing = gather->picking.pitch * size;
    for (uint8_t *end = out + gather->width * size; out < end; out += size, from += spacing) {
        uint32_t bits = 0;
        fs_prefetch(from + ahead);
        memcpy(&bits, from, size);
        bits = (reverse ? __builtin_bswap32(bits) >> (32 - 8 * size) : bits) >> shift;
        memcpy(out, &bits, size);
    }
}

static void pick_sparse(const struct fs_gather *gather, const uint8_t *from, int64_t ahead, uint8_t *out)
{
    bool reverse = fs_coding_is_big_endian(gather->source.coding);
    if (gather->picking.size == 1)
        copy_samples(gather, 1, false, 0, from, ahead, out);
    else if (gather->picking.shift)
        copy_samples(gather, 2, reverse, gather->picking.shift, from, ahead, out);
    else if (gather->picking.size == 2)
        copy_samples(gather, 2, reverse, 0, from, ahead, out);
    else
        copy_samples(gather, 4, reverse, 0, from, ahead, out);
}

/* The common pitches get unrolled loops. */
VECTOR_INLINE void pick_shifted(const struct fs_gather *gather, int shift, const uint8_t *from, int64_t ahead,
                                uint8_t *out)
{
    size_t pitch = gather->picking.pitch;
    if (pitch == 1)
        shuffle_row(gather, 1, shift, from, ahead, out);
    else if (pitch == 2)
        shuffle_row(gather, 2, shift, from, ahead, out);
    else if (pitch == 3)
        shuffle_row(gather, 3, shift, from, ahead, out);
    else if (pitch == 4)
        shuffle_row(gather, 4, shift, from, ahead, out);
    else if (pitch <= FS_MAX_SHUFFLES)
        shuffle_row(gather, pitch, shift, from, ahead, out);
    else
        pick_sparse(gather, from, ahead, out);
}

void fs_gather_pick(const struct fs_gather *gather, const uint8_t *from, int64_t ahead, uint8_t *out)
{
    if (gather->picking.shift)
        pick_shifted(gather, gather->picking.shift, from, ahead, out);
    else
        pick_shifted(gather, 0, from, ahead, out);
}

static void gather_plain(const struct fs_gather *gather, uint32_t y, uint8_t *out)
{
    fs_gather_pick(gather, first_sample(gather, y, 0), gather->ahead, out);
}

static void prepare_gather(struct fs_gather *gather)
{
    const struct fs_source *source = &gather->source;
    gather->ahead = fs_rows_ahead(elements_spanned(gather) * sample_bytes(gather)) * source->stride_bits / 8;
    if (source->luma || fs_coding_is_565(source->coding)) {
        fs_gather_prepare_colours(gather);
        return;
    }
    fs_gather_prepare_picking(gather, sample_bytes(gather), source->pitch);
    if (fs_coding_is_packed(source->coding))
        fs_gather_prepare_packed(gather);
    else
        gather->row = gather_plain;
}

void fs_use_gather_avx2(struct fs_kernels *kernels)
{
    kernels->prepare_gather = prepare_gather;
}
