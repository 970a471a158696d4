/* Unpacks grey samples of 10, 12 and 14 bits. */
#include "cpu/x86/gather.h"

/* Beyond this pitch, unpacking every element of a row costs more than fetching single samples. */
#define MAX_PACKED_PITCH FS_MAX_SHUFFLES

static uint32_t packed_bits(enum fs_coding coding)
{
    if (coding == FS_CODING_BITS14 || coding == FS_CODING_MIPI14)
        return 14;
    return coding == FS_CODING_BITS10 || coding == FS_CODING_GIGE10 || coding == FS_CODING_MIPI10 ? 10 : 12;
}

/* The bytes of eight elements. */
static size_t group_bytes(enum fs_coding coding)
{
    return coding == FS_CODING_GIGE10 ? 12 : packed_bits(coding);
}

static bool has_high_bytes(enum fs_coding coding)
{
    return coding != FS_CODING_BITS10 && coding != FS_CODING_BITS12 && coding != FS_CODING_BITS14;
}

/* Each element's two bytes go into a word, and a product moves its bits to the top. Where its eight high
 * bits have a byte of their own, only the low byte of the product is used. */
static void prepare_narrow(enum fs_coding coding, uint32_t phase, struct fs_unpacking *unpacking)
{
    bool gige = coding == FS_CODING_GIGE10 || coding == FS_CODING_GIGE12;
    uint32_t bits = packed_bits(coding), spacing = group_bytes(coding) - 8, per_group = 8 / spacing;
    for (size_t i = 0; i < 8; i++) {
        uint32_t position = phase + i * bits, group = i / per_group * (per_group + 1), member = i % per_group;
        uint32_t low = position / 8, high = low + 1, shift = 16 - bits - position % 8;
        if (has_high_bytes(coding)) {
            low = group + (gige ? 1 : per_group);
            high = group + (gige ? 2 * member : member);
            shift = 16 - bits - spacing * member;
        }
        unpacking->shuffle[2 * i] = low;
        unpacking->shuffle[2 * i + 1] = high;
        unpacking->multipliers[i] = 1U << shift;
    }
}

static void unpack_narrow(const struct fs_gather *gather, const struct fs_unpacking *unpacking,
                          const uint8_t *from, size_t elements, uint8_t *out)
{
    enum fs_coding coding = gather->source.coding;
    vector shuffle = load_twice(unpacking->shuffle);
    u16v multipliers = (u16v)load_twice(unpacking->multipliers);
    vector unmoved = _mm256_set1_epi16(has_high_bytes(coding) ? (short)0xff00 : 0);
    vector scale = _mm256_set1_epi16((short)(1U << packed_bits(coding)));
    size_t group = group_bytes(coding);
    int64_t ahead = gather->ahead;
    for (size_t x = 0; x < elements; x += 16, from += 2 * group) {
        fs_prefetch(from + ahead);
        vector words = _mm256_shuffle_epi8(load_halves(from, from + group), shuffle);
        vector top = (words & unmoved) | ((vector)((u16v)words * multipliers) & ~unmoved);
        store(out + 2 * x, _mm256_mulhi_epu16(top, scale));
    }
}

/* 14 bits may lie in three bytes. Two go into a word as above, and the lone one into the top of another: in
 * MIPI's packing the byte of high bits, and otherwise the first. */
static void prepare_wide(enum fs_coding coding, uint32_t phase, struct fs_unpacking *unpacking)
{
    for (size_t i = 0; i < 8; i++) {
        uint32_t position = phase + i * 14, lone = position / 8, pair = lone + 1, shift = 8 - position % 8;
        if (has_high_bytes(coding)) {
            position = i % 4 * 6;
            lone = i / 4 * 7 + i % 4;
            pair = i / 4 * 7 + 4 + position / 8;
            shift = 10 - position % 8;
        }
        unpacking->shuffle[2 * i] = pair;
        unpacking->shuffle[2 * i + 1] = pair + 1;
        unpacking->lone_shuffle[2 * i] = ZERO_BYTE;
        unpacking->lone_shuffle[2 * i + 1] = lone;
        unpacking->multipliers[i] = 1U << shift;
    }
}

VECTOR_INLINE void unpack_wide(const struct fs_gather *gather, const struct fs_unpacking *unpacking,
                               bool mipi, const uint8_t *from, size_t elements, uint8_t *out)
{
    vector shuffle = load_twice(unpacking->shuffle), lone_shuffle = load_twice(unpacking->lone_shuffle);
    vector multipliers = load_twice(unpacking->multipliers);
    int64_t ahead = gather->ahead;
    for (size_t x = 0; x < elements; x += 16, from += 28) {
        fs_prefetch(from + ahead);
        vector bytes = load_halves(from, from + 14), lone = _mm256_shuffle_epi8(bytes, lone_shuffle);
        u16v pairs = (u16v)_mm256_shuffle_epi8(bytes, shuffle) * (u16v)multipliers;
        store(out + 2 * x, mipi ? (vector)((u16v)lone >> 2 | pairs >> 10)
                                : (vector)((pairs | (u16v)_mm256_mulhi_epu16(lone, multipliers)) & 0x3fff));
    }
}

static void unpack(const struct fs_gather *gather, uint32_t y, size_t elements, uint8_t *out)
{
    const struct fs_unpacking *unpacking = &gather->unpackings[row_bit(gather, y) % 8 / 2];
    const uint8_t *from = source_at(gather, row_bit(gather, y) / 8);
    if (gather->source.coding == FS_CODING_MIPI14)
        unpack_wide(gather, unpacking, true, from, elements, out);
    else if (gather->source.coding == FS_CODING_BITS14)
        unpack_wide(gather, unpacking, false, from, elements, out);
    else
        unpack_narrow(gather, unpacking, from, elements, out);
}

static void gather_packed(const struct fs_gather *gather, uint32_t y, uint8_t *out)
{
    if (gather->source.pitch == 1 && gather->source.first == 0) {
        unpack(gather, y, gather->width, out);
        return;
    }
    uint8_t *words = gather->workspace->spare[0];
    unpack(gather, y, elements_spanned(gather), words);
    fs_gather_pick(gather, words + gather->source.first * sizeof(uint16_t), 0, out);
}

void fs_gather_prepare_packed(struct fs_gather *gather)
{
    enum fs_coding coding = gather->source.coding;
    if (gather->source.pitch > MAX_PACKED_PITCH) {
        gather->row = fs_scalar_gather;
        return;
    }
    /* Rows of 12-bit elements start only at whole and half bytes. */
    uint32_t bits = packed_bits(coding);
    for (uint32_t phase = 0; phase < 8; phase += bits == 12 ? 4 : 2)
        (bits == 14 ? prepare_wide : prepare_narrow)(coding, phase, &gather->unpackings[phase / 2]);
    gather->row = gather_packed;
}
