/* The JPEG decoder's kernels: how threads share the steps. Any of them may decline a frame, and the later
 * ones then leave it alone. */
#include "gpu/jpeg/block.h"
#include "gpu/jpeg/guess.h"
#include "gpu/jpeg/unstuff.h"
#include "gpu/warp.cuh"

static FS_DEVICE const fs_jpeg_task *find_jpeg(const fs_gpu_launch &launch, uint32_t &tile)
{
    tile = blockIdx.x;
    const fs_jpeg_task *task = (const fs_jpeg_task *)find_task(launch, tile)->coded;
    __builtin_assume(__isGlobal(task));
    return task;
}

static FS_DEVICE void decline(const fs_jpeg_task *task)
{
    atomicOr(task->declined, 1U);
}

/* Copies tables to shared memory. False for the whole block if the frame is declined by now. */
template <uint32_t WORDS>
static FS_DEVICE bool load_tables(const fs_jpeg_task *task, uint32_t first_code, uint4 (&to)[WORDS])
{
    const uint4 *from = (const uint4 *)(task->tables + first_code * FS_JPEG_TABLE_ENTRIES);
    for (uint32_t i = threadIdx.x; i < WORDS; i += FS_GPU_THREADS)
        to[i] = __ldg(from + i);
    return !__syncthreads_or(__ldcg(task->declined));
}

constexpr uint32_t TABLE_WORDS = FS_JPEG_TABLE_ENTRIES * sizeof(uint16_t) / sizeof(uint4);

/* The sum over the threads before this one; `total` is over the block. */
static FS_DEVICE uint64_t sum_before(uint64_t value, uint64_t &total)
{
    __shared__ uint64_t warp_totals[FS_GPU_WARPS];
    uint64_t sum = value;
    for (uint32_t distance = 1; distance < FS_GPU_WARP; distance *= 2) {
        uint64_t earlier = __shfl_up_sync(ALL_LANES, sum, distance);
        sum += lane_index() >= distance ? earlier : 0;
    }
    __syncthreads(); /* an earlier call has read them */
    if (lane_index() == FS_GPU_WARP - 1)
        warp_totals[threadIdx.x / FS_GPU_WARP] = sum;
    __syncthreads();
    total = 0;
    for (uint32_t warp = 0; warp < FS_GPU_WARPS; warp++) {
        sum += warp == threadIdx.x / FS_GPU_WARP ? total : 0;
        total += warp_totals[warp];
    }
    return sum - value;
}

/* A tile for each code. Encoders such as ffmpeg's make new ones for every frame, so nothing is cached. */
static FS_KERNEL build_tables(fs_gpu_launch launch)
{
    uint32_t code;
    const fs_jpeg_task *task = find_jpeg(launch, code);
    uint16_t *table = task->tables + code * FS_JPEG_TABLE_ENTRIES;
    for (uint32_t slot = threadIdx.x; slot < FS_JPEG_TABLE_ENTRIES; slot += FS_GPU_THREADS)
        table[slot] = fs_jpeg_table_entry(&task->header, code, slot);
}

/* Past the file's end, it has nothing. */
static FS_DEVICE fs_jpeg_piece own_piece(const fs_jpeg_task *task, uint32_t tile)
{
    fs_jpeg_piece piece = {};
    uint32_t number = tile * FS_JPEG_TILE + threadIdx.x;
    if (number < fs_jpeg_pieces(&task->header))
        fs_jpeg_read_piece(task, number, &piece);
    return piece;
}

static FS_KERNEL count_bytes(fs_gpu_launch launch)
{
    uint32_t tile;
    const fs_jpeg_task *task = find_jpeg(launch, tile);
    fs_jpeg_piece piece = own_piece(task, tile);
    uint64_t total;
    sum_before(fs_jpeg_piece_count(&piece), total);
    if (!threadIdx.x)
        task->counts[tile] = total;
}

/* The bytes pass through shared memory, so that a warp stores neighbours. */
static FS_KERNEL unstuff(fs_gpu_launch launch)
{
    __shared__ uint8_t kept[FS_JPEG_TILE * FS_JPEG_PIECE_BYTES];
    uint32_t tile;
    const fs_jpeg_task *task = find_jpeg(launch, tile);
    fs_jpeg_piece piece = own_piece(task, tile);
    uint64_t earlier = 0, before_tile, in_tile;
    for (uint32_t i = threadIdx.x; i < tile; i += FS_GPU_THREADS)
        earlier += __ldg(task->counts + i);
    sum_before(earlier, before_tile);
    uint64_t before = sum_before(fs_jpeg_piece_count(&piece), in_tile);

    fs_jpeg_copy_data(&piece, kept + (uint32_t)before);
    if (!fs_jpeg_end_intervals(task, &piece, before_tile + before))
        decline(task);
    __syncthreads();
    uint32_t *words = task->words;
    for (uint32_t i = threadIdx.x; i < (uint32_t)in_tile; i += FS_GPU_THREADS)
        fs_jpeg_store_byte(words, (uint32_t)before_tile + i, kept[i]);
}

/* Each `busy` thread walks its span from `place`. Where the exit changes, the next span goes again from
 * there, up to `end`. Those that are left after a round move to the first threads, so that few warps stay
 * busy. */
static FS_DEVICE bool settle(const fs_jpeg_task *task, const uint4 *tables, bool busy, uint32_t span,
                             fs_jpeg_place place, uint32_t end)
{
    __shared__ fs_jpeg_place places[FS_GPU_THREADS];
    __shared__ uint32_t spans[FS_GPU_THREADS], counts[FS_GPU_WARPS];
    for (uint32_t round = 0; round < FS_JPEG_ROUNDS; round++) {
        bool again = busy && fs_jpeg_rewalk(task, (const uint16_t *)tables, span, &place) && span + 1 < end;
        uint32_t votes = __ballot_sync(ALL_LANES, again), warp = threadIdx.x / FS_GPU_WARP;
        if (!lane_index())
            counts[warp] = __popc(votes);
        uint32_t left = __syncthreads_count(again);
        if (!left)
            return true;
        if (again) {
            uint32_t slot = __popc(votes & ((1U << lane_index()) - 1));
            for (uint32_t i = 0; i < warp; i++)
                slot += counts[i];
            places[slot] = place;
            spans[slot] = span + 1;
        }
        __syncthreads();
        busy = threadIdx.x < left;
        if (busy) {
            place = places[threadIdx.x];
            span = spans[threadIdx.x];
        }
    }
    return false;
}

/* Settles each tile from a guess at its first span's entry. */
static FS_KERNEL synchronise(fs_gpu_launch launch)
{
    __shared__ uint4 tables[FS_JPEG_CODES * TABLE_WORDS];
    uint32_t tile;
    const fs_jpeg_task *task = find_jpeg(launch, tile);
    if (!load_tables(task, 0, tables))
        return;
    uint32_t span = tile * FS_JPEG_TILE + threadIdx.x;
    uint32_t end = min((tile + 1) * FS_JPEG_TILE, fs_jpeg_span_count(task));
    fs_jpeg_place place = {};
    if (span < end) {
        place = fs_jpeg_guess(task, (const uint16_t *)tables, span).exit;
        task->spans[span] = fs_jpeg_guess(task, (const uint16_t *)tables, span + 1);
    }
    if (!settle(task, tables, span < end, span, place, end) && !threadIdx.x)
        decline(task);
}

/* A tile for each frame: it corrects the other tiles' guesses, and adds up the tallies. */
static FS_KERNEL join(fs_gpu_launch launch)
{
    __shared__ uint4 tables[FS_JPEG_CODES * TABLE_WORDS];
    uint32_t tile;
    const fs_jpeg_task *task = find_jpeg(launch, tile);
    if (!load_tables(task, 0, tables))
        return;
    fs_jpeg_span *spans = task->spans;
    uint32_t span = (threadIdx.x + 1) * FS_JPEG_TILE, count = fs_jpeg_span_count(task);
    fs_jpeg_place place = {};
    if (span < count)
        place = spans[span - 1].exit;
    if (!settle(task, tables, span < count, span, place, count)) {
        if (!threadIdx.x)
            decline(task);
        return;
    }

    uint32_t share = (count + FS_GPU_THREADS - 1) / FS_GPU_THREADS;
    uint32_t first = threadIdx.x * share, end = min(first + share, count);
    uint64_t sum = 0, total;
    for (uint32_t i = first; i < end; i++)
        sum += spans[i].tally;
    sum = sum_before(sum, total);
    for (uint32_t i = first; i < end; i++) {
        uint64_t own = spans[i].tally;
        spans[i].tally = sum;
        sum += own;
    }
}

static FS_KERNEL index_blocks(fs_gpu_launch launch)
{
    __shared__ uint4 tables[FS_JPEG_CODES * TABLE_WORDS];
    uint32_t tile;
    const fs_jpeg_task *task = find_jpeg(launch, tile);
    uint32_t span = tile * FS_JPEG_TILE + threadIdx.x;
    if (load_tables(task, 0, tables) && span < fs_jpeg_span_count(task) &&
        !fs_jpeg_index(task, (const uint16_t *)tables, span))
        decline(task);
}

/* A thread for each block of pixels. Its coefficients never leave shared memory, where they are pairs in a
 * column of words, so that each thread has its own bank. */
static FS_KERNEL draw(fs_gpu_launch launch)
{
    __shared__ uint4 table[TABLE_WORDS];
    __shared__ fs_jpeg_step steps[FS_JPEG_COEFFICIENTS];
    __shared__ int16_t pairs[FS_JPEG_COEFFICIENTS / 2][FS_GPU_THREADS][2];
    uint32_t tile;
    const fs_jpeg_task *task = find_jpeg(launch, tile);
    const fs_jpeg_header *header = &task->header;
    if (threadIdx.x < FS_JPEG_COEFFICIENTS) {
        uint32_t index = fs_jpeg_natural_order(threadIdx.x);
        steps[threadIdx.x] = {header->quantizers[threadIdx.x],
                              (uint16_t)(index / 2 * 2 * FS_GPU_THREADS + index % 2)};
    }
    uint32_t block = tile * FS_JPEG_TILE + threadIdx.x, across = (header->width + 7) / 8;
    if (!load_tables(task, FS_JPEG_LUMA_AC, table) || block >= fs_jpeg_visible_blocks(header))
        return;

    int16_t *own = &pairs[0][0][0] + 2 * threadIdx.x;
#pragma unroll
    for (uint32_t i = 0; i < FS_JPEG_COEFFICIENTS / 2; i++)
        pairs[i][threadIdx.x][0] = pairs[i][threadIdx.x][1] = 0;
    uint32_t x = block % across, y = block / across;
    if (!fs_jpeg_read_block(task, (const uint16_t *)table, steps, fs_jpeg_block_at(header, x, y), own)) {
        decline(task);
        return;
    }
    int32_t values[FS_JPEG_COEFFICIENTS];
#pragma unroll
    for (uint32_t i = 0; i < FS_JPEG_COEFFICIENTS; i++)
        values[i] = pairs[i / 2][threadIdx.x][i % 2];
    if (!fs_jpeg_draw_block(task, values, x, y))
        decline(task);
}

const void *const fs_gpu_jpeg_kernels[FS_JPEG_KERNELS + 1] = {
    (const void *)build_tables, (const void *)count_bytes,  (const void *)unstuff, (const void *)synchronise,
    (const void *)join,         (const void *)index_blocks, (const void *)draw,    nullptr,
};
