"""Following other clients' streams."""

from __future__ import annotations

from collections import deque

from ._errors import checked
from ._replies import Reply, decode
from ._socket import LineSocket, SocketPath, encode


class Watcher:
    """Iterates over the `frame`, `error`, `end` and `gap` lines that come after it was made.

    A stream's error is yielded like any line. The daemon's stopping raises FramestatError, and its vanishing
    ConnectionError. After a TimeoutError it can go on.
    """

    def __init__(self, pattern: str = "*", path: SocketPath = None, *, timeout: float | None = None) -> None:
        self._socket = LineSocket(path, timeout)
        self._waiting: deque[Reply] = deque()
        self._closed = False
        try:
            with self._socket:
                self._socket.send(encode({"op": "watch", "stream": pattern}))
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
        return line if "stream" in line else checked(line)

    def close(self) -> None:
        self._closed = True
        self._socket.close()


def watch(pattern: str = "*", path: SocketPath = None, *, timeout: float | None = None) -> Watcher:
    """Follows the streams whose names match a shell pattern."""
    return Watcher(pattern, path, timeout=timeout)
