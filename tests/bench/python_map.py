"""The Python client's `map` beside NumPy computing the same figures: python_map.py BUILD"""

import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rig
from rows import Row

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "client/python"))
import framestat  # noqa: E402

WIDTH, HEIGHT, BLOCK = 720, 540, 16
FRAMES, ROUNDS = 1024, 5
LAPS = 4  # so that a round of `map` lasts about as long as a peer's
TARGET = 3


def plain_numpy(frame: NDArray[np.uint8]) -> dict[str, Any]:
    """As it is usually written: pad to whole blocks, reshape and sum."""
    padded = np.pad(frame, ((0, -HEIGHT % BLOCK), (0, -WIDTH % BLOCK)))
    return {"count": np.count_nonzero(frame > 127),
            "block_sums": padded.reshape(-1, BLOCK, padded.shape[1] // BLOCK, BLOCK).sum((1, 3)),
            "row_means": frame.mean(1)}


def tuned_numpy(frame: NDArray[np.uint8]) -> dict[str, Any]:
    """Narrow accumulators, and whole rows added first: several times quicker than the obvious sums."""
    whole = HEIGHT // BLOCK * BLOCK
    bands = np.vstack([frame[:whole].reshape(-1, BLOCK, WIDTH).sum(1, np.uint16),
                       frame[whole:].sum(0, np.uint16)])
    return {"count": np.count_nonzero(frame > 127),
            "block_sums": np.add.reduceat(bands, np.arange(0, WIDTH, BLOCK), axis=1, dtype=np.uint32),
            "row_means": frame.sum(1, np.uint32) / WIDTH}


PEERS = {"NumPy, as usually written": plain_numpy, "NumPy, tuned": tuned_numpy}


def rate(results: Iterable[object]) -> float:
    start = time.perf_counter()
    return sum(1 for _ in results) / (time.perf_counter() - start)


def measure(build: Path) -> list[Row]:
    frames = np.random.default_rng(1).integers(0, 256, (FRAMES, HEIGHT, WIDTH), np.uint8)
    ours, theirs = 0.0, dict.fromkeys(PEERS, 0.0)
    with rig.daemon(build, "cpu") as daemon, framestat.Client(daemon.socket, timeout=60) as client:
        for frame, result in zip(frames[:64], client.map(frames[:64])):
            for peer in PEERS.values():
                for name, expected in peer(frame).items():
                    np.testing.assert_allclose(result[name], expected, rtol=0, atol=1e-4)
        for _ in range(ROUNDS):
            ours = max(ours, rate(client.map(frame for _ in range(LAPS) for frame in frames)))
            for name, peer in PEERS.items():
                theirs[name] = max(theirs[name], rate(map(peer, frames)))
    return [Row("Python `map`, CPU back end", ours, "frames/s", name, best, f"≥ {TARGET}×",
                ours >= TARGET * best) for name, best in theirs.items()]


if __name__ == "__main__":
    for row in measure(Path(sys.argv[1])):
        print(f"{row.what}: {row.value:.0f} {row.unit}; {row.against}: {row.reference:.0f}; "
              f"{row.value / row.reference:.2f}× (target {row.target})")
