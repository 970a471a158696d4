"""Following other clients' streams."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from typing import Any, Union

from ._errors import checked
from ._replies import Reply, decode
from ._socket import LineSocket, SocketPath, encode

Names = Union[str, Iterable[str]]


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


class Watcher:
    """Iterates over the `frame`, `error`, `end`, `alarm` and `gap` lines that come after it was made.

    It may keep only some `types` of line, one frame of each stream `every` so many seconds, and some `fields`
    of frames. Alarms that are active already come first.

    A stream's error is yielded like any line. The daemon's stopping raises FramestatError, and its vanishing
    ConnectionError. After a TimeoutError it can go on.
    """

    def __init__(self, pattern: str = "*", path: SocketPath = None, *, timeout: float | None = None,
                 types: Names | None = None, every: float | None = None, fields: Names | None = None) -> None:
        request: dict[str, Any] = {"op": "watch", "stream": pattern}
        if types is not None:
            request["types"] = _listed(types)
        if every is not None:
            request["every"] = every
        if fields is not None:
            request["fields"] = _listed(fields)
        # Only by `invalid` can sums and percentiles be given their type, so it comes in any case.
        self._hides_invalid = fields is not None and "invalid" not in request["fields"]
        if self._hides_invalid:
            request["fields"].append("invalid")
        self._socket = LineSocket(path, timeout)
        self._waiting: deque[Reply] = deque()
        self._closed = False
        try:
            with self._socket:
                self._socket.send(encode(request))
            next(self)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Watcher:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        # `for line in watch(): ...` leaves nobody to close it.
        if hasattr(self, "_socket"):
            self.close()

    def __iter__(self) -> Watcher:
        return self

    def __next__(self) -> Reply:
        if self._closed:
            raise StopIteration
        while not self._waiting:
            self._socket.wait_for_input()
            with self._socket:
                self._waiting.extend(decode(self._socket.lines()))
            if not self._waiting and self._socket.ended:
                raise ConnectionError("framestatd has closed the connection")
        line = self._waiting.popleft()
        if self._hides_invalid:
            line.pop("invalid", None)
        return line if "stream" in line else checked(line)

    def close(self) -> None:
        self._closed = True
        self._socket.close()


def watch(pattern: str = "*", path: SocketPath = None, *, timeout: float | None = None,
          types: Names | None = None, every: float | None = None, fields: Names | None = None) -> Watcher:
    """Follows the streams whose names match a shell pattern. See `Watcher`."""
    return Watcher(pattern, path, timeout=timeout, types=types, every=every, fields=fields)
