#include "tests/unit/bslz4/chunks.h"

#include "tests/unit/cpu/random.h"

#include <lz4.h>
#include <string.h>

void fill_samples(uint64_t *random, uint8_t *samples, size_t count, unsigned sample_bytes)
{
    for (size_t i = 0; i < count;) {
        uint32_t kind = fs_random_in(random, 0, 5), period = fs_random_in(random, 1, 300);
        size_t run = fs_random_in(random, 1, fs_one_in(random, 2) ? 100 : 9000);
        for (size_t end = FS_MIN(i + run, count); i < end; i++) {
            uint32_t value = kind == 1 ? UINT32_MAX : 0;
            if (kind == 2)
                value = fs_one_in(random, period);
            if (kind == 3)
                value = fs_random(random) % period;
            if (kind == 4)
                value = fs_random(random);
            if (kind == 5)
                value = i % period * 2654435761U;
            memcpy(samples + i * sample_bytes, &value, sample_bytes);
        }
    }
}

void shuffle_bits(const uint8_t *samples, size_t count, unsigned sample_bytes, uint8_t *planes)
{
    memset(planes, 0, count * sample_bytes);
    for (size_t i = 0; i < count; i++)
        for (unsigned bit = 0; bit < 8 * sample_bytes; bit++)
            planes[(bit * count + i) / 8] |= (samples[i * sample_bytes + bit / 8] >> bit % 8 & 1) << i % 8;
}

static uint8_t *put_big_endian(uint8_t *at, uint64_t value, unsigned bytes)
{
    while (bytes--)
        *at++ = value >> 8 * bytes;
    return at;
}

static void resize(struct chunk *chunk, size_t size)
{
    uint8_t *bytes = fs_test_memory(size, 1);
    memcpy(bytes, chunk->bytes, FS_MIN(size, chunk->size));
    free(chunk->bytes);
    *chunk = (struct chunk){bytes, size};
}

struct chunk encode_chunk(const uint8_t *samples, size_t count, unsigned sample_bytes, uint32_t block_bytes)
{
    size_t room = 4 * count * sample_bytes + 64, step = (block_bytes ? block_bytes : 8192) / sample_bytes;
    struct chunk chunk = {fs_test_memory(room, 1), room};
    uint8_t *planes = fs_test_memory(count, sample_bytes);
    uint8_t *at = put_big_endian(put_big_endian(chunk.bytes, count * sample_bytes, 8), block_bytes, 4);
    while (count >= 8) {
        size_t taken = FS_MIN(step, count / 8 * 8);
        int bytes = (int)(taken * sample_bytes);
        shuffle_bits(samples, taken, sample_bytes, planes);
        int length = LZ4_compress_default((char *)planes, (char *)at + 4, bytes, LZ4_compressBound(bytes));
        at = put_big_endian(at, length, 4) + length;
        samples += bytes;
        count -= taken;
    }
    at = mempcpy(at, samples, count * sample_bytes);
    free(planes);
    resize(&chunk, at - chunk.bytes);
    return chunk;
}

void damage_chunk(uint64_t *random, struct chunk *chunk)
{
    static const uint8_t telling[] = {0, 1, 0x0F, 0xF0, 0xFF};
    if (fs_one_in(random, 8)) {
        size_t least = fs_one_in(random, 2) ? 1 : chunk->size - FS_MIN(chunk->size - 1, 8);
        resize(chunk, fs_random_in(random, least, chunk->size + 8));
        return;
    }
    for (uint32_t changes = fs_random_in(random, 1, 3); changes; changes--) {
        size_t reach =
            fs_one_in(random, 8) ? FS_MIN(chunk->size, 20) : chunk->size; /* the header, a length */
        uint8_t *byte = chunk->bytes + fs_random(random) % reach;
        *byte = fs_one_in(random, 2) ? FS_ONE_OF(random, telling) : *byte ^ 1U << fs_random_in(random, 0, 7);
    }
}
