"""Lines of JSON to dictionaries that hold NumPy arrays."""

from __future__ import annotations

import base64
import json
import mmap
import re
from collections.abc import Callable, Sequence
from typing import Any, Optional

import numpy as np
from numpy.typing import NDArray

from ._digits import read_arrays

Reply = dict[str, Any]
_Places = dict[type, list[tuple[Reply, str]]]

_MEANS = {"row_means", "column_means", "label_means"}
_LONG = {"block_sums", "label_sums", "histogram", *_MEANS}
_CONVERTED = {"count", "percentiles", "image", "channels", "regions", *_LONG}
_LONG_KEYS = tuple(f'"{name}'.encode() for name in _LONG)
_IMAGE_TYPES = {"gray8": "u1", "gray16": "<u2", "gray16s": "<i2", "gray32": "<u4", "gray32s": "<i4",
                "gray32f": "<f4"}
_PAST_FLOAT64 = re.compile(rb"[-\[,]\d{16}")  # no float is written with so many digits before its point


class SharedArrays:
    """The memory that the daemon writes long results to. Those that don't fit their range come as text."""

    def __init__(self, memory: mmap.mmap) -> None:
        self._memory = memory
        self.wanted = 0  # a range of this many bytes would have held all that came as text

    def copy(self, place: Reply) -> NDArray[Any]:
        stored: NDArray[Any] = np.ndarray(place["shape"], place["dtype"], self._memory, place["offset"])
        return stored.astype(np.float64 if "f" in place["dtype"] else np.int64)


# Whether a frame's planes hold integers, or None if that isn't known; and where its arrays may lie.
Origin = tuple[Optional[bool], Optional[SharedArrays]]


def _cut_arrays(line: bytes, texts: list[bytes]) -> bytes:
    """Moves the long arrays to `texts`, and leaves their indices there in their place."""
    pieces, copied, searched = [], 0, 0
    # Quotes inside a string are escaped, so this finds only keys.
    while (key_end := line.find(b'":[', searched)) >= 0:
        searched = start = key_end + 2
        if line.endswith(_LONG_KEYS, 0, key_end):
            searched = line.rfind(b"]", start, line.find(b'"', start)) + 1
            pieces += [line[copied:start], b"%d" % len(texts)]
            texts.append(line[start:searched])
            copied = searched
    pieces.append(line[copied:])
    return b"".join(pieces)


def _convert_list(plane: Reply, name: str, integers: bool | None) -> None:
    integers = integers or "invalid" not in plane
    whole = name == "count" or (integers and all(isinstance(value, int) for value in plane[name]))
    plane[name] = np.array(plane[name], np.int64 if whole else np.float64)


def image_array(image: Reply, width: int, height: int) -> NDArray[Any]:
    pixels = bytearray(base64.b64decode(image["data"]))
    return np.frombuffer(pixels, _IMAGE_TYPES[image["format"]]).reshape(height, width)


def _is_whole(plane: Reply, name: str, text: bytes, integers: bool | None) -> bool:
    if name in _MEANS:
        return False
    if name == "histogram" or "invalid" not in plane:
        return True
    # A float's sums may be written as whole numbers too, so the text alone doesn't give a steady type.
    if integers is False or any(mark in text for mark in (b".", b"e", b"n")):
        return False
    return integers or _PAST_FLOAT64.search(text) is not None


def _convert(plane: Reply, origin: Origin, texts: list[bytes], places: _Places) -> int:
    """Converts all but the long arrays in `texts`, whose places it lists under their types.

    Returns at most how many bytes those would take in shared memory.
    """
    (integers, shared), spilled = origin, 0
    for name in _CONVERTED.intersection(plane):
        value = plane[name]
        if name not in _LONG:
            if isinstance(value, list):
                _convert_list(plane, name, integers)
            elif name == "image" and value:
                plane[name] = image_array(value, *plane.get("filtered") or (plane["width"], plane["height"]))
            elif isinstance(value, dict):
                spilled += sum(_convert(inner, origin, texts, places) for inner in value.values() if inner)
        elif shared and isinstance(value, dict):
            plane[name] = shared.copy(value)
        elif value is not None:
            whole = _is_whole(plane, name, texts[value], integers)
            places[np.int64 if whole else np.float64].append((plane, name))
            spilled += 8 * (texts[value].count(b",") + 1) if shared else 0
    return spilled


def decode(lines: Sequence[bytes],
           receive: Callable[[Reply], Origin] = lambda _: (None, None)) -> list[Reply]:
    """Many lines at once are much cheaper than each alone.

    `receive` gets each reply in turn, before it has its arrays.
    """
    texts: list[bytes] = []
    replies: list[Reply] = json.loads(b"[%b]" % b",".join([_cut_arrays(line, texts) for line in lines]))
    places: _Places = {np.int64: [], np.float64: []}
    for reply in replies:
        _, shared = origin = receive(reply)
        if reply["type"] == "frame" and (spilled := _convert(reply, origin, texts, places)) and shared:
            shared.wanted = max(shared.wanted, spilled)
    for dtype, found in places.items():
        arrays = read_arrays([texts[plane[name]] for plane, name in found], dtype)
        for (plane, name), array in zip(found, arrays):
            plane[name] = array
    return replies
