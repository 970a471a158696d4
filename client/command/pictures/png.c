/* A PNG's stored samples: no gamma, no scaling by sBIT, and no alpha. */
#include "client/command/pictures/readers.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

#define ANIMATION_CHUNK 0x6163544CU /* acTL */

static void on_error(png_structp png, const char *message)
{
    (void)png;
    fs_refuse("the PNG is damaged: %s", message);
}

/* Most are about chunks that hold no samples. A wrong checksum of the samples is only a warning too. */
static void on_warning(png_structp png, const char *message)
{
    if (strncmp(message, "IDAT", strlen("IDAT")) == 0 && !strstr(message, "Extra compressed data"))
        on_error(png, message);
}

static void read_bytes(png_structp png, uint8_t *bytes, size_t size)
{
    if (png_get_io_chunk_type(png) == ANIMATION_CHUNK)
        fs_refuse("it is an animated PNG; give its frames as files: ffmpeg -i FILE -fps_mode passthrough "
                  "%%04d.png");
    struct fs_source *source = png_get_io_ptr(png);
    if (fs_source_fill(source, size) < size)
        fs_refuse("the PNG is cut short");
    memcpy(bytes, fs_source_take(source, size), size);
}

/* A palette of greys gives one channel. */
static void look_up_colours(png_structp png, png_infop info, struct fs_picture *picture, bool for_reference)
{
    png_color *palette = NULL;
    int colours = 0;
    png_get_PLTE(png, info, &palette, &colours);
    uint8_t *indices = picture->samples;
    size_t count = picture->width * picture->height;
    bool grey = true;
    for (size_t i = 0; i < count; i++) {
        if (indices[i] >= colours)
            fs_refuse("the PNG is damaged: a pixel's colour is not in its palette");
        png_color colour = palette[indices[i]];
        grey &= colour.red == colour.green && colour.red == colour.blue;
    }
    if (!grey && for_reference)
        fs_refuse(
            "the PNG has a palette of colours, and a reference could mean those or their indices; save it "
            "as grey, or the indices with numpy.save(NAME, PIL.Image.open(FILE))");
    picture->channels = grey ? 1 : 3;
    fs_picture_allocate(picture);
    for (size_t i = 0; i < count; i++) {
        if (grey)
            picture->samples[i] = palette[indices[i]].red;
        else
            memcpy(picture->samples + 3 * i, &palette[indices[i]], 3);
    }
    free(indices);
}

void fs_read_png(struct fs_source *source, struct fs_picture_output *output)
{
    png_structp png = fs_need(png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning));
    png_infop info = fs_need(png_create_info_struct(png));
    png_set_read_fn(png, source, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours have a clearer message */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL,
                                -1); /* text and profiles aren't unpacked */
    png_set_chunk_malloc_max(png, 0);
    png_read_info(png, info);

    int depth = png_get_bit_depth(png, info), type = png_get_color_type(png, info);
    bool indexed = type == PNG_COLOR_TYPE_PALETTE;
    struct fs_picture picture = {.width = png_get_image_width(png, info),
                                 .height = png_get_image_height(png, info),
                                 .channels = !indexed && (type & PNG_COLOR_MASK_COLOR) ? 3 : 1,
                                 .kind = 'u',
                                 .item_bytes = depth == 16 ? 2 : 1,
                                 .big_endian = true,
                                 .full_scale = !indexed && depth < 8 ? (1U << depth) - 1 : 0};
    fs_picture_allocate(&picture);
    png_set_check_for_invalid_index(png, 0); /* ours misses none */
    png_set_packing(png);
    png_set_strip_alpha(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t row_bytes = fs_picture_bytes(&picture) / picture.height;
    for (int pass = 0; pass < passes; pass++)
        for (uint64_t y = 0; y < picture.height; y++)
            png_read_row(png, picture.samples + y * row_bytes, NULL);
    png_read_end(png, NULL);

    if (indexed)
        look_up_colours(png, info, &picture, output->options.for_reference);
    png_destroy_read_struct(&png, &info, NULL);
    fs_picture_write(output, picture);
}
