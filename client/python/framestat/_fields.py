"""The header fields that differ from frame to frame.

They are checked here because a bad header that pixels follow ends the connection.
"""

from __future__ import annotations

import itertools
import json
import operator
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

_MOST_ID_BYTES = 256
_MOST_WHOLE = (1 << 64) - 1
_MOST_SECONDS = 1e12


def whole(name: str, value: Any, least: int, most: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if not least <= (number := operator.index(value)) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {number}")
    return number


def _id(id: Any) -> bytes:
    if not isinstance(id, str):
        return b"%d" % whole("an id that is not a string", id, -1 << 63, _MOST_WHOLE)
    if len(id.encode()) > _MOST_ID_BYTES:
        raise ValueError(f"an id can't have over {_MOST_ID_BYTES} bytes")
    return json.dumps(id).encode()


def _seconds(captured: Any) -> bytes:
    if not isinstance(captured, Real):
        raise TypeError(f"captured must be a number of seconds, not {type(captured).__name__}")
    if not abs(float(captured)) <= _MOST_SECONDS:
        raise ValueError(f"captured must be in seconds, within {_MOST_SECONDS:g} of 0, not {captured}")
    return b"%.6f" % float(captured)


def fields(id: str | int | None, number: int | None, captured: float | None) -> bytes:
    """Those that are not None as members of a header, each after a comma."""
    text = b"" if id is None else b',"id":' + _id(id)
    if number is not None:
        text += b',"number":%d' % whole("number", number, 0, _MOST_WHOLE)
    if captured is not None:
        text += b',"captured":' + _seconds(captured)
    return text


def _one_each(name: str, values: Iterable[Any] | None) -> Iterator[Any]:
    def without_end(items: Iterator[Any]) -> Iterator[Any]:
        yield from items
        raise ValueError(f"`{name}` has fewer items than there are images")

    if values is None:
        return itertools.repeat(None)
    if isinstance(values, (str, bytes)) or not isinstance(values, Iterable):
        raise TypeError(f"`{name}` needs an item for each image, not a single {type(values).__name__}")
    return without_end(itertools.chain(values))  # or `yield from` would close the caller's generator


def fields_in_turn(ids: Iterable[str | int | None] | None, numbers: Iterable[int | None] | None,
                   captured: Iterable[float | None] | None) -> Iterator[bytes]:
    return map(fields, _one_each("ids", ids), _one_each("numbers", numbers), _one_each("captured", captured))
