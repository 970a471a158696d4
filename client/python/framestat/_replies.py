"""Lines of JSON to dictionaries that hold NumPy arrays."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ._digits import read_arrays

Reply = dict[str, Any]

_WHOLE, _MEANS = ("block_sums", "histogram"), ("row_means", "column_means")
_LONG_KEYS = tuple(f'"{name}'.encode() for name in _WHOLE + _MEANS)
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


def _planes(plane: Reply) -> Iterator[Reply]:
    yield plane
    for group in ("channels", "regions"):
        for inner in plane.get(group, {}).values():
            if inner:
                yield from _planes(inner)


def _convert_short(plane: Reply) -> None:
    for name in ("count", "percentiles"):
        if isinstance(plane.get(name), list):
            whole = name == "count" or ("invalid" not in plane and None not in plane[name])
            plane[name] = np.array(plane[name], np.int64 if whole else np.float64)
    if image := plane.get("image"):
        width, height = plane.get("filtered") or (plane["width"], plane["height"])
        pixels = bytearray(base64.b64decode(image["data"]))
        plane["image"] = np.frombuffer(pixels, _IMAGE_TYPES[image["format"]]).reshape(height, width)


def decode(lines: Sequence[bytes]) -> list[Reply]:
    """Many lines at once are much cheaper than each alone."""
    texts: list[bytes] = []
    replies: list[Reply] = json.loads(b"[%b]" % b",".join([_cut_arrays(line, texts) for line in lines]))
    places: dict[type, list[tuple[Reply, str]]] = {np.int64: [], np.float64: []}
    for reply in replies:
        for plane in _planes(reply) if reply["type"] == "frame" else ():
            _convert_short(plane)
            for name in _WHOLE + _MEANS:
                if plane.get(name) is not None:
                    real = name in _MEANS or (name == "block_sums" and "invalid" in plane)
                    places[np.float64 if real else np.int64].append((plane, name))
    for dtype, found in places.items():
        arrays = read_arrays([texts[plane[name]] for plane, name in found], dtype)
        for (plane, name), array in zip(found, arrays):
            plane[name] = array
    return replies
