"""Requests and their replies."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Sequence
from typing import Any

from ._errors import FramestatError, checked
from ._replies import Reply, decode
from ._socket import LineSocket, SocketPath, encode

_BUFFERS = 64


class Connection:
    """Each request names the mailbox for its reply. So a wait may be interrupted, or a call come in the
    middle of a `map`, and no reply goes astray."""

    def __init__(self, path: SocketPath, timeout: float | None) -> None:
        self.socket = LineSocket(path, timeout)
        self.held: list[tuple[deque[Reply], bytes]] = []
        self._mailboxes: deque[deque[Reply]] = deque()
        self._fatal: Reply | None = None
        self._owners: dict[int, weakref.ref[object]] = {}  # of the attached buffers

    def hold(self, mailbox: deque[Reply], line: bytes) -> None:
        """A request that leaves with the next `flush`."""
        self.held.append((mailbox, line))

    def flush(self) -> None:
        if self.held:
            with self.socket:
                mailboxes, lines = zip(*self.held)
                self.held.clear()
                self._mailboxes.extend(mailboxes)
                self.socket.send(b"".join(lines))

    def collect(self, wait: bool) -> None:
        """Delivers the replies that have come. With `wait`, it first waits for some bytes."""
        if wait:
            self.socket.wait_for_input()
        with self.socket:
            lines = self.socket.lines()
            for reply in decode(lines) if lines else ():
                if reply.get("fatal"):
                    self._fatal = reply
                if self._mailboxes:
                    self._mailboxes.popleft().append(reply)
        if wait and not lines and self.socket.ended:
            raise FramestatError(self._fatal) if self._fatal else ConnectionError("the connection has closed")

    def ask(self, line: bytes, payload: bytes | memoryview = b"", descriptors: Sequence[int] = ()) -> Reply:
        self.detach_abandoned()
        mailbox: deque[Reply] = deque()
        with self.socket:
            self._mailboxes.append(mailbox)
            self.socket.send(line, descriptors)
            self.socket.send(payload)
        while not mailbox:
            self.collect(wait=True)
        return checked(mailbox[0])

    def command(self, op: str, **fields: Any) -> Reply:
        return self.ask(encode({"op": op, **fields}))

    def attach(self, descriptor: int, owner: object) -> int:
        """Returns the buffer's number. The first call after `owner` has been freed detaches it."""
        self.detach_abandoned()
        number = min(range(_BUFFERS) - self._owners.keys(), default=None)
        if number is None:
            raise RuntimeError(f"one client can run only {_BUFFERS} maps at once")
        self._owners[number] = weakref.ref(owner)
        self.ask(encode({"op": "attach", "buffer": number}), descriptors=[descriptor])
        return number

    def detach_abandoned(self) -> None:
        """Also sends whatever is held, so that a descriptor can go with the first byte of the next line."""
        for number, owner in list(self._owners.items()):
            if owner() is None:
                self.hold(deque(), encode({"op": "detach", "buffer": number}))
                del self._owners[number]
        self.flush()
