"""Writes bitshuffle-LZ4 chunks with NumPy and liblz4, and reads them with the bitshuffle package."""

import ctypes
import re
import struct

import numpy as np

DEFAULT_BLOCK_BYTES = 8192
HEADER = struct.Struct(">QI")
SAMPLES = ["pilatus_hit_2463x2527.bslz4", "pilatus_blank_2463x2527.bslz4", "eiger_4148x4362.bslz4"]

LZ4 = ctypes.CDLL("liblz4.so.1")


def compress(data):
    packed = ctypes.create_string_buffer(LZ4.LZ4_compressBound(len(data)))
    length = LZ4.LZ4_compress_default(data, packed, len(data), len(packed))
    return packed.raw[:length]


def bit_planes(samples):
    bits = np.unpackbits(samples.view(np.uint8).reshape(len(samples), -1), axis=1, bitorder="little")
    return np.packbits(bits.T, axis=1, bitorder="little").tobytes()


def encode(samples, block_bytes=DEFAULT_BLOCK_BYTES):
    """The chunk of an array's bytes as they are. A `block_bytes` of 0 stands for the default."""
    flat = np.ascontiguousarray(samples).ravel()
    step, shuffled = (block_bytes or DEFAULT_BLOCK_BYTES) // flat.itemsize, flat[:flat.size // 8 * 8]
    blocks = [compress(bit_planes(shuffled[at:at + step])) for at in range(0, shuffled.size, step)]
    return b"".join([HEADER.pack(flat.nbytes, block_bytes), *(struct.pack(">I", len(b)) + b for b in blocks),
                     flat[shuffled.size:].tobytes()])


def decode(chunk, shape, dtype):
    """Needs the bitshuffle package, which trusts the chunk: give it only sound ones."""
    import bitshuffle
    dtype = np.dtype(dtype)
    block = HEADER.unpack_from(chunk)[1] // dtype.itemsize
    blocks = np.frombuffer(chunk, np.uint8, offset=HEADER.size).copy()
    return bitshuffle.decompress_lz4(blocks, shape, dtype, block)


def sample_size(name):
    """The width and height of one of SAMPLES, which are gray32s."""
    return tuple(map(int, re.search(r"(\d+)x(\d+)", name).groups()))
