"""An array's type decides its format. Its values can only have it refused."""

from __future__ import annotations

import functools
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# For each sample type and number of channels: the default format, and the others with that layout.
_FORMATS = {
    ("u1", 1): ("gray8", r"gr[ae]y|(mono|bayer..)8"),
    ("<u2", 1): ("gray16", r"(gray|mono|y|bayer..)1[0246](_?le)?|z16"),
    ("<i2", 1): ("gray16s", r"int16"),
    ("<u4", 1): ("gray32", r"uint32"),
    ("<i4", 1): ("gray32s", r"int32"),
    ("<f4", 1): ("gray32f", r"grayf32le"),
    ("u1", 2): ("", r"(yuyv|uyvy)(422)?|yuy2"),
    ("u1", 3): ("rgb24", r"(rgb|bgr)(24|8)?"),
    ("u1", 4): ("rgba", r"(rgb|bgr)[ax]"),
    ("<u2", 3): ("rgb48", r"rgb48le"),
    ("<f4", 3): ("rgb32f", r"rgb32f"),
}
_WIDE_TYPES = ("<u2", "<i2", "<u4", "<i4", "<f4")
_EXACT_IN_FLOAT32 = 1 << 24


class Samples(NamedTuple):
    format: str
    dtype: str
    channels: int
    full_scale: int | None  # None for the format's own
    limits: tuple[int, int] | None  # of what it holds exactly, if the array's type can hold more


@functools.lru_cache(maxsize=64)
def is_float(format: str) -> bool:
    return "32f" in format.lower() or "f32" in format.lower()


def _sample_types(given: np.dtype[Any], channels: int, masked: bool) -> tuple[str, ...]:
    """The default first, then those that a format's name may choose."""
    if given.kind not in "biuf":
        raise TypeError(f"an image holds real numbers, not {given}")
    if masked or given.kind == "f":
        return ("<f4",)
    if given.kind != "i" and given.itemsize <= 2:
        return ("u1" if given.itemsize == 1 else "<u2",)
    if channels > 1:
        return _WIDE_TYPES
    return ("<i2" if given.itemsize <= 2 else f"<{given.kind}4", *_WIDE_TYPES)


def _limits(given: np.dtype[Any], dtype: str) -> tuple[int, int] | None:
    if given.kind == "f" or np.can_cast(given, dtype):
        return None
    if dtype == "<f4":
        return -_EXACT_IN_FLOAT32, _EXACT_IN_FLOAT32
    return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)


@functools.lru_cache(maxsize=64)
def choose(given: np.dtype[Any], channels: int, masked: bool, wanted: str | None) -> Samples:
    dtypes = _sample_types(given, channels, masked)
    if channels == 4 and dtypes != ("u1",):
        channels = 3
    for dtype in dtypes:
        default, others = _FORMATS.get((dtype, channels), ("", "(?!)"))
        if wanted is None and default:
            # Such arrays mostly hold a camera's 16 bits or fewer, far below half of their own range.
            full_scale = 0xFFFF if dtype in ("<i2", "<u4", "<i4") else None
            return Samples(default, dtype, channels, full_scale, _limits(given, dtype))
        if wanted and (wanted.lower() == default or re.fullmatch(others, wanted, re.IGNORECASE)):
            return Samples(wanted, dtype, channels, None, _limits(given, dtype))
    problem = f"format {wanted!r} doesn't suit" if wanted else "no format suits"
    what = f"{given.name}, masked and so sent as floats" if masked else given.name
    raise ValueError(f"{problem} {channels} channel(s) of {what}; images are "
                     "(height, width) or (height, width, 3 or 4), and packed or planar bytes need "
                     "format= and size=(width, height)")


def check_fit(pixels: NDArray[Any], samples: Samples, masked: bool) -> None:
    if samples.limits is None:
        return
    (least, most), low, high = samples.limits, int(pixels.min(initial=0)), int(pixels.max(initial=0))
    if least <= low and high <= most:
        return
    if masked:
        remedy = "pass the plain array, and the mask as the setting `mask`"
    elif samples.channels > 1:
        remedy = "measure each channel alone, or pass floats"
    else:
        remedy = "name a format that holds it, or pass floats to have it rounded"
    raise ValueError(f"the {pixels.dtype.name} sample {low if low < least else high} doesn't fit "
                     f"{samples.format}, which holds {least} to {most} exactly; {remedy}")
