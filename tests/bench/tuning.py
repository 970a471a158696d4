"""`tune` 100 times a second on a stream at full rate. The lines are kept, and judged afterwards."""

import json
import time
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread
from typing import Any, Iterator

import numpy as np

from connection import Connection, header_of
from rig import Daemon, daemon
from rows import Row
from targets import none, shown

Array = Any
FRAMES, HEIGHT, WIDTH = 512, 540, 720
LAP, LAPS_AHEAD = 64, 4  # frames in a message, and messages in flight
SECONDS, TUNES_A_SECOND = 2, 100
THRESHOLDS = [40, 80, 120, 160, 200]


def settings_of(revision: int) -> dict[str, Any]:
    """Two keys change together, and the figures show each."""
    choice = revision % len(THRESHOLDS)
    region = {"name": "part", "x": 0, "y": 0, "width": 32 + choice, "height": 32, "stats": ["sum"]}
    return {"threshold": THRESHOLDS[choice], "regions": [region]}


def figures_of(frame: Array, revision: int) -> tuple[int, int]:
    settings = settings_of(revision)
    return np.count_nonzero(frame > settings["threshold"]), frame[:32, :settings["regions"][0]["width"]].sum()


class Tuner(Thread):
    def __init__(self, connection: Connection) -> None:
        super().__init__(daemon=True)
        self.connection, self.done, self.revision = connection, Event(), 0

    def tune(self) -> None:
        reply = self.connection.command("tune", stream="camera", settings=settings_of(self.revision + 1))
        self.revision = reply["revision"]

    def run(self) -> None:
        due = time.monotonic()
        while not self.done.wait((due := due + 1 / TUNES_A_SECOND) - time.monotonic()):
            self.tune()


@dataclass
class Sent:
    lines: list[bytes] = field(default_factory=list)
    revisions: list[int] = field(default_factory=list)  # the last that was confirmed before each lap
    seconds: float = 0


def send(camera: Connection, frames: Array, tuner: Tuner, seconds: float) -> Sent:
    sent, start, waiting = Sent(), time.monotonic(), 0
    while (more := time.monotonic() < start + seconds) or waiting:
        if more:
            first = len(sent.revisions) * LAP % FRAMES
            sent.revisions.append(tuner.revision)
            camera.send(**header_of(frames[0]), buffer=0, offset=first * frames[0].nbytes, frames=LAP)
            waiting += 1
        if not more or waiting > LAPS_AHEAD:
            sent.lines += [camera.lines.readline() for _ in range(LAP)]
            waiting -= 1
    sent.seconds = time.monotonic() - start
    return sent


def faults(sent: Sent, frames: Array) -> dict[str, int]:
    expected = [[figures_of(frame, revision) for revision in range(len(THRESHOLDS))] for frame in frames]
    lost = mixed = stale = 0
    first_seq = json.loads(sent.lines[0])["seq"]
    for index, line in enumerate(sent.lines):
        reply = json.loads(line or "{}")
        if reply.get("type") != "frame" or reply["seq"] != first_seq + index:
            lost += 1
            continue
        figures = reply["count"], reply["regions"]["part"]["sum"]
        mixed += figures != expected[index % FRAMES][reply["revision"] % len(THRESHOLDS)]
        stale += reply["revision"] < sent.revisions[index // LAP]
    return {"lost": lost, "measured with a mixture": mixed, "measured with replaced settings": stale}


def rows(server: Daemon, name: str, frames: Array) -> Iterator[Row]:
    with Connection(server.socket) as camera, Connection(server.socket) as operator:
        camera.command("set", stream="camera", stats=["count"])
        camera.attach(0, frames)
        tuner = Tuner(operator)
        tuner.tune()
        send(camera, frames, tuner, 0.3)
        steady = send(camera, frames, tuner, SECONDS / 2)
        tuner.start()
        try:
            tuned = send(camera, frames, tuner, SECONDS)
            if not tuner.is_alive():
                raise RuntimeError("a `tune` failed")
        finally:
            tuner.done.set()
            tuner.join()
    yield shown(f"{name}, 720×540, tuned {(tuner.revision - 1) / tuned.seconds:.0f} times a second",
                len(tuned.lines) / tuned.seconds, "frames/s", "left alone",
                len(steady.lines) / steady.seconds)
    for fault, count in faults(tuned, frames).items():
        yield none(f"{name}: of {len(tuned.lines):,} frames, {fault}", count, "frames")


def measure(build: Path, back_ends: list[str]) -> Iterator[Row]:
    frames = np.random.default_rng(1).integers(0, 256, (FRAMES, HEIGHT, WIDTH), np.uint8)
    for backend in back_ends:
        with daemon(build, backend) as server:
            yield from rows(server, backend.upper(), frames)
