"""Lines of JSON to dictionaries that hold NumPy arrays."""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._digits import read_arrays

Reply = dict[str, Any]
_Places = list[tuple[Reply, str]]

_MEANS = {"row_means", "column_means"}
_LONG = {"block_sums", "histogram", *_MEANS}
_CONVERTED = {"count", "percentiles", "image", "channels", "regions", *_LONG}
_LONG_KEYS = tuple(f'"{name}'.encode() for name in _LONG)
_IMAGE_TYPES = {"gray8": "u1", "gray16": "<u2", "gray32f": "<f4"}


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


def _convert_list(plane: Reply, name: str) -> None:
    whole = name == "count" or ("invalid" not in plane and None not in plane[name])
    plane[name] = np.array(plane[name], np.int64 if whole else np.float64)


def _convert_image(plane: Reply) -> None:
    image = plane["image"]
    width, height = plane.get("filtered") or (plane["width"], plane["height"])
    pixels = bytearray(base64.b64decode(image["data"]))
    plane["image"] = np.frombuffer(pixels, _IMAGE_TYPES[image["format"]]).reshape(height, width)


def _convert(plane: Reply, wholes: _Places, reals: _Places) -> None:
    """Converts what is short, and lists the places of the long arrays."""
    for name in plane.keys() & _CONVERTED:
        value = plane[name]
        if value is None:
            continue
        if name in _LONG:
            real = name in _MEANS or ("invalid" in plane and name == "block_sums")
            (reals if real else wholes).append((plane, name))
        elif isinstance(value, list):
            _convert_list(plane, name)
        elif name == "image":
            _convert_image(plane)
        elif name != "count":
            for inner in value.values():
                _convert(inner or {}, wholes, reals)


def decode(lines: Sequence[bytes]) -> list[Reply]:
    """Many lines at once are much cheaper than each alone."""
    texts: list[bytes] = []
    replies: list[Reply] = json.loads(b"[%b]" % b",".join([_cut_arrays(line, texts) for line in lines]))
    wholes: _Places = []
    reals: _Places = []
    for reply in replies:
        if reply["type"] == "frame":
            _convert(reply, wholes, reals)
    for places, dtype in (wholes, np.int64), (reals, np.float64):
        arrays = read_arrays([texts[plane[name]] for plane, name in places], dtype)
        for (plane, name), array in zip(places, arrays):
            plane[name] = array
    return replies
