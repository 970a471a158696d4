"""Compressed images."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_TYPES = ("|u1", "|b1", "<u2", "<i2", "<u4", "<i4", "<f4")


class Chunk:
    """One image as a bitshuffle-LZ4 chunk, with its 12-byte header: what HDF5's filter 32008 and Dectris's
    stream hold. It stands wherever an array of that `shape` and `dtype` would. The daemon decompresses it.

    `data` is not copied. `shape` is (height, width), and may start with ones, as an HDF5 chunk's does.
    """

    def __init__(self, data: bytes | bytearray | memoryview | NDArray[Any], shape: Sequence[int],
                 dtype: DTypeLike) -> None:
        sides = tuple(map(operator.index, shape))
        if len(sides) < 2 or any(side != 1 for side in sides[:-2]):
            raise ValueError(f"a chunk must hold one whole image of one channel, not the shape {sides}")
        self.data: NDArray[np.uint8] = np.frombuffer(data, np.uint8)
        self.shape = sides[-2], sides[-1]
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        if self.dtype.str not in _TYPES:
            raise TypeError("a chunk must hold uint8, or little-endian uint16, int16, uint32, int32 or "
                            f"float32, not {self.dtype}; decompress it, and pass the array")

    def __repr__(self) -> str:
        return f"Chunk(<{self.data.size} bytes>, {self.shape}, {self.dtype.name!r})"
