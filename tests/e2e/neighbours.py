"""Heavy, slow and stalled clients, for the benchmark and the soak to run beside well-behaved ones.

They cost their own process little: frames lie in shared memory, and replies are discarded unparsed. At full
size each is enough to fill one of the daemon's default limits. `shrink` divides their sides and numbers.
"""

import contextlib
import functools
import itertools
import multiprocessing
import os
import select
import socket
import threading
import time

import numpy as np

from containers import netpbm
from frames import ceil_div, json_line
from harness import Closing, SharedBuffer, need_program, run

FORK = multiprocessing.get_context("fork")  # so that frames are made once, and inherited
PROCESSORS = len(os.sched_getaffinity(0))
PIECE_BYTES = 1 << 18
RECONNECT_SECONDS = 0.25


def shared(data):
    buffer = SharedBuffer(len(data))
    buffer.write(0, data)
    return buffer


@functools.cache
def shared_noise(width, height, format="gray8"):
    """A header, and the buffer that it names."""
    rng, shape = np.random.default_rng(1), (height, width)
    samples = rng.random(shape, np.float32) if format == "gray32f" else rng.integers(0, 256, shape, np.uint8)
    header = {"width": width, "height": height, "format": format, "buffer": 0}
    return json_line(header), shared(samples.tobytes())


def photograph(seed, width, height, *flags):
    """A colour JPEG of patches and grain, with about a bit for each pixel."""
    rng = np.random.default_rng(seed)
    tile = rng.integers(0, 244, (16, 16, 3), np.uint8).repeat(27, 0).repeat(27, 1)
    tile += rng.integers(0, 12, (*tile.shape[:2], 1), np.uint8)
    samples = np.tile(tile, (ceil_div(height, len(tile)), ceil_div(width, len(tile)), 1))[:height, :width]
    return run([need_program("cjpeg"), *flags], input=netpbm(samples).data, check=True).stdout


@functools.cache
def shared_jpeg(width, height):
    data = photograph(0, width, height, "-progressive", "-quality", 90)
    return json_line({"format": "jpeg", "size": len(data), "buffer": 0}), shared(data)


def whole_regions(width, height):
    return [{"name": f"r{i}", "x": 0, "y": 0, "width": width, "height": height} for i in range(64)]


class Connection(Closing):
    """A blocking one. Its methods raise OSError once the daemon has closed it."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.send, self.lines = self.socket.sendall, self.socket.makefile("rb", PIECE_BYTES)

    def close(self):
        self.lines.close()
        self.socket.close()

    def skip_line(self):
        """Returns the line's start."""
        start = piece = self.lines.readline(200)
        while not piece.endswith(b"\n"):
            if not (piece := self.lines.readline(PIECE_BYTES)):
                raise ConnectionResetError
        return start

    def command(self, op, fds=(), **fields):
        socket.send_fds(self.socket, [json_line({"op": op, **fields})], fds)
        if not (line := self.skip_line()).startswith(b'{"type":"ok"'):
            raise ConnectionError(line)

    def prepare(self, buffer, **settings):
        self.command("set", **settings)
        self.command("attach", [buffer.fd], buffer=0)

    def closed_within(self, seconds=None):
        """Waits without reading."""
        poller = select.poll()
        poller.register(self.socket, select.POLLRDHUP)
        return bool(poller.poll(seconds and seconds * 1000))


class Tally(np.ndarray):
    """One connection's counts, which the parent process can read."""

    SETTLED, MEASURED, REFUSED, CLOSED = range(4)

    def settle(self):
        """Set-up is over, and the connection is now the nuisance that it is meant to be."""
        self[self.SETTLED] = 1

    def count(self, line):
        self[self.MEASURED if line.startswith(b'{"type":"frame"') else self.REFUSED] += 1


def keeps_queued(depth, frame, **settings):
    header, buffer = frame
    refill = ceil_div(depth, 8)

    def behave(connection, tally):
        connection.prepare(buffer, **settings)
        connection.send(header * depth)
        tally.settle()
        while True:
            for _ in range(refill):
                tally.count(connection.skip_line())
            connection.send(header * refill)
    return [behave]


def batch_size(shrink=1):
    return 4096 // shrink, 3072 // shrink


def batch(shrink):
    return keeps_queued(700 // shrink, shared_noise(*batch_size(shrink)), stats=["mean", "percentiles"],
                        filters=["median3"])


def long_frames(shrink):
    size = 4096 // shrink, 1536 // shrink**2
    return keeps_queued(2 * PROCESSORS, shared_noise(*size, "gray32f"), stats=["percentiles", "stddev"],
                        regions=whole_regions(*size))


def tall_frames(shrink):
    size = 3, 65535 // shrink
    return keeps_queued(256 // shrink**2, shared_noise(*size), regions=whole_regions(*size),
                        stats=["mean", "stddev", "min", "max", "centroid", "sharpness", "histogram"])


def huge_replies(shrink):
    return keeps_queued(64 // shrink, shared_noise(*batch_size(shrink)), stats=["block_sums"], block=1)


def huge_jpegs(shrink):
    return keeps_queued(2 * PROCESSORS, shared_jpeg(8000 // shrink, 6000 // shrink), stats=["mean"])


def slow_readers(shrink):
    header, buffer = shared_noise(1920 // shrink, 1080 // shrink)

    def behave(connection, tally):
        connection.prepare(buffer, stats=["block_sums"], block=1)
        connection.send(header * (100 // shrink))
        tally.settle()
        while not connection.closed_within(0.1):
            connection.socket.recv(10_000)
    return [behave] * (8 // shrink)


def stalled_watchers(shrink):
    """Ten on each of many streams, which one sender feeds in turn."""
    header, buffer = shared_noise(1920 // shrink, 1080 // shrink)
    streams = [f"watched-{i}" for i in range(20 // shrink)]

    def watch(stream, connection, tally):
        connection.command("watch", stream=stream)
        tally.settle()
        connection.closed_within()

    def feed(connection, tally):
        connection.prepare(buffer, stats=["block_sums"], block=1)
        for sent, stream in enumerate(itertools.cycle(streams), 1):
            connection.command("set", stream=stream)
            connection.send(header)
            tally.count(connection.skip_line())
            if sent >= len(streams):
                tally.settle()
                time.sleep(0.2)
    return [functools.partial(watch, stream) for stream in streams * 10] + [feed]


def stalled_senders(shrink):
    def behave(height, connection, tally):
        connection.command("set", stats=["mean"])
        connection.send(json_line({"width": 16384 // shrink, "height": height // shrink}) + bytes(1000))
        tally.settle()
        connection.closed_within()
    return [functools.partial(behave, height) for height in (12288, 4096, 1024, 256) * (8 // shrink)]


def idle_motion(shrink):
    """The smaller ones fill the room that the larger ones leave."""
    def behave(frame, delay, connection, tally):
        connection.prepare(frame[1], stats=["motion"], block=1)
        time.sleep(delay)
        connection.send(frame[0])
        tally.count(connection.skip_line())
        tally.settle()
        connection.closed_within()
    return [functools.partial(behave, shared_noise(4096 // shrink, height // shrink), 0.2 * turn / shrink)
            for turn, height in enumerate((3072, 512, 96, 32)) for _ in range(20 // shrink)]


# Each returns what its connections do, as functions of a Connection and a Tally.
HEAVY = [batch, long_frames, tall_frames, huge_replies, huge_jpegs]
KINDS = [*HEAVY, slow_readers, stalled_watchers, stalled_senders, idle_motion]


def keep_connected(path, behave, tally):
    while True:
        with contextlib.suppress(OSError), Connection(path) as connection:
            behave(connection, tally)
        tally[Tally.CLOSED] += 1
        time.sleep(RECONNECT_SECONDS)


class Neighbour(Closing):
    """Clients of one kind, in a process of their own. Those that the daemon closes connect again."""

    def __init__(self, path, kind, shrink=1):
        self.name, behaviours = kind.__name__, kind(shrink)
        self.tallies = np.frombuffer(FORK.RawArray("q", 4 * len(behaviours)), np.int64).reshape(-1, 4)
        self.process = FORK.Process(target=self.run, args=(path, behaviours), daemon=True)
        self.process.start()

    def run(self, path, behaviours):
        for behave, tally in zip(behaviours, self.tallies):
            arguments = path, behave, tally.view(Tally)
            threading.Thread(target=keep_connected, args=arguments, daemon=True).start()
        multiprocessing.parent_process().join()

    def total(self, count):
        return int(self.tallies[:, count].sum())

    def settles_by(self, deadline):
        while self.total(Tally.SETTLED) < len(self.tallies):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
        return True

    def close(self):
        self.process.kill()
        self.process.join()
