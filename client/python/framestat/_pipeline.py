"""Many frames in flight, through shared memory."""

from __future__ import annotations

import fcntl
import mmap
import os
import time
from collections.abc import Iterator

import numpy as np

from ._connection import Connection, Mailbox
from ._errors import checked
from ._frames import Frame
from ._replies import Reply

_MOST_RING_BYTES = 128 << 20
# Frames are cheaper to send and decode together, so a fast source's gather for up to this many seconds.
_GATHER = 0.005


class _Ring:
    def __init__(self, connection: Connection, frame_bytes: int, depth: int) -> None:
        self.slot_bytes = -(-frame_bytes // mmap.PAGESIZE) * mmap.PAGESIZE
        self.slots = min(depth, max(2, _MOST_RING_BYTES // self.slot_bytes))
        descriptor = os.memfd_create("framestat-ring", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
        try:
            os.ftruncate(descriptor, self.slots * self.slot_bytes)
            fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
            self._memory = mmap.mmap(descriptor, self.slots * self.slot_bytes,
                                     mmap.MAP_SHARED | mmap.MAP_POPULATE)
            self.number = connection.attach(descriptor, self)
        finally:
            os.close(descriptor)
        self._next = 0

    def store(self, frame: Frame) -> bytes:
        """Copies a frame into the next slot, and returns the line that names it."""
        offset = self._next * self.slot_bytes
        self._next = (self._next + 1) % self.slots
        np.ndarray(frame.pixels.shape, frame.dtype, self._memory, offset)[...] = frame.pixels
        return b'%b,"buffer":%d,"offset":%d}\n' % (frame.header, self.number, offset)


class Pipeline:
    def __init__(self, connection: Connection, mailbox: Mailbox, depth: int) -> None:
        self._connection, self._mailbox, self._depth = connection, mailbox, depth
        self._ring: _Ring | None = None
        self._owed = 0  # frames sent whose results haven't been yielded
        self._collected = 0.0
        # Once glibc has freed a block this large, it keeps the pages of smaller ones. Otherwise decoding's
        # temporary arrays go back to the kernel after every batch, and fault in again.
        np.empty(4 << 20, np.uint8)

    def run(self, frames: Iterator[Frame]) -> Iterator[Reply]:
        try:
            yield from self._results(frames)
        finally:
            self._ring = None
        self._connection.detach_abandoned()

    def _results(self, frames: Iterator[Frame]) -> Iterator[Reply]:
        while True:
            try:
                frame = next(frames, None)
            except Exception:
                # The frames before a bad one still get their results.
                yield from self._reduce_to(0)
                raise
            if frame is None:
                yield from self._reduce_to(0)
                return
            if not self._ring or frame.size > self._ring.slot_bytes:
                yield from self._reduce_to(0)
                self._grow_ring(frame.size)
            assert self._ring
            self._connection.hold_frame(self._mailbox, self._ring.store(frame), frame.floats)
            self._owed += 1
            half_full = 2 * len(self._connection.held) >= self._ring.slots
            if half_full or time.monotonic() - self._collected > _GATHER:
                self._collect(wait=False)
            yield from self._reduce_to(self._ring.slots - 1)

    def _grow_ring(self, frame_bytes: int) -> None:
        # Room to spare, or JPEGs that grow bit by bit would each need a new ring.
        spare = frame_bytes // 4 if self._ring else 0
        self._ring = None
        self._ring = _Ring(self._connection, frame_bytes + spare, self._depth)

    def _collect(self, wait: bool) -> None:
        self._connection.flush()
        self._connection.collect(wait)
        self._collected = time.monotonic()

    def _reduce_to(self, most: int) -> Iterator[Reply]:
        """Yields the results that have come, and waits for more while over `most` are owed."""
        while self._mailbox or self._owed > most:
            if self._mailbox:
                self._owed -= 1
                yield checked(self._mailbox.popleft())
            else:
                self._collect(wait=True)
