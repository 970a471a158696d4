#include "gpu/tiling.h"

/* Tiles follow the edges of blocks up to this size. Larger blocks are few, so folding their pieces is cheap.
 */
#define WIDEST_WHOLE_BLOCK 32
#define TALLEST_WHOLE_BLOCK 64 /* a band then has under 256 rows, so a tile's words add up in 32 bits */
#define BAND_HEIGHT 32
#define BYTE_BAND_HEIGHT 64 /* a tile of bytes has more to set up */

/* What strips are a multiple of: whole blocks, and whole chunks too unless that leaves many lanes idle. */
static uint32_t strip_unit(uint32_t block_width, uint32_t chunk)
{
    if (block_width > WIDEST_WHOLE_BLOCK)
        return chunk;
    uint32_t widest = FS_GPU_WARP * chunk, both = block_width;
    while (both % chunk)
        both *= 2;
    return widest % both <= widest / 8 ? both : block_width;
}

struct fs_gpu_tiling fs_gpu_tile_scan(struct fs_gpu_scan *scan, enum fs_sample sample)
{
    uint32_t width = scan->plane.width, chunk = FS_GPU_CHUNK / fs_sample_bytes(sample);
    uint32_t unit = strip_unit(scan->block_width, chunk);
    uint32_t fewest_strips = fs_ceil_div(width, (uint64_t)(FS_GPU_WARP * chunk / unit) * unit);
    scan->strip_width = fs_round_up(fs_ceil_div(width, fewest_strips), unit);
    scan->strips = fs_ceil_div(width, scan->strip_width);
    uint32_t band = fs_sample_bytes(sample) == 1 ? BYTE_BAND_HEIGHT : BAND_HEIGHT;
    scan->band_height =
        scan->block_height <= TALLEST_WHOLE_BLOCK ? fs_round_up(band, scan->block_height) : band;
    uint64_t bands = fs_ceil_div(scan->plane.height, scan->band_height);

    struct fs_gpu_tiling tiling = {.tiles = scan->strips * bands};
    bool whole = (scan->strips == 1 || scan->strip_width % scan->block_width == 0) &&
                 (bands == 1 || scan->band_height % scan->block_height == 0) &&
                 scan->block_cell != FS_CELL_U64;
    if (scan->needs & FS_NEED_BLOCKS && !whole) {
        scan->piece_pitch = scan->blocks_x + scan->strips;
        tiling.piece_bytes =
            scan->piece_pitch * (scan->blocks_y + bands) * fs_cell_bytes(fs_samples[sample].line_cell);
    }
    return tiling;
}

uint64_t fs_gpu_step_tiles(const struct fs_step *step)
{
    const struct fs_plane *to = &step->to;
    switch (step->kind) {
    case FS_STEP_GATHER:
        return fs_ceil_div(to->width, FS_GPU_WARP) * fs_ceil_div(to->height, FS_GPU_GATHER_ROWS);
    case FS_STEP_MEDIAN3: {
        uint64_t chunks = fs_ceil_div(to->width, FS_GPU_CHUNK / fs_sample_bytes(to->sample));
        return fs_ceil_div(chunks * fs_ceil_div(to->height, FS_GPU_MEDIAN_ROWS), FS_GPU_WARP);
    }
    default:
        return fs_ceil_div(to->height, FS_GPU_SUBTRACT_ROWS);
    }
}
