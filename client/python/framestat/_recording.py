"""Making a reference out of this connection's frames."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any

import numpy as np

from ._connection import Connection, Mailbox
from ._frames import Frame, Image
from ._pipeline import Pipeline
from ._replies import Reply

_MOST_COPIED_BYTES = 1 << 30


def _as_series(images: Any) -> Iterable[Image]:
    """A single image becomes a series of one."""
    shape = getattr(images, "shape", None)
    if shape is not None and len(shape) == 3 and shape[2] in (1, 3, 4):
        raise ValueError(f"the shape {shape} could be one image or a stack; pass [image] or list(stack)")
    single = len(shape) < 3 if shape is not None else isinstance(images, (bytes, bytearray))
    return [images] if single or not isinstance(images, Iterable) else images


def _copied(frames: Iterator[Frame]) -> list[Frame]:
    copies, size = [], 0
    for frame in frames:
        size += frame.size
        if size > _MOST_COPIED_BYTES:
            raise ValueError("the images have no len(), and are too many to count first; give frames=")
        copies.append(frame._replace(pixels=np.array(frame.pixels, frame.dtype)))
    return copies


def counted(images: Image | Iterable[Image], count: int | None,
            describe: Callable[[Image], Frame]) -> tuple[Iterator[Frame], int]:
    """The daemon must know the number of frames before it gets the first."""
    series = _as_series(images)
    frames = map(describe, series)
    if count is None and isinstance(series, Sized):
        count = len(series)
    elif count is None:
        copies = _copied(frames)
        return iter(copies), len(copies)
    return frames, count


def _checked(frames: Iterator[Frame], count: int) -> Iterator[Frame]:
    """The daemon would refuse a frame of another size too, but then measure those sent behind it."""
    sides, taken = None, 0
    for taken, frame in enumerate(itertools.islice(frames, count), 1):
        sides = sides or frame.sides
        if frame.sides != sides:
            raise ValueError(f"image {taken - 1} has the width and height {frame.sides}, "
                             f"and those before it {sides}")
        yield frame
    if taken < max(count, 1):
        raise ValueError(f"the images ended after {taken} of {count}" if taken else "there are no images")


def record(connection: Connection, request: dict[str, Any], frames: Iterator[Frame],
           depth: int = 1, on_result: Callable[[Reply], None] = lambda _: None) -> None:
    """Sends the `record` request and its frames."""
    def undisturbed() -> Iterator[Frame]:
        for frame in frames:
            if connection.recording is not mailbox:
                raise RuntimeError("the recording has ended, because its source sent a frame or an array "
                                   "through the same client; use a second client, or make a list of the "
                                   "images first")
            yield frame

    frames = _checked(frames, request["frames"])
    first, mailbox = next(frames), Mailbox(uploads=not request["measure"])
    connection.cancel_recording()
    connection.recording = mailbox
    try:
        connection.ask("record", request)
        # Alone, so that nothing is in flight if the daemon has no room for the reference.
        on_result(connection.measure(first, mailbox))
        for result in Pipeline(connection, mailbox, min(depth, request["frames"] - 1)).run(undisturbed()):
            on_result(result)
        connection.recording = None
    finally:
        connection.cancel_recording()
