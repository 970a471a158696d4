#include "client/command/snapshot/canvas.h"

#include "client/command/command.h"
#include "client/command/snapshot/font.h"

#include <png.h>
#include <stdlib.h>

struct fs_canvas fs_canvas_create(int64_t width, int64_t height)
{
    return (struct fs_canvas){width, height, fs_need(calloc(width * height, sizeof(struct fs_rgb)))};
}

void fs_canvas_destroy(struct fs_canvas *canvas)
{
    free(canvas->pixels);
}

void fs_canvas_extend(struct fs_canvas *canvas, int64_t rows, struct fs_rgb colour)
{
    canvas->height += rows;
    canvas->pixels = fs_need(reallocarray(canvas->pixels, canvas->width * canvas->height, sizeof colour));
    fs_canvas_fill(canvas, (struct fs_box){0, canvas->height - rows, canvas->width, canvas->height}, colour);
}

void fs_canvas_fill(struct fs_canvas *canvas, struct fs_box box, struct fs_rgb colour)
{
    for (int64_t y = FS_MAX(box.top, 0); y < FS_MIN(box.bottom, canvas->height); y++)
        for (int64_t x = FS_MAX(box.left, 0); x < FS_MIN(box.right, canvas->width); x++)
            canvas->pixels[y * canvas->width + x] = colour;
}

void fs_canvas_frame(struct fs_canvas *canvas, struct fs_box box, int64_t thickness, struct fs_rgb colour)
{
    struct fs_box outer = fs_box_grown(box, thickness);
    fs_canvas_fill(canvas, (struct fs_box){outer.left, outer.top, outer.right, box.top}, colour);
    fs_canvas_fill(canvas, (struct fs_box){outer.left, box.bottom, outer.right, outer.bottom}, colour);
    fs_canvas_fill(canvas, (struct fs_box){outer.left, box.top, box.left, box.bottom}, colour);
    fs_canvas_fill(canvas, (struct fs_box){box.right, box.top, outer.right, box.bottom}, colour);
}

void fs_canvas_text(struct fs_canvas *canvas, int64_t left, int64_t top, int64_t scale, const char *text,
                    size_t bytes, struct fs_rgb colour)
{
    for (const char *end = text + bytes; text < end; text++) {
        if (!fs_starts_character(*text))
            continue;
        for (int row = 0; row < FS_CELL_HEIGHT; row++) {
            for (int column = 0; column < FS_CELL_WIDTH; column++) {
                int64_t x = left + column * scale, y = top + row * scale;
                if (fs_font_has_dot(*text, column, row))
                    fs_canvas_fill(canvas, (struct fs_box){x, y, x + scale, y + scale}, colour);
            }
        }
        left += FS_CELL_WIDTH * scale;
    }
}

void *fs_canvas_png(const struct fs_canvas *canvas, size_t *size)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = canvas->width,
                       .height = canvas->height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    *size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *png = fs_need(malloc(*size));
    if (!png_image_write_to_memory(&image, png, size, false, canvas->pixels, 0, NULL))
        fs_die(FS_EXIT_FAILED, "cannot make the PNG: %s", image.message);
    return png;
}
