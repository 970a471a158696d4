"""JSON arrays of numbers to NumPy arrays, with no Python object for each number.

Text is cut into runs of digits, one before each other character. The eight bytes that end a run are loaded as
one word, and three multiplications add up its digits. A longer run takes up to three words.
"""

from __future__ import annotations

import itertools
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_WORD = 8
_LEAST_BYTES = 1500  # the json module is quicker for less
_MOST_DIGITS = 19  # these always fit 64 bits
_NOT_PLAIN = (b"e", b"E", b" ")
# Indexed by a run's length plus one, which is the distance from the separator before it.
_DIGIT_MASKS = np.array([0] + [0x0F0F0F0F0F0F0F0F >> bits << bits for bits in range(64, -1, -8)], np.uint64)
_SCALES = np.array([1] + [10**n for n in range(_MOST_DIGITS + 1)], np.float64)


def _last_digits(padded: bytes, ends: NDArray[np.intp], spans: NDArray[np.intp]) -> NDArray[np.uint32]:
    words: NDArray[np.uint64] = np.ndarray(len(padded) - _WORD, "<u8", padded, strides=(1,))[ends]
    words &= _DIGIT_MASKS.take(spans, mode="clip")
    pairs, fours = words.view("<u2"), words.view("<u4")
    pairs *= np.uint16(10 << 8 | 1)
    pairs //= np.uint16(1 << 8)  # NumPy 1 has vector code for this division, but not for the shift
    fours *= np.uint32(100 << 16 | 1)
    fours >>= np.uint32(16)
    words *= np.uint64(10000 << 32 | 1)
    return fours[1::2]


def _run_values(padded: bytes, ends: NDArray[np.intp], spans: NDArray[np.intp]) -> NDArray[Any] | None:
    """None if one is too large for int64."""
    longest = int(spans.max()) - 1
    if longest > _MOST_DIGITS:
        return None
    values: NDArray[Any] = _last_digits(padded, ends, spans)
    if longest <= _WORD:
        return values
    values = values.astype(np.uint64)
    for done in range(_WORD, longest, _WORD):
        # A shorter run's word is masked out, wherever it is read from.
        higher = _last_digits(padded, ends - done, spans - done).astype(np.uint64)
        values += higher * np.uint64(10**done)
    values = values.view(np.int64)
    return values if values.min() >= 0 else None


def _join_fractions(values: NDArray[Any], spans: NDArray[np.intp],
                    last: NDArray[np.intp]) -> NDArray[np.float64] | None:
    """`last` is each number's last run. One division of exact integers rounds as `float` does."""
    scales = _SCALES.take(spans.take(last, mode="clip"), mode="clip")
    exact = values.astype(np.float64)
    wholes = exact.take(last - 1, mode="clip")
    pointless = np.append(0, (last[1:] - last[:-1] == 1).nonzero()[0] + 1)
    wholes[pointless], scales[pointless] = 0, 1
    wholes *= scales
    wholes += exact.take(last, mode="clip")
    return wholes / scales if wholes.max() < 1 << 53 else None


def _shaped(text: bytes, numbers: NDArray[Any], dtype: type) -> NDArray[Any]:
    """Leaves out the empty runs beside the brackets. The copy frees the array from its batch."""
    if text.startswith(b"[["):
        columns = text.count(b",", 0, text.find(b"]")) + 1
        numbers = numbers.reshape(-1, columns + 2)[:, 1:-1]
    return numbers.astype(dtype)


def _read_plain(texts: Sequence[bytes], dtype: type) -> list[NDArray[Any]] | None:
    """None unless the numbers are decimals that can be read exactly, or nulls among floats."""
    padded = b"".join([bytes(_WORD), *texts])
    if len(padded) < _LEAST_BYTES or any(mark in padded for mark in _NOT_PLAIN):
        return None
    characters = np.frombuffer(padded, np.uint8, offset=_WORD)
    ends = (characters - np.uint8(ord("0")) > 9).nonzero()[0]
    spans = np.empty_like(ends)
    spans[0] = 1
    np.subtract(ends[1:], ends[:-1], out=spans[1:])
    signed, nulls = b"-" in padded, b"n" in padded
    if signed or nulls:
        # A sign, or a letter of "null", ends an empty run that is no number.
        marks = characters.take(ends, mode="clip")
        kept = ((marks != ord("-")) & (marks < ord("a"))).nonzero()[0]
        ends, spans = ends.take(kept, mode="clip"), spans.take(kept, mode="clip")
    numbers = _run_values(padded, ends, spans)
    if numbers is not None and dtype is np.float64:
        last = (characters.take(ends, mode="clip") != ord(".")).nonzero()[0]
        numbers, ends = _join_fractions(numbers, spans, last), ends.take(last, mode="clip")
    if numbers is None:
        return None
    if signed or nulls:
        firsts = characters.take(ends[:-1] + 1, mode="clip")  # of every number but the empty one at the start
        numbers = numbers.astype(dtype, copy=False)
        numbers[1:] *= 1 - 2 * (firsts == ord("-")).view(np.int8)
        if nulls:
            numbers[1:][firsts == ord("n")] = np.nan
    bounds = ends.searchsorted([0, *itertools.accumulate(map(len, texts))]).tolist()
    return [_shaped(text, numbers[start + 1:end], dtype)
            for text, start, end in zip(texts, bounds, bounds[1:])]


def read_arrays(texts: Sequence[bytes], dtype: type) -> list[NDArray[Any]]:
    """Each text is a list of numbers, or of rows of them. `dtype` is int64, or float64 with NaN for null."""
    empty = any(text.startswith((b"[]", b"[[]")) for text in texts)
    arrays = None if empty else _read_plain(texts, dtype)
    return arrays or [np.array(json.loads(text), dtype) for text in texts]
