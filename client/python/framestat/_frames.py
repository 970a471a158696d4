"""Arrays to frames."""

from __future__ import annotations

import functools
import re
from typing import Any, NamedTuple, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._socket import encode

Image = Union[ArrayLike, bytes, bytearray, memoryview]

_MOST_SIDE = 65535
_EXACT_IN_FLOAT32 = 1 << 24

# For each sample type and number of channels: the default format, and the others with that layout.
_FORMATS = {
    ("u1", 1): ("gray8", r"gr[ae]y|(mono|bayer..)8"),
    ("<u2", 1): ("gray16", r"(gray|mono|y|bayer..)1[0246](_?le)?"),
    ("<f4", 1): ("gray32f", r"grayf32le"),
    ("u1", 2): ("", r"(yuyv|uyvy)(422)?|yuy2"),
    ("u1", 3): ("rgb24", r"(rgb|bgr)(24|8)?"),
    ("u1", 4): ("rgba", r"(rgb|bgr)[ax]"),
    ("<u2", 3): ("rgb48", r"rgb48le"),
    ("<f4", 3): ("rgb32f", r"rgb32f"),
}


class Frame(NamedTuple):
    header: bytes  # without the closing brace
    pixels: NDArray[Any]  # in any layout and type
    dtype: str  # what they are sent as
    size: int


@functools.lru_cache(maxsize=64)
def _header(format: str, sides: tuple[int, int] | None, size: int) -> bytes:
    if not size or not all(1 <= side <= _MOST_SIDE for side in sides or ()):
        raise ValueError(f"a frame can't be empty, or have over {_MOST_SIDE} pixels a side")
    geometry = {"width": sides[0], "height": sides[1]} if sides else {}
    return encode({**geometry, "format": format, "size": size})[:-2]


def _format(dtype: str, channels: int, wanted: str | None) -> str:
    default, others = _FORMATS.get((dtype, channels), ("", "(?!)"))
    if wanted is None and default:
        return default
    if wanted and (wanted.lower() == default or re.fullmatch(others, wanted, re.IGNORECASE)):
        return wanted
    problem = f"format {wanted!r} doesn't suit" if wanted else "no format suits"
    raise ValueError(f"{problem} {channels} channel(s) of {np.dtype(dtype).name}; images are "
                     "(height, width) or (height, width, 3 or 4), and packed or planar bytes need "
                     "format= and size=(width, height)")


def _sample_type(pixels: NDArray[Any]) -> str:
    kind, size = pixels.dtype.kind, pixels.dtype.itemsize
    if kind in "bu" and size <= 2:
        return "u1" if size == 1 else "<u2"
    if kind == "f":
        return "<f4"
    if kind not in "iu":
        raise TypeError(f"an image holds real numbers, not {pixels.dtype}")
    low, high = int(pixels.min(initial=0)), int(pixels.max(initial=0))
    if low >= 0 and high <= 0xFFFF:
        return "<u2"
    if max(-low, high) > _EXACT_IN_FLOAT32:
        raise ValueError(f"samples from {low} to {high} would be rounded; pass floats to accept that")
    return "<f4"


def _as_stored(image: Image, format: str | None, size: tuple[int, int] | None) -> Frame:
    if isinstance(image, (bytes, bytearray)):
        data = np.frombuffer(image, np.uint8)
    else:
        data = np.ascontiguousarray(image).reshape(-1).view(np.uint8)
    if not format or not (size or format.lower() in ("jpeg", "mjpeg")):
        raise ValueError("bytes need format='jpeg', or a raw format= and size=(width, height)")
    return Frame(_header(format, (size[0], size[1]) if size else None, data.size), data, "u1", data.size)


@functools.lru_cache(maxsize=64)
def _arrange(shape: tuple[int, ...], dtype: str, format: str | None) -> tuple[bytes, int]:
    channels = shape[2] if len(shape) == 3 else 1
    length = shape[0] * shape[1] * channels * int(dtype[-1])
    return _header(_format(dtype, channels, format), (shape[1], shape[0]), length), length


def describe(image: Image, format: str | None, size: tuple[int, int] | None) -> Frame:
    if size or isinstance(image, (bytes, bytearray)) or (format or "").lower() in ("jpeg", "mjpeg"):
        return _as_stored(image, format, size)
    pixels: NDArray[Any] = np.asarray(image)
    if isinstance(image, np.ma.MaskedArray):
        pixels = np.where(image.mask, np.nan, pixels)
    if pixels.ndim not in (2, 3):
        raise ValueError(f"an image has 2 or 3 dimensions, and this one has the shape {pixels.shape}")
    dtype = _sample_type(pixels)
    if pixels.shape[2:] == (4,) and dtype != "u1":
        pixels = pixels[..., :3]
    header, length = _arrange(pixels.shape, dtype, format)
    return Frame(header, pixels, dtype, length)
