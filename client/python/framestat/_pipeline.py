"""Many frames in flight, through shared memory."""

from __future__ import annotations

import ctypes
import fcntl
import itertools
import mmap
import os
import time
from collections.abc import Iterator

import numpy as np

from ._connection import Connection, Mailbox
from ._errors import checked
from ._frames import Frame
from ._replies import Reply, SharedArrays

_MOST_RING_BYTES = 128 << 20
_FIRST_ARRAY_BYTES = 64 << 10
_MOST_ARRAY_BYTES = 32 << 20  # of one frame; longer results stay text
# Frames are cheaper to send and decode together, so a fast source's gather for up to this many seconds.
_GATHER = 0.005
_PLACES = b',"buffer":%d,"offset":%d,"arrays":{"buffer":%d,"offset":%d,"size":%d,"spill":true}}\n'
# Linux's. conda's Python has neither these nor os.memfd_create.
_MFD_CLOEXEC, _MFD_ALLOW_SEALING, _F_ADD_SEALS, _F_SEAL_SHRINK = 1, 2, 1033, 2


def _memory_file() -> int:
    libc = ctypes.CDLL(None, use_errno=True)
    descriptor: int = libc.memfd_create(b"framestat-ring", _MFD_CLOEXEC | _MFD_ALLOW_SEALING)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def _whole_pages(size: int) -> int:
    return -(-size // mmap.PAGESIZE) * mmap.PAGESIZE


def _grown(size: int, wanted: int) -> int:
    """Room to spare, or compressed frames that grow bit by bit would each need a new ring."""
    return size if wanted <= size else wanted + wanted // 4


class _Ring:
    """Each slot holds a frame, and then its long results."""

    def __init__(self, connection: Connection, frame_bytes: int, array_bytes: int, depth: int) -> None:
        self.frame_bytes, self.array_bytes = _whole_pages(frame_bytes), _whole_pages(array_bytes)
        slot_bytes = self.frame_bytes + self.array_bytes
        self.slots = min(depth, max(2, _MOST_RING_BYTES // slot_bytes))
        descriptor = _memory_file()
        try:
            os.ftruncate(descriptor, self.slots * slot_bytes)
            fcntl.fcntl(descriptor, _F_ADD_SEALS, _F_SEAL_SHRINK)
            self._memory = mmap.mmap(descriptor, self.slots * slot_bytes, mmap.MAP_SHARED | mmap.MAP_POPULATE)
            number = connection.attach(descriptor, self)
        finally:
            os.close(descriptor)
        self.arrays = SharedArrays(self._memory)
        self._turns = itertools.cycle([
            (offset, _PLACES % (number, offset, number, offset + self.frame_bytes, self.array_bytes))
            for offset in range(0, len(self._memory), slot_bytes)])

    def wanted_array_bytes(self) -> int:
        return self.arrays.wanted if self.arrays.wanted <= _MOST_ARRAY_BYTES else 0

    def suits(self, frame: Frame) -> bool:
        return frame.size <= self.frame_bytes and self.wanted_array_bytes() <= self.array_bytes

    def store(self, frame: Frame) -> bytes:
        """Copies a frame into the next slot, and returns the line that names it."""
        offset, places = next(self._turns)
        np.ndarray(frame.pixels.shape, frame.dtype, self._memory, offset)[...] = frame.pixels
        return frame.header + places


class Pipeline:
    def __init__(self, connection: Connection, mailbox: Mailbox, depth: int) -> None:
        self._connection, self._mailbox, self._depth = connection, mailbox, depth
        self._ring: _Ring | None = None
        self._owed = 0  # frames sent whose results haven't been yielded
        self._collected = 0.0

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
            if not (self._ring and self._ring.suits(frame)):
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
        array_bytes = _FIRST_ARRAY_BYTES
        if self._ring:
            frame_bytes = _grown(self._ring.frame_bytes, frame_bytes)
            array_bytes = _grown(self._ring.array_bytes, self._ring.wanted_array_bytes())
        self._ring = self._mailbox.arrays = None
        self._ring = _Ring(self._connection, frame_bytes, array_bytes, self._depth)
        self._mailbox.arrays = self._ring.arrays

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
