"""A 1080p camera that sends through the socket on a fixed schedule, whatever became of its earlier frames."""

import contextlib
import functools
import socket
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import containers
import frames
import oracle
from expect import faults
from harness import TIMEOUT, parse_line
from neighbours import FORK, Connection, photograph

WIDTH, HEIGHT, RATE = 1920, 1080, 30
WARM_UP_FRAMES = 15
PATIENCE_SECONDS = 1  # after the last frame was due

Footage = list[tuple[bytes, Any]]  # messages, each with the reply that the oracle expects


@functools.cache
def raw_footage() -> Footage:
    shots = [frames.random_frame(seed, WIDTH, HEIGHT) for seed in range(2)]
    return [(shot.message(), oracle.measure(shot)) for shot in shots]


@functools.cache
def jpeg_footage() -> Footage:
    shots = [photograph(seed, WIDTH, HEIGHT) for seed in range(2)]
    return [(shot, oracle.measure(containers.read_jpeg(shot))) for shot in shots]


@dataclass
class Outcome:
    """Seconds from when each frame after the warm-up was due until its reply, or until the camera gave up.
    Lost frames are counted by cause, in the warm-up too."""

    delays: list[float] = field(default_factory=list)
    lost: Counter[str] = field(default_factory=Counter)


class LiveCamera:
    """Runs in a process of its own. `start` is on the monotonic clock."""

    def __init__(self, path: Path, footage: Footage, when_busy: str, start: float, seconds: float) -> None:
        self.path, self.footage, self.when_busy = path, footage, when_busy
        self.due = [start + i / RATE for i in range(WARM_UP_FRAMES + round(seconds * RATE))]
        self.replies: list[tuple[float, bytes]] = []
        self.pipe, far_end = FORK.Pipe(duplex=False)
        self.process = FORK.Process(target=lambda: far_end.send(self.run()), daemon=True)
        self.process.start()
        far_end.close()

    def outcome(self) -> Outcome:
        try:
            assert self.pipe.poll(self.due[-1] + TIMEOUT - time.monotonic()), "a camera's process hangs"
            outcome: Outcome = self.pipe.recv()
            return outcome
        finally:
            self.process.kill()
            self.process.join()

    def send(self, connection: Connection) -> None:
        with contextlib.suppress(OSError):
            for seq, due in enumerate(self.due):
                time.sleep(max(0, due - time.monotonic()))
                connection.send(self.footage[seq % len(self.footage)][0])

    def exchange(self) -> None:
        with contextlib.suppress(OSError), Connection(self.path) as connection:
            connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 19)  # as libframestat does
            connection.command("set", when_busy=self.when_busy)
            threading.Thread(target=self.send, args=(connection,), daemon=True).start()
            while len(self.replies) < len(self.due) and (line := connection.lines.readline()).endswith(b"\n"):
                self.replies.append((time.monotonic(), line))

    def run(self) -> Outcome:
        """Replies are checked after the end, so that checking takes no time from any camera."""
        deadline = self.due[-1] + PATIENCE_SECONDS
        reader = threading.Thread(target=self.exchange, daemon=True)
        reader.start()
        reader.join(deadline - time.monotonic())
        time.sleep(max(0, self.due[-1] + 0.1 - time.monotonic()))
        outcome, replies = Outcome(), self.replies[:]
        proven: set[tuple[int, bytes]] = set()
        for seq, due in enumerate(self.due):
            arrived, line = replies[seq] if seq < len(replies) else (deadline, b"")
            if seq >= WARM_UP_FRAMES:
                outcome.delays.append(arrived - due)
            if cause := self.fault(seq, line, proven):
                outcome.lost[cause] += 1
        return outcome

    def fault(self, seq: int, line: bytes, proven: set[tuple[int, bytes]]) -> str | None:
        """Figures that equal, byte for byte, ones that the oracle has passed are not parsed again."""
        if not line:
            return "unanswered"
        head, found, figures = line.partition(b',"width":')
        envelope, shot = parse_line(head + b"}" if found else line), seq % len(self.footage)
        if envelope["type"] == "error":
            return "dropped" if envelope["code"] == "dropped" else f"refused as {envelope['code']}"
        if envelope.get("seq") != seq:
            return "wrong"
        if (shot, figures) not in proven and any(faults(parse_line(line), self.footage[shot][1])):
            return "wrong"
        proven.add((shot, figures))
        return None
