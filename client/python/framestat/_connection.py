"""Requests and their replies."""

from __future__ import annotations

import secrets
import weakref
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._errors import FramestatError, checked
from ._frames import Frame
from ._replies import Origin, Reply, SharedArrays, decode
from ._socket import LineSocket, SocketPath, encode

_BUFFERS = 64
_INTEGER_FILTERS = ("subsample", "median3")


class Mailbox(deque[Reply]):
    """Replies that have come. `uploads` is for frames that are only recorded."""

    def __init__(self, uploads: bool = False) -> None:
        self.uploads = uploads
        self.arrays: SharedArrays | None = None


# Where the reply goes, what is sent, and whether that is a frame of floats.
_Request = tuple[Mailbox, bytes, bool]


class Connection:
    """Each request names the mailbox for its reply. So a wait may be interrupted, or a call come in the
    middle of a `map`, and no reply goes astray."""

    def __init__(self, path: SocketPath, timeout: float | None) -> None:
        self.socket = LineSocket(path, timeout)
        self.held: list[_Request] = []  # these leave with the next `flush`
        self.recording: Mailbox | None = None  # whose frames the daemon may still be waiting for
        self.prefix = f"python.{secrets.token_hex(4)}."  # of the references that the package itself names
        self._sent: deque[_Request] = deque()
        self._fatal: Reply | None = None
        self._uploads = 0
        self._filters_keep_integers = True
        self._owners: dict[int, weakref.ref[object]] = {}  # of the attached buffers

    def hold(self, op: str, **fields: Any) -> None:
        """A command whose answer doesn't matter."""
        self.held.append((Mailbox(), encode({"op": op, **fields}), False))

    def hold_frame(self, mailbox: Mailbox, line: bytes, floats: bool) -> None:
        if self.recording is not mailbox:
            self.cancel_recording()
        self.held.append((mailbox, line, floats))

    def cancel_recording(self) -> None:
        """An unfinished recording would take other frames for its own, so one of a single pixel replaces it.

        Every other frame calls this first, in case an interrupt kept the recording from doing so.
        """
        if self.recording is not None:
            mailbox, name = Mailbox(uploads=True), self.prefix + "cancel"
            self.held += [(mailbox, encode({"op": "record", "name": name, "measure": False}), False),
                          (mailbox, b'{"width":1,"height":1}\n\0', False),
                          (mailbox, encode({"op": "forget", "name": name}), False)]
            self.recording = None

    def flush(self) -> None:
        if self.held:
            with self.socket:
                requests, self.held = self.held, []
                self._sent.extend(requests)
                self.socket.send(b"".join([line for _, line, _ in requests]))

    def collect(self, wait: bool, grace: float = 0) -> None:
        """Delivers the replies that have come. With `wait`, it first waits for some bytes."""
        if wait:
            self.socket.wait_for_input(grace)
        with self.socket:
            lines = self.socket.lines()
            if lines:
                decode(lines, self._deliver)
        if wait and not lines and self.socket.ended:
            raise FramestatError(self._fatal) if self._fatal else ConnectionError("the connection has closed")

    def _deliver(self, reply: Reply) -> Origin:
        if reply.get("fatal"):
            self._fatal = reply
        if not self._sent:
            return None, None
        mailbox, line, floats = self._sent.popleft()
        if "seq" in reply and reply["type"] != "ok":  # that of `record` is the recorded stream's
            reply["seq"] -= self._uploads
            self._uploads += mailbox.uploads
        elif "settings" in reply and line.startswith(b'{"op":"set"'):
            filters = reply["settings"]["filters"]
            self._filters_keep_integers = all(filter["name"] in _INTEGER_FILTERS for filter in filters)
        mailbox.append(reply)
        return self._filters_keep_integers and not floats, mailbox.arrays

    def _exchange(self, request: _Request, payload: bytes | memoryview = b"",
                  descriptors: Sequence[int] = (), grace: float = 0) -> Reply:
        self.detach_abandoned()
        mailbox, line, _ = request
        with self.socket:
            self._sent.append(request)
            self.socket.send(line, descriptors)
            self.socket.send(payload)
        while not mailbox:
            self.collect(wait=True, grace=grace)
        return checked(mailbox.popleft())

    def ask(self, op: str, fields: dict[str, Any], descriptors: Sequence[int] = (),
            grace: float = 0) -> Reply:
        """Sends a command, which may take `grace` seconds more than the time-out."""
        return self._exchange((Mailbox(), encode({"op": op, **fields}), False), b"", descriptors, grace)

    def measure(self, frame: Frame, mailbox: Mailbox) -> Reply:
        """Sends a frame through the socket. No other reply may be due in the mailbox."""
        pixels = np.ascontiguousarray(frame.pixels, frame.dtype)
        if self.recording is not mailbox:
            self.cancel_recording()
        return self._exchange((mailbox, frame.header + b"}\n", frame.floats), pixels.data.cast("B"))

    def attach(self, descriptor: int, owner: object) -> int:
        """Returns the buffer's number. The first call after `owner` has been freed detaches it."""
        self.detach_abandoned()
        number = min(range(_BUFFERS) - self._owners.keys(), default=None)
        if number is None:
            raise RuntimeError(f"one client can run only {_BUFFERS} maps at once")
        self._owners[number] = weakref.ref(owner)
        self.ask("attach", {"buffer": number}, [descriptor])
        return number

    def detach_abandoned(self) -> None:
        """Also sends whatever is held, so that a descriptor can go with the first byte of the next line."""
        for number, owner in list(self._owners.items()):
            if owner() is None:
                self.hold("detach", buffer=number)
                del self._owners[number]
        self.flush()
