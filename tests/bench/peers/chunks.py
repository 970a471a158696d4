"""The bitshuffle library, and then NumPy in place."""

from typing import Any

import bitshuffle
import numpy as np

from . import BLOCK

Array = Any
VECTORS = "AVX2" if bitshuffle.using_AVX2() else "SSE2" if bitshuffle.using_SSE2() else "no vector code"
HEADER_BYTES = 12


def default_statistics(chunk: bytearray, shape: tuple[int, int], threshold: int) -> dict[str, Any]:
    """Of the `gray32s` samples that aren't negative, in a chunk with blocks of the default size."""
    blocks = np.frombuffer(chunk, np.uint8, offset=HEADER_BYTES)
    frame = bitshuffle.decompress_lz4(blocks, shape, np.dtype("<i4"))
    height, width = shape
    counted = np.array([np.count_nonzero(row) for row in frame >= 0])  # several times quicker than `axis`
    np.maximum(frame, 0, out=frame)
    whole = height // BLOCK * BLOCK
    bands = np.vstack([frame[:whole].reshape(-1, BLOCK, width).sum(1, np.int32),
                       frame[whole:].sum(0, np.int32)])
    with np.errstate(invalid="ignore"):
        row_means = frame.sum(1, np.int32) / counted
    return {"count": np.count_nonzero(frame > threshold), "invalid": frame.size - counted.sum(),
            "block_sums": np.add.reduceat(bands, np.arange(0, width, BLOCK), axis=1), "row_means": row_means}
