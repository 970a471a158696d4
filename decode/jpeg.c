#include "decode/jpeg.h"

#include "decode/markers/survey.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

#define ROWS_AT_ONCE 16
#define BYTES_AT_ONCE 511

_Static_assert(JMSG_LENGTH_MAX <= FS_MAX_WARNING, "libjpeg writes its messages into `warning`");

/* A new one for each frame: libjpeg would carry Huffman tables, and a failure, over to the next. */
struct decoder {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    const uint8_t *input;
    size_t bytes, given;
    bool lacks_end, gave_end; /* an end marker */
    char *warning;
    struct fs_error *error;
    uint8_t scanned; /* a bit for each component that has had a scan */
};

static void give_up(j_common_ptr jpeg)
{
    struct decoder *decoder = jpeg->client_data;
    char cause[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, cause);
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        fs_fail(decoder->error, FS_INTERNAL, "the daemon has no memory left to decode the JPEG");
    else if (decoder->lacks_end)
        fs_fail(decoder->error, FS_BAD_FRAME, "the JPEG is cut short or damaged, and has no end marker: %s",
                cause);
    else
        fs_fail(decoder->error, FS_BAD_FRAME, "the JPEG is damaged or of an unsupported kind: %s", cause);
    longjmp(decoder->escape, 1);
}

/* After any other warning, libjpeg goes on with pixels that it has made up. */
static bool is_harmless(int code)
{
    return code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
           code == JWRN_NOT_SEQUENTIAL;
}

static void judge_message(j_common_ptr jpeg, int level)
{
    struct decoder *decoder = jpeg->client_data;
    if (level >= 0) /* a trace */
        return;
    /* Bytes left over where the end marker should be show that the last pixels came from stale ones. */
    bool left_over = decoder->gave_end && jpeg->err->msg_code == JWRN_EXTRANEOUS_DATA;
    if (!is_harmless(jpeg->err->msg_code) || left_over)
        give_up(jpeg);
    if (!decoder->warning[0])
        jpeg->err->format_message(jpeg, decoder->warning);
}

/* libjpeg complains if it needs more bits than came before the marker. An arithmetic decoder doesn't, as
 * its encoder may leave out the last zeros. */
static boolean give_end_marker(j_decompress_ptr jpeg)
{
    static const uint8_t marker[] = {0xFF, JPEG_EOI};
    struct decoder *decoder = jpeg->client_data;
    if (!decoder->lacks_end || decoder->gave_end || jpeg->arith_code)
        ERREXIT(jpeg, JWRN_JPEG_EOF);
    decoder->gave_end = true;
    jpeg->src->next_input_byte = marker;
    jpeg->src->bytes_in_buffer = sizeof marker;
    return TRUE;
}

/* With 512 bytes or more in its buffer, libjpeg-turbo takes a path that silently reads a bad Huffman code as
 * zero. Any run of a few one bits may be such a code, so no part of a frame can be left to that path. */
static boolean give_input(j_decompress_ptr jpeg)
{
    struct decoder *decoder = jpeg->client_data;
    if (decoder->given == decoder->bytes)
        return give_end_marker(jpeg);
    jpeg->src->next_input_byte = decoder->input + decoder->given;
    jpeg->src->bytes_in_buffer = FS_MIN(BYTES_AT_ONCE, decoder->bytes - decoder->given);
    decoder->given += jpeg->src->bytes_in_buffer;
    return TRUE;
}

static void follow_scans(j_common_ptr jpeg)
{
    struct decoder *decoder = jpeg->client_data;
    for (int i = 0; i < decoder->jpeg.comps_in_scan; i++)
        decoder->scanned |= 1U << decoder->jpeg.cur_comp_info[i]->component_index;
    if (decoder->jpeg.input_scan_number > FS_MAX_JPEG_SCANS) {
        fs_fail(decoder->error, FS_BAD_FRAME, "a JPEG with over %d scans is not supported",
                FS_MAX_JPEG_SCANS);
        longjmp(decoder->escape, 1);
    }
}

static void read_rows(struct jpeg_decompress_struct *jpeg, uint8_t *pixels)
{
    size_t row_bytes = (size_t)jpeg->output_width * jpeg->output_components;
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW rows[ROWS_AT_ONCE];
        JDIMENSION count = FS_MIN(ROWS_AT_ONCE, jpeg->output_height - jpeg->output_scanline);
        for (JDIMENSION i = 0; i < count; i++)
            rows[i] = pixels + (jpeg->output_scanline + i) * row_bytes;
        jpeg_read_scanlines(jpeg, rows, count);
    }
}

/* Whether a progressive JPEG's scans have brought the last bit of every coefficient. */
static bool is_fully_refined(const struct jpeg_decompress_struct *jpeg)
{
    for (int component = 0; component < jpeg->num_components; component++)
        for (int i = 0; i < DCTSIZE2; i++)
            if (jpeg->coef_bits[component][i])
                return false;
    return true;
}

static bool decode(struct decoder *decoder, const struct fs_jpeg_shape *shape, uint8_t *pixels)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &decoder->progress;
    jpeg->mem->max_memory_to_use = (long)shape->decoder_bytes;
    jpeg_mem_src(jpeg, decoder->input, decoder->bytes);
    jpeg->src->bytes_in_buffer = 0;
    jpeg->src->fill_input_buffer = give_input;
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->image_width != shape->frame.width || jpeg->image_height != shape->frame.height ||
        jpeg->data_precision != 8 || jpeg->num_components > 3)
        return fs_fail(decoder->error, FS_BAD_FRAME, "the JPEG is damaged, or changed after it was sent");

    jpeg->out_color_space = shape->frame.format.colour == FS_RGB ? JCS_EXT_RGB : JCS_GRAYSCALE;
    jpeg_start_decompress(jpeg);
    read_rows(jpeg, pixels);
    /* libjpeg leaves a component grey, without a word, if its scan never comes. */
    if (decoder->scanned != (1U << jpeg->num_components) - 1)
        return fs_fail(decoder->error, FS_BAD_FRAME, "the JPEG is damaged: a component has no pixel data");
    if (decoder->gave_end && jpeg->progressive_mode && !is_fully_refined(jpeg))
        return fs_fail(decoder->error, FS_BAD_FRAME, "the JPEG is cut short: its last scans are missing");
    /* Only what follows the pixels shows that a frame was cut and then padded. */
    jpeg_finish_decompress(jpeg);
    return true;
}

static bool try_to_decode(struct decoder *decoder, const struct fs_jpeg_shape *shape, uint8_t *pixels)
{
    if (setjmp(decoder->escape))
        return false;
    return decode(decoder, shape, pixels);
}

bool fs_jpeg_decode(const uint8_t *jpeg, size_t bytes, const struct fs_jpeg_shape *shape, uint8_t *pixels,
                    char warning[FS_MAX_WARNING], struct fs_error *error)
{
    struct fs_jpeg_survey survey = fs_jpeg_survey(jpeg, bytes);
    struct decoder decoder = {.progress.progress_monitor = follow_scans,
                              .input = jpeg,
                              .bytes = survey.bytes,
                              .lacks_end = survey.lacks_end,
                              .warning = warning,
                              .error = error};
    decoder.jpeg.client_data = &decoder;
    decoder.jpeg.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = give_up;
    decoder.errors.emit_message = judge_message;
    warning[0] = '\0';
    bool ok = try_to_decode(&decoder, shape, pixels);
    jpeg_destroy_decompress(&decoder.jpeg);
    if (survey.second_frame)
        snprintf(warning, FS_MAX_WARNING,
                 "the buffer holds a second field or picture, which was not measured; send each with its own "
                 "header, or with none");
    else if (decoder.gave_end)
        snprintf(warning, FS_MAX_WARNING, "the JPEG has no end marker, but its data covers every pixel");
    return ok;
}
