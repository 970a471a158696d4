"""Arrays to frames."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._chunks import Chunk
from ._fields import whole
from ._samples import check_fit, choose, is_float
from ._socket import encode

Image = Union[ArrayLike, bytes, bytearray, memoryview, Chunk]

_MOST_SIDE = 65535
_MOST_FULL_SCALE = (1 << 53) - 1


class Frame(NamedTuple):
    header: bytes  # without the closing brace
    pixels: NDArray[Any]  # in any layout and type
    dtype: str  # what they are sent as
    size: int
    sides: tuple[int, int] | None  # width and height; a JPEG's need not be known
    floats: bool

    def with_fields(self, fields: bytes) -> Frame:
        return self._replace(header=self.header + fields) if fields else self


@functools.lru_cache(maxsize=64)
def _layout(format: str, sides: tuple[int, int] | None, full_scale: int | None) -> bytes:
    if not all(1 <= side <= _MOST_SIDE for side in sides or ()):
        raise ValueError(f"a frame can't be empty, or have over {_MOST_SIDE} pixels a side")
    if full_scale and is_float(format):
        raise ValueError("full_scale is for integers, and floats and masked arrays have a full scale of 1; "
                         "set `threshold` and `range` instead")
    geometry = {"width": sides[0], "height": sides[1]} if sides else {}
    scale = {"full_scale": full_scale} if full_scale else {}
    return encode({**geometry, "format": format, **scale})[:-2]


def _header(format: str, sides: tuple[int, int] | None, size: int, full_scale: int | None) -> bytes:
    if not size:
        raise ValueError("a frame can't be empty")
    return b'%b,"size":%d' % (_layout(format, sides, full_scale), size)


def _is_nested(kind: type) -> bool:
    return issubclass(kind, Sequence) and not issubclass(kind, (str, bytes, bytearray, memoryview))


def _has_mask(value: Any) -> bool:
    if not _is_nested(type(value)):
        return isinstance(value, np.ma.MaskedArray)
    # By their types first, since a call for each number would be slow.
    suspect = any(_is_nested(kind) or issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, value)))
    return suspect and any(map(_has_mask, value))


def to_array(value: Any) -> NDArray[Any]:
    """Like `np.asanyarray`, which drops the masks of arrays inside lists."""
    if isinstance(value, np.ndarray) or not _has_mask(value):
        return np.asanyarray(value)
    stacked: NDArray[Any] = np.ma.stack([to_array(part) for part in value])
    return stacked


def _as_stored(image: Image, format: str | None, size: tuple[int, int] | None,
               full_scale: int | None) -> Frame:
    if isinstance(image, (bytes, bytearray)):
        data = np.frombuffer(image, np.uint8)
    elif _has_mask(image):
        raise ValueError("with size= or format='jpeg' the bytes go as they are, which would lose the mask; "
                         "leave those out, or pass the plain array and the setting `mask`")
    else:
        data = np.ascontiguousarray(image).reshape(-1).view(np.uint8)
    if not format or not (size or format.lower() in ("jpeg", "mjpeg", "mjpg")):
        raise ValueError("bytes need format='jpeg', or a raw format= and size=(width, height)")
    sides = (size[0], size[1]) if size else None
    return Frame(_header(format, sides, data.size, full_scale), data, "u1", data.size, sides,
                 is_float(format))


def _as_chunk(chunk: Chunk, format: str | None, size: tuple[int, int] | None,
              full_scale: int | None) -> Frame:
    if size:
        raise ValueError("a chunk has its own shape, and takes no size=")
    samples = choose(chunk.dtype, 1, False, format)
    if chunk.dtype.kind != "b" and chunk.dtype != samples.dtype:
        raise ValueError(f"a chunk of {chunk.dtype.name} can't be converted to the format {format!r}")
    sides = chunk.shape[1], chunk.shape[0]
    header = _header(samples.format, sides, chunk.data.size, full_scale or samples.full_scale)
    return Frame(header + b',"compression":"bslz4"', chunk.data, "u1", chunk.data.size, sides,
                 samples.dtype == "<f4")


def _as_array(image: Image, format: str | None, full_scale: int | None) -> Frame:
    pixels = to_array(image)
    if pixels.ndim not in (2, 3):
        raise ValueError(f"an image has 2 or 3 dimensions, and this one has the shape {pixels.shape}")
    masked = isinstance(pixels, np.ma.MaskedArray)
    samples = choose(pixels.dtype, pixels.shape[2] if pixels.ndim == 3 else 1, masked, format)
    if pixels.ndim == 3:
        pixels = pixels[..., :samples.channels]
    if isinstance(pixels, np.ma.MaskedArray):
        left_out, pixels = pixels.mask, np.where(pixels.mask, pixels.dtype.type(0), pixels.data)
        check_fit(pixels, samples, masked)
        pixels = pixels.astype(np.float32)
        pixels[left_out] = np.nan
    else:
        pixels = np.asarray(pixels)
        check_fit(pixels, samples, masked)
    sides, size = (pixels.shape[1], pixels.shape[0]), pixels.size * int(samples.dtype[-1])
    header = _header(samples.format, sides, size, full_scale or samples.full_scale)
    return Frame(header, pixels, samples.dtype, size, sides, samples.dtype == "<f4")


def describe(image: Image, format: str | None = None, size: tuple[int, int] | None = None,
             full_scale: int | None = None) -> Frame:
    if full_scale is not None:
        full_scale = whole("full_scale", full_scale, 1, _MOST_FULL_SCALE)
    if isinstance(image, Chunk):
        return _as_chunk(image, format, size, full_scale)
    if size or isinstance(image, (bytes, bytearray)) or (format or "").lower() in ("jpeg", "mjpeg", "mjpg"):
        return _as_stored(image, format, size, full_scale)
    return _as_array(image, format, full_scale)
