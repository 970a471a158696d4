"""The Python client's `map` beside NumPy computing the same figures: python_map.py BUILD"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rows import Row

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "client/python"))
import framestat  # noqa: E402

WIDTH, HEIGHT, BLOCK = 720, 540, 16
FRAMES, ROUNDS = 1024, 7
TARGET = 3


def with_numpy(frame: NDArray[np.uint8]) -> dict[str, Any]:
    """Narrow accumulators, and whole rows added first: several times quicker than the obvious sums."""
    whole = HEIGHT // BLOCK * BLOCK
    bands = np.vstack([frame[:whole].reshape(-1, BLOCK, WIDTH).sum(1, np.uint16),
                       frame[whole:].sum(0, np.uint16)])
    return {"count": np.count_nonzero(frame > 127),
            "block_sums": np.add.reduceat(bands, np.arange(0, WIDTH, BLOCK), axis=1, dtype=np.uint32),
            "row_means": frame.sum(1, np.uint32) / WIDTH}


@contextmanager
def cpu_daemon(build: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "socket"
        command = [str(build / "daemon/framestatd"), "--backend", "cpu", "--socket", str(path)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
            try:
                if not any("ready:" in line for line in daemon.stderr or ()):
                    raise RuntimeError("framestatd did not start")
                yield path
            finally:
                daemon.terminate()


def rate(results: Callable[[], Iterable[object]]) -> float:
    start = time.perf_counter()
    return sum(1 for _ in results()) / (time.perf_counter() - start)


def measure(build: Path) -> list[Row]:
    frames = np.random.default_rng(1).integers(0, 256, (FRAMES, HEIGHT, WIDTH), np.uint8)
    with cpu_daemon(build) as path, framestat.Client(path, timeout=60) as client:
        for frame, result in zip(frames[:64], client.map(frames[:64])):
            for name, expected in with_numpy(frame).items():
                np.testing.assert_allclose(result[name], expected, rtol=0, atol=1e-4)
        rounds = [(rate(lambda: client.map(frames)), rate(lambda: map(with_numpy, frames)))
                  for _ in range(ROUNDS)]
    ours, theirs = map(max, zip(*rounds))
    return [Row("Python `map`, CPU back end", ours, "frames/s", "NumPy", theirs, f"≥ {TARGET}×",
                ours >= TARGET * theirs)]


if __name__ == "__main__":
    for row in measure(Path(sys.argv[1])):
        print(f"{row.what}: {row.value:.0f} {row.unit}; {row.against}: {row.reference:.0f}; "
              f"{row.value / row.reference:.2f}× (target {row.target})")
