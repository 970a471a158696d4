"""The CPU engine on one core, beside a plain read of memory and beside OpenCV.

Usage: python3 tests/bench/cpu/compare.py BUILD [PATTERN]

Both sides take their frames in turn from the same gigabyte of shared memory, so none is in a cache. They
alternate in short rounds, and each side's best round counts.
"""

import json
import mmap
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from peers import opencv  # noqa: E402
from rows import Row  # noqa: E402

POOL_BYTES = 1 << 30
ROUNDS, ROUND_SECONDS = 9, 0.005
WIDTH, HEIGHT = 1920, 1080
PLANES = {"gray8": (np.uint8, 255), "gray12": (np.uint16, 4095), "gray32f": (np.float32, 1)}
FORMATS = {"Mono12p": (12, 4095), "Y10P": (10, 1023), "yuyv": (16, 255), "rgb24": (24, 255),
           "nv12": (12, 255)}
FILTERS = ["subsample", "median3", "subtract_row_mean"]
STATISTICS = {
    **{name: [name] for name in ("count", "block_sums", "row_means", "column_means")},
    "mean": ["sum", "mean"],
    "extremes": ["min", "max"],
    **{name: [name] for name in ("stddev", "histogram", "percentiles", "centroid", "sharpness", "motion")},
}


@dataclass
class Case:
    what: str
    request: str
    least_ratio: float
    against: str = "one core's memory read"
    peer: Callable[[Any], object] | None = None
    frame_bytes: int = 0

    def row(self, ours: float, theirs: float) -> Row:
        """Takes bytes a second."""
        unit, scale = ("frames/s", self.frame_bytes) if self.peer else ("GB/s", 1e9)
        target = f"≥ {self.least_ratio:g}×" if self.peer else f"≥ {self.least_ratio:.0%}"
        return Row(f"CPU engine: {self.what}", ours / scale, unit, self.against, theirs / scale, target,
                   ours >= self.least_ratio * theirs)


class Bench:
    """The pool of frames, and the program that runs the engine on it."""

    def __init__(self, build: Path) -> None:
        file = os.memfd_create("frames")
        os.ftruncate(file, POOL_BYTES)
        self.pool = np.frombuffer(mmap.mmap(file, POOL_BYTES), np.uint8)
        self.offset = 0
        self.engine = subprocess.Popen([build / "tests/bench/cpu/bench_engine", "/proc/self/fd/%d" % file],
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE, pass_fds=[file],
                                       text=True, bufsize=1)
        os.close(file)

    def fill_with_noise(self, dtype: Any, full_scale: int) -> None:
        noise = np.random.default_rng(1).random(1 << 22, np.float32)
        if dtype != np.float32:
            noise = (noise * (full_scale + 1)).astype(dtype)
        self.pool.view(dtype).reshape(-1, noise.size)[:] = noise

    def engine_round(self, request: str) -> float:
        assert self.engine.stdin and self.engine.stdout
        print(self.offset, request, file=self.engine.stdin)
        rate, self.offset = map(int, self.engine.stdout.readline().split())
        return rate

    def take(self, size: int) -> Any:
        start = -(-self.offset // 64) * 64
        start = start if start + size <= POOL_BYTES else 0
        self.offset = start + size
        return self.pool[start:self.offset]

    def peer_round(self, case: Case) -> float:
        if not case.peer:
            return self.engine_round("read")
        case.peer(self.take(case.frame_bytes))  # warms the outputs up, as the engine's first frame does
        frames, start = 0, time.perf_counter()
        while (seconds := time.perf_counter() - start) < ROUND_SECONDS or not frames:
            case.peer(self.take(case.frame_bytes))
            frames += 1
        return frames * case.frame_bytes / seconds

    def compare(self, cases: list[Case]) -> list[Row]:
        """A case's rounds are spread over time, so that a burst of other work spoils few of them."""
        rates = [[(self.engine_round(case.request), self.peer_round(case)) for case in cases]
                 for _ in range(ROUNDS)]
        return [case.row(*best) for case, best in zip(cases, np.max(rates, axis=0).tolist())]


def scan_cases(name: str) -> Iterator[Case]:
    for block in 16, 6, 25, 200:
        yield Case(f"scan of 720×540 `{name}`, blocks of {block}", f'{name} 720x540 {{"block":{block}}}',
                   0.7 if block == 16 else 0.5)


def format_case(name: str) -> Case:
    bits, full_scale = FORMATS[name]
    convert = opencv.converter(name, WIDTH, HEIGHT)
    peer = opencv.Peer(WIDTH, HEIGHT, np.uint8 if full_scale == 255 else np.uint16, full_scale)
    return Case(f"1080p `{name}`", f"{name} {WIDTH}x{HEIGHT} {{}}", 2,
                "OpenCV" if full_scale == 255 else "NumPy and OpenCV",
                lambda data: peer.default_statistics(convert(data)), WIDTH * HEIGHT * bits // 8)


def operation_case(name: str, operation: str) -> Case:
    dtype, full_scale = PLANES[name]
    function = getattr(opencv.Peer(WIDTH, HEIGHT, dtype, full_scale), operation)
    stats = STATISTICS.get(operation)
    settings = {"stats": stats} if stats else {"stats": ["image"], "filters": [{"name": operation}]}
    with_numpy = operation == "subtract_row_mean" or (operation, name) == ("percentiles", "gray32f")
    return Case(f"{' and '.join(f'`{word}`' for word in stats or [operation])} of 1080p `{name}`",
                f"{name} {WIDTH}x{HEIGHT} {json.dumps(settings)}", 1,
                "NumPy and OpenCV" if with_numpy else "OpenCV",
                lambda data: function(data.view(dtype).reshape(HEIGHT, WIDTH)),
                WIDTH * HEIGHT * np.dtype(dtype).itemsize)


def cases(name: str) -> Iterator[Case]:
    """Those that suit noise in this format."""
    if name == "gray8":
        yield from scan_cases("gray8")
        yield from scan_cases("gray16")
        yield from map(format_case, FORMATS)
    for operation in [*FILTERS, *STATISTICS]:
        yield operation_case(name, operation)


def measure(build: Path, pattern: str = "") -> list[Row]:
    """The rows whose names match the regular expression."""
    bench, rows = Bench(build), []
    with bench.engine:
        for name, (dtype, full_scale) in PLANES.items():
            bench.fill_with_noise(dtype, full_scale)
            rows += bench.compare([case for case in cases(name) if re.search(pattern, case.what)])
    return rows


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    for row in measure(Path(sys.argv[1]), *sys.argv[2:]):
        print(f"{row.what:54}{row.value:8.1f} {row.unit:9}{row.value / row.reference:6.2f} of "
              f"{row.reference:7.1f}  {row.against:23}{row.target:6} {'met' if row.met else 'MISSED'}")
