/* One LZ4 block, by a warp. Every lane reads the same sequences, and takes a share of each copy. It accepts
 * only what the format's rules allow, and so nothing that liblz4 refuses. This is plain C, which the tests
 * run on the host too: whoever includes it defines FS_EACH_LANE(statement), which runs the statement with
 * each `lane` and then waits for them all. */
#pragma once

#include "gpu/tasks.h"

#ifdef __CUDACC__
#define FS_LZ4_INLINE static __device__ __forceinline__
#define FS_LZ4_INPUT(address) __ldg(address)
#define FS_LZ4_SHORT_LOOP _Pragma("unroll 1")
#define FS_LZ4_UNROLL _Pragma("unroll")
#else
#define FS_LZ4_INLINE static inline
#define FS_LZ4_INPUT(address) (*(address))
#define FS_LZ4_SHORT_LOOP
#define FS_LZ4_UNROLL
#endif

#define FS_LZ4_LEAST_MATCH 4
#define FS_LZ4_LAST_LITERALS 5 /* no match reaches into a block's last bytes... */
#define FS_LZ4_MATCH_LIMIT 12  /* ...or starts in these */

/* Longer matches go by whole words, between a head and a tail of bytes. */
#define FS_LZ4_TURNS 4
#define FS_LZ4_SHORT_MATCH (FS_LZ4_TURNS * FS_GPU_WARP)

typedef uint32_t __attribute__((may_alias)) fs_lz4_word;

FS_LZ4_INLINE uint32_t fs_lz4_misalignment(const uint8_t *at)
{
    return (uint32_t)(uintptr_t)at % 4;
}

FS_LZ4_INLINE uint32_t fs_lz4_join(uint32_t low, uint32_t high, uint32_t skipped_bytes)
{
    return (uint32_t)(((uint64_t)high << 32 | low) >> 8 * skipped_bytes);
}

/* No more than a byte for each lane. */
FS_LZ4_INLINE void fs_lz4_copy_bytes(uint8_t *to, const uint8_t *from, uint32_t count, uint32_t lane)
{
    if (lane < count)
        to[lane] = FS_LZ4_INPUT(from + lane);
}

/* It reads the aligned words that hold the bytes, and perhaps one more. */
FS_LZ4_INLINE void fs_lz4_copy_words(uint8_t *to, const uint8_t *from, uint32_t words, uint32_t lane)
{
    uint32_t skipped = fs_lz4_misalignment(from);
    const fs_lz4_word *aligned = (const fs_lz4_word *)(from - skipped);
    for (uint32_t i = lane; i < words; i += FS_GPU_WARP)
        ((fs_lz4_word *)to)[i] =
            fs_lz4_join(FS_LZ4_INPUT(aligned + i), FS_LZ4_INPUT(aligned + i + 1), skipped);
}

FS_LZ4_INLINE void fs_lz4_literals(uint8_t *to, const uint8_t *from, uint32_t count)
{
    if (count <= FS_GPU_WARP) {
        FS_EACH_LANE(fs_lz4_copy_bytes(to, from, count, lane));
        return;
    }
    uint32_t head = 4 - fs_lz4_misalignment(to), words = (count - head) / 4, tail = head + 4 * words;
    FS_EACH_LANE(fs_lz4_copy_bytes(to, from, head, lane);
                 fs_lz4_copy_words(to + head, from + head, words, lane);
                 fs_lz4_copy_bytes(to + tail, from + tail, count - tail, lane));
}

/* A match repeats the `period` bytes before it. Lanes read only those, so none waits for another, and each
 * loads for several turns before it stores. This writes the first `count` bytes, a byte in a turn. */
FS_LZ4_INLINE void fs_lz4_repeat_bytes(uint8_t *to, uint32_t period, uint32_t count, uint32_t turns,
                                       uint32_t lane)
{
    uint32_t reciprocal = period < count ? 65536 / period + 1 : 0; /* divides exactly below 256 */
    const uint8_t *from = to - period;
    uint8_t bytes[FS_LZ4_TURNS];
    FS_LZ4_UNROLL
    for (uint32_t turn = 0; turn < turns; turn++) {
        uint32_t i = FS_MIN(lane + turn * FS_GPU_WARP, count - 1);
        bytes[turn] = from[i - (i * reciprocal >> 16) * period];
    }
    FS_LZ4_UNROLL
    for (uint32_t turn = 0; turn < turns; turn++)
        if (lane + turn * FS_GPU_WARP < count)
            to[lane + turn * FS_GPU_WARP] = bytes[turn];
}

/* The rest of a long match. A word may start at the period's last byte, so the head must be there already. */
FS_LZ4_INLINE void fs_lz4_repeat_words(uint8_t *to, uint32_t period, uint32_t head, uint32_t count,
                                       uint32_t lane)
{
    const uint8_t *from = to - period;
    const uint32_t skipped = fs_lz4_misalignment(from);
    const fs_lz4_word *aligned = (const fs_lz4_word *)(from - skipped);
    const uint32_t tail = count - (count - head) % 4, stride = 4 * FS_GPU_WARP, step = stride % period;
    FS_LZ4_SHORT_LOOP
    for (uint32_t i = head + 4 * lane, phase = i % period; i < tail; i += FS_LZ4_TURNS * stride) {
        uint32_t words[FS_LZ4_TURNS];
        FS_LZ4_UNROLL
        for (uint32_t turn = 0; turn < FS_LZ4_TURNS; turn++) {
            uint32_t at = skipped + phase;
            words[turn] = fs_lz4_join(aligned[at / 4], aligned[at / 4 + 1], at % 4);
            phase = FS_MIN(phase + step, phase + step - period);
        }
        FS_LZ4_UNROLL
        for (uint32_t turn = 0; turn < FS_LZ4_TURNS; turn++)
            if (i + turn * stride < tail)
                *(fs_lz4_word *)(to + i + turn * stride) = words[turn];
    }
    if (tail + lane < count)
        to[tail + lane] = from[(tail + lane) % period];
}

FS_LZ4_INLINE void fs_lz4_match(uint8_t *to, uint32_t period, uint32_t count)
{
    if (count <= FS_GPU_WARP) {
        FS_EACH_LANE(fs_lz4_repeat_bytes(to, period, count, 1, lane));
    } else if (count <= FS_LZ4_SHORT_MATCH) {
        FS_EACH_LANE(fs_lz4_repeat_bytes(to, period, count, FS_LZ4_TURNS, lane));
    } else {
        uint32_t head = 8 - fs_lz4_misalignment(to);
        FS_EACH_LANE(fs_lz4_repeat_bytes(to, period, head, 1, lane));
        FS_EACH_LANE(fs_lz4_repeat_words(to, period, head, count, lane));
    }
}

/* A nibble of 15 goes on in bytes, up to the first that isn't 255. If the input ends first, the length is one
 * that fits nowhere. */
FS_LZ4_INLINE uint32_t fs_lz4_length(uint32_t nibble, const uint8_t *packed, uint32_t size, uint32_t *at)
{
    uint32_t length = nibble;
    for (bool more = nibble == 15; more;) {
        if (*at == size)
            return INT32_MAX;
        uint32_t byte = FS_LZ4_INPUT(packed + (*at)++);
        length += byte;
        more = byte == 255;
    }
    return length;
}

/* Whether `size` bytes, under 2^23, hold exactly `wanted`. Both buffers lie in memory that is aligned to 4,
 * and 4 bytes past the input can be read. */
FS_LZ4_INLINE bool fs_lz4_decode(const uint8_t *packed, uint32_t size, uint8_t *out, uint32_t wanted)
{
    for (uint32_t at = 0, made = 0; at < size;) {
        uint32_t token = FS_LZ4_INPUT(packed + at++);
        uint32_t literals = fs_lz4_length(token >> 4, packed, size, &at);
        if (literals > size - at || literals > wanted - made)
            return false;
        if (literals)
            fs_lz4_literals(out + made, packed + at, literals);
        at += literals;
        made += literals;
        if (at == size)
            return made == wanted;
        if (size - at < 2 || wanted - made < FS_LZ4_MATCH_LIMIT)
            return false;

        uint32_t period = FS_LZ4_INPUT(packed + at) | FS_LZ4_INPUT(packed + at + 1) << 8;
        at += 2;
        uint32_t count = fs_lz4_length(token & 15, packed, size, &at) + FS_LZ4_LEAST_MATCH;
        if (!period || period > made || count > wanted - made - FS_LZ4_LAST_LITERALS)
            return false;
        fs_lz4_match(out + made, period, count);
        made += count;
    }
    return false;
}
