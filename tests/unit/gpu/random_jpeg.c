#include "tests/unit/gpu/random_jpeg.h"

#include "tests/unit/cpu/random.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

struct jpeg_options random_jpeg_options(uint64_t *random, uint32_t longest_side)
{
    static const uint32_t samplings[] = {0x11,     0x22,     0x111111, 0x211111, 0x221111,
                                         0x121111, 0x411111, 0x421111, 0x221212, 0x121212};
    static const uint32_t qualities[] = {1, 30, 75, 85, 95, 100}, restarts[] = {0, 0, 0, 1, 2, 7, 40, 65535};
    struct jpeg_options options = {0};
    options.width = fs_random_in(random, 1, longest_side);
    options.width = fs_one_in(random, 2) ? fs_round_up(options.width, 8) : options.width;
    options.height = fs_random_in(random, 1, longest_side);
    options.quality = FS_ONE_OF(random, qualities);
    options.sampling = FS_ONE_OF(random, samplings);
    options.restart_mcus = FS_ONE_OF(random, restarts);
    options.picture = fs_random_in(random, 0, PICTURES - 1);
    options.optimised = fs_one_in(random, 3);
    options.without_codes = !options.optimised && fs_one_in(random, 3);
    options.padded = fs_one_in(random, 4);
    return options;
}

static uint8_t sample_of(uint64_t *random, const struct jpeg_options *options, uint32_t x, uint32_t y,
                         uint32_t channel)
{
    if (options->picture == NOISE)
        return fs_random(random);
    if (options->picture == BLACK_AND_WHITE)
        return fs_one_in(random, 2) ? 0 : 255;
    if (options->picture == DOT)
        return x == 3 && y == 2 ? 255 : 128;
    if (options->picture == FLAT || (options->picture == WAVES_WITH_BARS && 4 * y / options->height % 2))
        return 250;
    return (uint8_t)(118 + 100 * sinf((float)x / 9 + (float)channel) * cosf((float)y / 14)) +
           fs_random_in(random, 0, 20);
}

static void set_up(struct jpeg_compress_struct *encoder, const struct jpeg_options *options)
{
    static const jpeg_scan_info scans[] = {
        {1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}};
    enum oddity oddity = options->oddity;
    uint32_t sampling = oddity == COARSE_LUMA ? 0x112222 : oddity ? 0x111111 : options->sampling;
    encoder->image_width = options->width;
    encoder->image_height = options->height;
    encoder->input_components = sampling > 0xFF ? 3 : 1;
    encoder->in_color_space = sampling > 0xFF ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(encoder);
    if (oddity == RGB)
        jpeg_set_colorspace(encoder, JCS_RGB);
    jpeg_set_quality(encoder, oddity == WIDE_QUANTIZERS ? 1 : (int)options->quality,
                     oddity != WIDE_QUANTIZERS);
    for (int i = encoder->num_components - 1; i >= 0; i--, sampling >>= 8) {
        encoder->comp_info[i].h_samp_factor = sampling >> 4 & 15;
        encoder->comp_info[i].v_samp_factor = sampling & 15;
    }
    encoder->restart_interval = options->restart_mcus;
    encoder->arith_code = oddity == ARITHMETIC;
    encoder->optimize_coding = options->optimised && !encoder->arith_code;
    if (oddity == PROGRESSIVE)
        jpeg_simple_progression(encoder);
    if (oddity == THREE_SCANS) {
        encoder->scan_info = scans;
        encoder->num_scans = FS_COUNT(scans);
    }
    for (int i = 0; i < 2; i++)
        encoder->dc_huff_tbl_ptrs[i]->sent_table = encoder->ac_huff_tbl_ptrs[i]->sent_table =
            options->without_codes;
}

static void resize(struct jpeg *jpeg, size_t size)
{
    uint8_t *bytes = memcpy(fs_test_memory(size, 1), jpeg->bytes, FS_MIN(size, jpeg->size));
    free(jpeg->bytes);
    *jpeg = (struct jpeg){bytes, size};
}

static void insert(struct jpeg *jpeg, size_t at, uint8_t byte)
{
    resize(jpeg, jpeg->size + 1);
    memmove(jpeg->bytes + at + 1, jpeg->bytes + at, jpeg->size - 1 - at);
    jpeg->bytes[at] = byte;
}

/* The first such marker's place, or 0. */
static size_t find(const struct jpeg *jpeg, uint8_t marker)
{
    const uint8_t *found = memmem(jpeg->bytes, jpeg->size, (uint8_t[]){0xFF, marker}, 2);
    return found ? found - jpeg->bytes : 0;
}

static void pad(uint64_t *random, struct jpeg *jpeg)
{
    size_t restart = find(jpeg, JPEG_RST0);
    insert(jpeg, jpeg->size - 2, 0xFF);
    if (restart)
        insert(jpeg, restart, 0xFF);
    insert(jpeg, 2, 0xFF);
    for (uint32_t count = fs_random_in(random, 1, 80); count; count--) {
        uint8_t byte = fs_one_in(random, 4) ? 0xFF : fs_random(random);
        insert(jpeg, jpeg->size, byte == 0xD8 ? 0 : byte); /* no other JPEG starts in it */
    }
}

static void stay_quiet(j_common_ptr encoder, int level)
{
    (void)encoder, (void)level;
}

struct jpeg encode_jpeg(uint64_t *random, const struct jpeg_options *options)
{
    static const uint8_t comment[64] = {0};
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&errors)};
    errors.emit_message = stay_quiet;
    struct jpeg jpeg = {0};
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, &jpeg.bytes, &jpeg.size);
    set_up(&encoder, options);
    jpeg_start_compress(&encoder, FALSE);
    if (options->padded)
        jpeg_write_marker(&encoder, JPEG_COM, comment, fs_random_in(random, 0, sizeof comment));
    uint32_t channels = encoder.input_components;
    uint8_t *row = fs_test_memory(options->width, channels);
    for (uint32_t y = 0; y < options->height; y++) {
        for (uint32_t i = 0; i < options->width * channels; i++)
            row[i] = sample_of(random, options, i / channels, y, i % channels);
        jpeg_write_scanlines(&encoder, &row, 1);
    }
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    free(row);
    resize(&jpeg, jpeg.size);
    if (options->padded)
        pad(random, &jpeg);
    return jpeg;
}

/* This takes coefficients up to, and past, where libjpeg's IDCTs overflow. */
static void scale_quantizers(uint64_t *random, struct jpeg *jpeg)
{
    size_t start = find(jpeg, 0xDB) + 5;
    uint32_t eighths = fs_random_in(random, 9, fs_one_in(random, 2) ? 48 : 2000);
    for (size_t at = start; at < FS_MIN(start + 64, jpeg->size); at++)
        jpeg->bytes[at] = FS_MIN(jpeg->bytes[at] * eighths / 8, 254);
}

void damage_jpeg(uint64_t *random, struct jpeg *jpeg)
{
    static const uint8_t telling[] = {0, 1, 0xFF, JPEG_RST0, JPEG_RST0 + 1, JPEG_EOI};
    size_t scan = find(jpeg, 0xDA), last = jpeg->size - 1;
    size_t at = fs_one_in(random, 3) ? fs_random_in(random, 0, FS_MIN(scan + 13, last))
                                     : fs_random_in(random, scan, last);
    switch (fs_random_in(random, 0, 7)) {
    case 0:
        jpeg->bytes[at] = FS_ONE_OF(random, telling);
        break;
    case 1:
        insert(jpeg, at, FS_ONE_OF(random, telling));
        break;
    case 2:
        resize(jpeg, at + 1);
        break;
    case 3: /* the end comes early */
        resize(jpeg, at + 2);
        jpeg->bytes[at] = 0xFF;
        jpeg->bytes[at + 1] = JPEG_EOI;
        break;
    case 4:
        scale_quantizers(random, jpeg);
        break;
    case 5: { /* a second field, after a gap */
        size_t first = jpeg->size, second = first + fs_random_in(random, 0, 40);
        resize(jpeg, second + first);
        memset(jpeg->bytes + first, 0, second - first);
        memcpy(jpeg->bytes + second, jpeg->bytes, first);
        break;
    }
    default:
        jpeg->bytes[at] ^= 1U << fs_random_in(random, 0, 7);
    }
}
