"""The detector jobs in NumPy and OpenCV, without JSON. Each function prepares what is the same for all
frames, allocates its temporaries, and returns a function from a frame to figures, named as in a reply."""

from typing import Any, Callable

import cv2
import numpy as np

from . import BLOCK

Array = Any
Measure = Callable[[Array], dict[str, Any]]
cv2.setNumThreads(1)


def spots(mask: Array, threshold: int, highest: int) -> Measure:
    """Only the spots' areas, boxes and plain centres: no count, sum or peak, no weights and no sorting."""
    kept = np.where(mask, 0, 255).astype(np.uint8)
    above, labels = np.zeros(mask.shape, np.uint8), np.zeros(mask.shape, np.int32)

    def measure(frame: Array) -> dict[str, Any]:
        cv2.inRange(frame, threshold + 1, highest, above)  # cv2.threshold takes no 32-bit integers
        cv2.bitwise_and(above, kept, above)
        count, _, statistics, _ = cv2.connectedComponentsWithStats(above, labels, connectivity=8)
        return {"spots.count": count - 1, "count": statistics[1:, cv2.CC_STAT_AREA].sum()}

    return measure


def corrected(dark: Array, flat: Array, threshold: float) -> Measure:
    """The three default statistics, in 32-bit floats."""
    height, width = dark.shape
    gains = (flat.mean(dtype=np.float64) / flat).astype(np.float32)
    plane, above = np.zeros(dark.shape, np.float32), np.zeros(dark.shape, bool)
    bands, ones = np.zeros((height // BLOCK, width), np.float32), np.ones(width, np.float32)

    def measure(frame: Array) -> dict[str, Any]:
        np.subtract(frame, dark, out=plane)
        np.multiply(plane, gains, out=plane)
        plane.reshape(-1, BLOCK, width).sum(1, out=bands)
        return {"count": np.count_nonzero(np.greater(plane, threshold, out=above)),
                "block_sums": bands.reshape(len(bands), -1, BLOCK) @ ones[:BLOCK],
                "row_means": plane @ ones / width}

    return measure


def label_means(labels: Array, left_out: Array) -> Measure:
    """What is left out never changes, so it has a spare label, and the counts are made once."""
    spare = int(labels.max()) + 1
    indices = np.where(left_out, spare, labels).astype(np.intp).ravel()
    counts, weights = np.bincount(indices)[:spare], np.zeros(labels.shape)

    def measure(frame: Array) -> dict[str, Any]:
        np.copyto(weights, frame)
        with np.errstate(invalid="ignore"):  # a ring may lie wholly in a gap
            return {"label_means": np.bincount(indices, weights.ravel())[:spare] / counts}

    return measure


def beam(height: int, width: int) -> Measure:
    """Weights are made once, in 32-bit floats, and each round projects them with two matrix products."""
    down, across = -(-35 * height // 1000), -(-35 * width // 1000)
    weights, above = np.zeros((height, width), np.float32), np.zeros((height, width), bool)

    def reach(mean: float, variance: float, side: int) -> slice:
        distance = 6 * variance ** 0.5
        return slice(max(0, int(np.ceil(mean - distance))), min(side, int(mean + distance) + 1))

    def measure(frame: Array) -> dict[str, Any]:
        corners = np.concatenate([frame[:down, :across], frame[:down, -across:],
                                  frame[-down:, :across], frame[-down:, -across:]])
        background = corners.mean()
        np.greater(frame, int(background + 3 * corners.std()), out=above)
        np.subtract(frame, np.float32(background), out=weights)
        np.multiply(weights, above, out=weights)
        rows, columns = slice(0, height), slice(0, width)
        for _ in range(11):
            window, xs, ys = weights[rows, columns], np.r_[columns], np.r_[rows]
            by_row = window @ np.ones(len(xs), np.float32)
            total = by_row.sum(dtype=np.float64)
            y = by_row @ ys / total
            by_column, leaning = np.array([np.ones(len(ys)), ys - y], np.float32) @ window
            x = by_column @ xs / total
            xx, yy = by_column @ (xs - x) ** 2 / total, by_row @ (ys - y) ** 2 / total
            xy = leaning @ (xs - x) / total
            before, (rows, columns) = (rows, columns), (reach(y, yy, height), reach(x, xx, width))
            if before == (rows, columns):
                break
        r = np.hypot(xx - yy, 2 * xy)
        return {"beam.x": x, "beam.y": y, "beam.width": 4 * xx ** 0.5, "beam.height": 4 * yy ** 0.5,
                "beam.major": (8 * (xx + yy + r)) ** 0.5, "beam.minor": (8 * (xx + yy - r)) ** 0.5,
                "beam.angle": -np.degrees(np.arctan2(2 * xy, xx - yy)) / 2, "beam.total": total}

    return measure


def record(frames: Array, laps: int, keep: str) -> Array:
    """The mean or the variance of up to 65,537 `gray16` frames, in the narrowest integers that stay exact."""
    shape, count = frames.shape[1:], laps * len(frames)
    sums, square, squares = np.zeros(shape, np.uint32), np.zeros(shape, np.uint32), np.zeros(shape, np.uint64)
    for _ in range(laps):
        for frame in frames:
            np.add(sums, frame, out=sums)
            if keep == "variance":
                np.add(squares, np.square(frame, out=square, dtype=np.uint32), out=squares)
    mean = sums / count
    return (mean if keep == "mean" else squares / count - mean * mean).astype(np.float32)
