"""A lone 720×540 frame at random intervals, beside the least that any server takes."""

import subprocess
from pathlib import Path
from statistics import median
from typing import Iterator

from daemon_rows import FRAME_BYTES
from rig import daemon
from rows import Row
from targets import at_most

RATE, SECONDS, TURNS = 1000, 1, 3
REPLY_BYTES = 14000
WORKING_SET = 256 << 20  # more than a cache, and quick to fill for each turn
WARMUP = 0.8  # a lap of the ring, because the floor too has touched each page before it is timed
BUSY_POLL_US = 2000  # longer than any interval
TARGETS = {"p50": 1.15, "p99": 1.3}


def floor(build: Path, way: str) -> dict[str, float]:
    words = [way, FRAME_BYTES, REPLY_BYTES, WORKING_SET, RATE, RATE * SECONDS]
    output = subprocess.check_output([build / "tests/bench/wake/bench_wake", *map(str, words)])
    return dict(zip(TARGETS, map(float, output.split())))


def rows(build: Path, backend: str, way: str, **configuration: int) -> Iterator[Row]:
    """The two take turns, and each figure is the median of its turns."""
    floors, ours = [], []
    flags = (f"--rate {RATE} --random-intervals --working-set {WORKING_SET} --warmup {WARMUP} "
             f"--duration {SECONDS}")
    with daemon(build, backend, **configuration) as server:
        for _ in range(TURNS):
            floors.append(floor(build, way))
            ours.append(server.load(flags)["latency_us"])
    what = ", ".join([backend.upper(), *(f"`{key}`" for key in configuration)])
    for name, ratio in TARGETS.items():
        yield at_most(f"{what}: round trip, {name}", median(turn[name] for turn in ours), "µs",
                      f"{way} floor", median(turn[name] for turn in floors), ratio)


def measure(build: Path, back_ends: list[str]) -> Iterator[Row]:
    for backend in back_ends:
        yield from rows(build, backend, "sleeping")
        yield from rows(build, backend, "spinning", busy_poll_us=BUSY_POLL_US)
