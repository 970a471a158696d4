"""Requests and their replies."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import Any

from ._errors import FramestatError, checked
from ._replies import Reply, decode
from ._socket import LineSocket, SocketPath, encode

_BUFFERS = 64


class Connection:
    """Each request names the mailbox for its reply. So a call may be interrupted, or come in the middle of a
    `map`, and no reply goes astray."""

    def __init__(self, path: SocketPath, timeout: float | None) -> None:
        self.socket = LineSocket(path, timeout)
        self.held: list[bytes] = []
        self._mailboxes: deque[deque[Reply]] = deque()
        self._fatal: Reply | None = None
        self._attached: set[int] = set()
        self._abandoned: list[int] = []

    def hold(self, mailbox: deque[Reply], line: bytes) -> None:
        """A request that leaves with the next `flush`."""
        self.held.append(line)
        self._mailboxes.append(mailbox)

    def flush(self, payload: bytes | memoryview = b"", descriptors: Sequence[int] = ()) -> None:
        try:
            self.socket.send(b"".join(self.held), descriptors)
            self.held.clear()
            self.socket.send(payload)
        except BaseException:
            # After half a message, the daemon would take whatever follows for the rest of it.
            self.socket.close()
            raise

    def collect(self, wait: bool) -> None:
        """Delivers the replies that have come, with `wait` at least one."""
        lines = self.socket.lines(wait)
        if not lines and not wait:
            return
        if not lines:
            raise FramestatError(self._fatal) if self._fatal else ConnectionError("the connection has closed")
        try:
            for reply in decode(lines):
                if reply.get("fatal"):
                    self._fatal = reply
                if self._mailboxes:
                    self._mailboxes.popleft().append(reply)
        except BaseException:
            self.socket.close()
            raise

    def ask(self, line: bytes, payload: bytes | memoryview = b"", descriptors: Sequence[int] = ()) -> Reply:
        self.detach_abandoned()
        mailbox: deque[Reply] = deque()
        self.hold(mailbox, line)
        self.flush(payload, descriptors)
        while not mailbox:
            self.collect(wait=True)
        return checked(mailbox[0])

    def command(self, op: str, **fields: Any) -> Reply:
        return self.ask(encode({"op": op, **fields}))

    def attach(self, descriptor: int) -> int:
        self.detach_abandoned()
        number = next((number for number in range(_BUFFERS) if number not in self._attached), None)
        if number is None:
            raise RuntimeError(f"one client can run only {_BUFFERS} maps at once")
        self._attached.add(number)
        try:
            self.ask(encode({"op": "attach", "buffer": number}), descriptors=[descriptor])
        except BaseException:
            self.abandon(number)
            raise
        return number

    def abandon(self, number: int) -> None:
        """Sends nothing, because the garbage collector may call it in the middle of another message."""
        self._abandoned.append(number)

    def detach_abandoned(self) -> None:
        """Also sends whatever is held, so that a descriptor can go with the first byte of the next line."""
        while self._abandoned:
            number = self._abandoned.pop()
            self.hold(deque(), encode({"op": "detach", "buffer": number}))
            self._attached.remove(number)
        self.flush()
