"""The client."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

import numpy as np

from ._connection import Connection
from ._frames import Image, describe
from ._pipeline import Pipeline
from ._replies import Reply
from ._socket import SocketPath, encode
from ._watcher import Watcher


class Client:
    """A connection to framestatd, for one thread at a time.

    `path` defaults to $FRAMESTAT_SOCKET, or else the service's socket. A wait that makes no progress for
    `timeout` seconds raises TimeoutError. Other keywords are settings, as for `set`.
    """

    def __init__(self, path: SocketPath = None, *, timeout: float | None = None, **settings: Any) -> None:
        self._connection = Connection(path, timeout)
        try:
            self.set(**{"replies": True, **settings})
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.socket.close()

    def set(self, **settings: Any) -> dict[str, Any]:
        """Changes the named settings for later frames, and returns all of them."""
        if not settings.get("replies", True):
            raise ValueError("this client waits for every reply, so `replies` must stay true")
        in_force: dict[str, Any] = self._connection.command("set", **settings)["settings"]
        return in_force

    def measure(self, image: Image, *, format: str | None = None, size: tuple[int, int] | None = None,
                id: str | int | None = None) -> Reply:
        """Measures an array of shape (height, width) or (height, width, 3 or 4).

        `format` overrides the one that its type implies, as in "bgr24" or "gray12". With `size`, which is
        (width, height), or with the format "jpeg", its bytes are sent as they are.
        """
        frame = describe(image, format, size)
        ending = b"}\n" if id is None else b"," + encode({"id": id})[1:]
        pixels = np.ascontiguousarray(frame.pixels, frame.dtype)
        return self._connection.ask(frame.header + ending, pixels.data.cast("B"))

    def map(self, images: Iterable[Image], *, format: str | None = None, size: tuple[int, int] | None = None,
            depth: int = 32) -> Iterator[Reply]:
        """Yields what `measure` would for each image, in order, with up to `depth` of them in flight.

        An image is copied before the next is asked for, so a source may reuse its array.
        """
        if depth < 1:
            raise ValueError("depth must be at least 1")
        depth = min(depth, operator.length_hint(images) or depth)
        return Pipeline(self._connection, depth).run(describe(image, format, size) for image in images)

    def status(self) -> Reply:
        """The daemon's back end, totals and latest streams."""
        return self._connection.command("status")

    def watch(self, pattern: str = "*") -> Watcher:
        """Follows the streams that match a shell pattern, on a connection of its own."""
        return Watcher(pattern, self._connection.socket.path, timeout=self._connection.socket.timeout)


def status(path: SocketPath = None, *, timeout: float | None = None) -> Reply:
    """The daemon's back end, totals and latest streams."""
    connection = Connection(path, timeout)
    with closing(connection.socket):
        return connection.command("status")
