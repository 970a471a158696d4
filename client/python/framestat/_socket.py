"""Lines over the Unix socket."""

from __future__ import annotations

import errno
import json
import os
import select
import socket
import struct
from collections.abc import Sequence
from typing import Any, Union

SocketPath = Union[str, "os.PathLike[str]", None]

_READ_BYTES = 1 << 19
_MOST_POLL_SECONDS = (1 << 31) // 1000
_START = "check the path, or start framestatd (sudo systemctl start framestat.socket)"
_REMEDIES = {
    errno.ENOENT: _START,
    errno.ECONNREFUSED: _START,
    errno.EACCES: "join the socket's group (sudo usermod -aG framestat $USER) and log in again",
}


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"{type(value).__name__} can't be sent as JSON")
    return value.tolist()


def encode(message: dict[str, Any]) -> bytes:
    """One line of JSON. NumPy's numbers and arrays count as Python's."""
    return json.dumps(message, separators=(",", ":"), allow_nan=False, default=_plain).encode() + b"\n"


class LineSocket:
    """It reads whenever it waits to write, so sending ahead can't deadlock.

    An exception such as KeyboardInterrupt can come between any two bytecodes, and leave half a message sent
    or a reply lost. So `send`, `lines` and the caller's bookkeeping for them go in a `with` block. If a block
    doesn't finish, the socket closes and every later block raises ConnectionError.
    """

    def __init__(self, path: SocketPath, timeout: float | None) -> None:
        default = os.environ.get("FRAMESTAT_SOCKET") or "/run/framestat/framestat.sock"
        self.path = default if path is None else os.fspath(path)
        self.timeout = timeout
        self.ended = False
        self._unfinished = False
        self._lines: list[bytes] = []
        self._partial: list[bytes] = []
        self._buffer = bytearray(_READ_BYTES)
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.connect(self.path)
        except OSError as error:
            self._socket.close()
            if error.errno not in _REMEDIES:
                raise
            message = f"cannot connect to {self.path}: {error.strerror}; {_REMEDIES[error.errno]}"
            raise OSError(error.errno, message) from None
        self._socket.setblocking(False)

    def __enter__(self) -> None:
        if self._unfinished:
            self.close()
            raise ConnectionError("the connection is closed because a call was interrupted; open a new one")
        self._unfinished = True

    def __exit__(self, exception: object, *_: object) -> None:
        if exception is None:
            self._unfinished = False
        else:
            self.close()

    def close(self) -> None:
        self.ended = True
        self._socket.close()

    def send(self, data: bytes | memoryview, descriptors: Sequence[int] = ()) -> None:
        """Gives up quietly if the daemon has closed: its last lines say why."""
        control = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", fd)) for fd in descriptors]
        while data and not self.ended:
            try:
                sent = self._socket.sendmsg([data], control, socket.MSG_NOSIGNAL)
                data, control = memoryview(data)[sent:], []
            except BlockingIOError:
                if self._wait(select.POLLIN | select.POLLOUT) & select.POLLIN:
                    self._read()
            except ConnectionError:
                return

    def wait_for_input(self, grace: float = 0) -> None:
        """Changes nothing, so it may be interrupted. `grace` adds seconds to the time-out."""
        if not (self._lines or self.ended or self._unfinished):
            self._wait(select.POLLIN, grace)

    def lines(self) -> list[bytes]:
        """Those that have come, without waiting."""
        if not self.ended:
            self._read()
        lines, self._lines = self._lines, []
        return lines

    def _wait(self, events: int, grace: float = 0) -> int:
        poller = select.poll()
        poller.register(self._socket, events)
        seconds = None if self.timeout is None else min(self.timeout + grace, _MOST_POLL_SECONDS)
        for _, happened in poller.poll(None if seconds is None else seconds * 1000):
            return happened
        raise TimeoutError(f"nothing came from framestatd for {seconds} s")

    def _read(self) -> None:
        try:
            size = self._socket.recv_into(self._buffer)
        except BlockingIOError:
            return
        except ConnectionError:
            size = 0
        self.ended = size == 0
        view, start = memoryview(self._buffer), 0
        while (end := self._buffer.find(b"\n", start, size)) >= 0:
            self._lines.append(b"".join([*self._partial, view[start:end]]))
            self._partial.clear()
            start = end + 1
        if start < size:
            self._partial.append(bytes(view[start:size]))
