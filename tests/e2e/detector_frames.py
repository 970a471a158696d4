"""The outside detector frames, beams and stars as read-only arrays.

`load(NAME)` needs no pytest, and raises FileNotFoundError; in a test, `need(NAME)` skips instead.
"""

import ctypes
import functools
import os
import re
import struct
from pathlib import Path

import numpy as np

FOLDER = Path(os.environ.get("FRAMESTAT_SHARED", Path(__file__).resolve().parents[3] / "shared")) / "samples"
FILES = {
    # int32, with -1 in the gaps between modules and -2 in bad pixels.
    "pilatus_hit": "pilatus_hit_2463x2527.bslz4",
    "pilatus_blank": "pilatus_blank_2463x2527.bslz4",
    "eiger": "eiger_4148x4362.bslz4",
    # uint8, 1280×960 and 800×800.
    "beam_elliptic": "beam_elliptic.png",
    "beam_round": "beam_round.pgm",
    # float32, 256×256, in the file's row order.
    "stars": "stars.fits",
}
FITS_BLOCK = 2880


def unshuffle(bit_planes, item_size):
    """The samples' bytes, from rows of blocks that each hold bit 0 of every sample, then bit 1, and so on."""
    blocks = len(bit_planes)
    words = bit_planes.reshape(blocks, item_size, 8, -1).transpose(0, 1, 3, 2).copy().view("<u8")
    for shift, mask in (7, 0x00AA00AA00AA00AA), (14, 0x0000CCCC0000CCCC), (28, 0x00000000F0F0F0F0):
        swapped = (words ^ words >> np.uint64(shift)) & np.uint64(mask)  # transposes each word's 8×8 bits
        words ^= swapped ^ swapped << np.uint64(shift)
    return words.view(np.uint8).reshape(blocks, item_size, -1).transpose(0, 2, 1).ravel()


def decode_bslz4(chunk, dtype):
    """The samples of a bitshuffle-LZ4 chunk with its 12-byte header."""
    decompress = ctypes.CDLL("liblz4.so.1").LZ4_decompress_safe
    decompress.argtypes = [ctypes.c_char_p, ctypes.c_void_p, ctypes.c_int, ctypes.c_int]
    item_size = np.dtype(dtype).itemsize
    size, block = struct.unpack_from(">QI", chunk)
    block, shuffled = block or 8192, size - size % (8 * item_size)
    data, at = np.empty(size, np.uint8), 12
    for start in range(0, shuffled, block):
        (length,), wanted = struct.unpack_from(">I", chunk, at), min(block, shuffled - start)
        packed = chunk[at + 4:at + 4 + length]
        if decompress(packed, data.ctypes.data + start, len(packed), wanted) != wanted:
            raise ValueError(f"the block at byte {at} is damaged")
        at += 4 + length
    whole = shuffled - shuffled % block
    for part, length in (data[:whole], block), (data[whole:shuffled], shuffled - whole):
        if part.size:
            part[:] = unshuffle(part.reshape(-1, length), item_size)
    data[shuffled:] = np.frombuffer(chunk[at:], np.uint8)
    return data.view(dtype)


def read_bslz4(path):
    width, height = map(int, re.search(r"(\d+)x(\d+)$", path.stem).groups())
    return decode_bslz4(path.read_bytes(), "<i4").reshape(height, width)


def read_fits(path):
    """A primary image of 16-bit words: unsigned if its zero says so, and floats if it is otherwise scaled."""
    data, cards, at = path.read_bytes(), {}, 0
    while (key := data[at:at + 8].decode().strip()) != "END":
        cards[key], at = data[at + 10:at + 80].partition(b"/")[0], at + 80
    shape = int(cards["NAXIS2"]), int(cards["NAXIS1"])
    words = np.frombuffer(data, ">i2", shape[0] * shape[1], (at // FITS_BLOCK + 1) * FITS_BLOCK)
    scale, zero = float(cards.get("BSCALE", 1)), float(cards.get("BZERO", 0))
    dtype = {(1, 0): np.int16, (1, 32768): np.uint16}.get((scale, zero), np.float32)
    return (words.astype(float) * scale + zero).astype(dtype).reshape(shape)


def read_pgm(path):
    data = path.read_bytes()
    header = re.match(rb"P5\s+(\d+)\s+(\d+)\s+255\s", data)
    return np.frombuffer(data, np.uint8, offset=header.end()).reshape(int(header[2]), int(header[1]))


def read_png(path):
    from PIL import Image  # only this file needs it
    with Image.open(path) as picture:
        return np.array(picture)


@functools.cache
def load(name):
    path = FOLDER / FILES[name]
    read = {".bslz4": read_bslz4, ".fits": read_fits, ".pgm": read_pgm, ".png": read_png}[path.suffix]
    samples = read(path)
    samples.flags.writeable = False
    return samples


def need(name):
    import pytest  # benchmarks use this module without it
    if not (FOLDER / FILES[name]).exists():
        pytest.skip(f"{FOLDER / FILES[name]} is absent (set FRAMESTAT_SHARED)")
    return load(name)
