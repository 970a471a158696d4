"""OpenCV on one core, with NumPy for what it lacks. Outputs and temporaries are allocated once."""

import time
from typing import Any, Callable

import cv2
import numpy as np

from . import BLOCK, HEIGHT, THRESHOLD, WIDTH, reply

Array = Any
cv2.setNumThreads(1)


class Peer:
    """Filters and statistics for planes of one size and type, named as framestat names them."""

    def __init__(self, width: int, height: int, dtype: Any, full_scale: float) -> None:
        self.width, self.height = width, height
        self.is_bytes, self.is_float = dtype == np.uint8, dtype == np.float32
        self.threshold = full_scale / 2 if self.is_float else full_scale // 2
        self.range = [0, 1 if self.is_float else full_scale + 1]
        self.motion_threshold = full_scale / 50
        self.same = np.zeros((height, width), dtype)
        self.half = np.zeros((height // 2, width // 2), dtype)
        self.floats = np.zeros((height, width), np.float32)
        self.laplacian = np.zeros((height, width), np.int16 if self.is_bytes else np.float32)
        self.integral = np.zeros((height + 1, width + 1), np.int32 if self.is_bytes else np.float64)
        self.corners = np.ix_(np.r_[0:height:BLOCK, height], np.r_[0:width:BLOCK, width])
        self.means_before = np.zeros((height // BLOCK, width // BLOCK), dtype)

    def count(self, plane: Array) -> int:
        cv2.threshold(plane, self.threshold, 1, cv2.THRESH_BINARY, self.same)
        return int(cv2.countNonZero(self.same))

    def block_sums(self, plane: Array) -> Array:
        cv2.integral(plane, self.integral, cv2.CV_32S if self.is_bytes else cv2.CV_64F)
        return np.diff(np.diff(self.integral[self.corners], axis=0), axis=1)

    def default_statistics(self, plane: Array) -> tuple[int, Array, Array]:
        """The integral image has the rows' sums too, in its last column."""
        return self.count(plane), self.block_sums(plane), np.diff(self.integral[:, -1]) / self.width

    def sums(self, plane: Array, axis: int) -> Array:
        return cv2.reduce(plane, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S if self.is_bytes else cv2.CV_32F)

    def row_means(self, plane: Array) -> Array:
        return self.sums(plane, 1) / self.width

    def column_means(self, plane: Array) -> Array:
        return self.sums(plane, 0) / self.height

    def mean(self, plane: Array) -> float:
        return float(cv2.sumElems(plane)[0] / plane.size)

    def stddev(self, plane: Array) -> float:
        return float(cv2.meanStdDev(plane)[1][0, 0])

    def extremes(self, plane: Array) -> Any:
        return cv2.minMaxLoc(plane)[:2]

    def histogram(self, plane: Array) -> Array:
        return cv2.calcHist([plane], [0], None, [256], self.range)

    def percentiles(self, plane: Array) -> Array:
        ranks = -(-np.array([1, 50, 99]) * plane.size // 100)
        if self.is_float:
            return np.partition(plane.ravel(), ranks - 1)[ranks - 1]
        counts = cv2.calcHist([plane], [0], None, [int(self.range[1])], self.range)
        return np.searchsorted(counts.ravel().cumsum(), ranks)

    def centroid(self, plane: Array) -> tuple[float, ...]:
        cv2.threshold(plane, self.threshold, 0, cv2.THRESH_TOZERO, self.same)
        moments = cv2.moments(self.same)
        x, y, variance_x, variance_y = (moments[name] / moments["m00"]
                                        for name in ("m10", "m01", "mu20", "mu02"))
        return x, y, variance_x ** 0.5, variance_y ** 0.5

    def sharpness(self, plane: Array) -> float:
        cv2.Laplacian(plane, cv2.CV_16S if self.is_bytes else cv2.CV_32F, self.laplacian)
        return self.stddev(self.laplacian[1:-1, 1:-1]) ** 2

    def motion(self, plane: Array) -> Any:
        """Leaves out partial blocks and rounds the means, which lets OpenCV take its fast path."""
        down, across = self.means_before.shape
        whole_blocks = plane[:down * BLOCK, :across * BLOCK]
        means = cv2.resize(whole_blocks, (across, down), interpolation=cv2.INTER_AREA)
        change, self.means_before = cv2.absdiff(means, self.means_before), means
        moved = (change > self.motion_threshold).view(np.uint8)
        return cv2.mean(change)[0], cv2.countNonZero(moved), cv2.boundingRect(moved)

    def subsample(self, plane: Array) -> Array:
        return cv2.resize(plane, self.half.shape[::-1], self.half, interpolation=cv2.INTER_NEAREST)

    def median3(self, plane: Array) -> Array:
        return cv2.medianBlur(plane, 3, self.same)

    def subtract_row_mean(self, plane: Array) -> Array:
        return np.subtract(plane, self.row_means(plane).astype(np.float32), out=self.floats)


def converter(name: str, width: int, height: int) -> Callable[[Array], Array]:
    """A function from a frame's bytes to its luma plane."""
    luma, words = np.zeros((height, width), np.uint8), np.zeros((height, width), np.uint16)

    def overlapping(data: Array, offset: int, step: int) -> Array:
        return np.ndarray((data.size // step,), "<u2", data, offset, (step,))

    def mono12p(data: Array) -> Array:
        pairs = words.reshape(-1, 2)
        np.bitwise_and(overlapping(data, 0, 3), 0xFFF, out=pairs[:, 0])
        np.right_shift(overlapping(data, 1, 3), 4, out=pairs[:, 1])
        return words

    def y10p(data: Array) -> Array:
        # Spreads each group's four high bytes, and its byte of low bits, over a 64-bit word.
        groups, quads = data.reshape(-1, 5), words.reshape(-1).view(np.uint64)
        np.take(low_bits, groups[:, 4], out=quads, mode="wrap")
        highs = np.ndarray((quads.size,), "<u4", data, 0, (5,)).copy().view(np.uint8).reshape(height, width)
        return np.bitwise_or(words, np.left_shift(highs, 2, dtype=np.uint16), out=words)

    low_bits = (np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3).astype("<u2").view(np.uint64).ravel()
    converters: dict[str, Callable[[Array], Array]] = {
        "Mono12p": mono12p,
        "Y10P": y10p,
        "yuyv": lambda data: cv2.cvtColor(data.reshape(height, width, 2), cv2.COLOR_YUV2GRAY_YUY2, luma),
        "rgb24": lambda data: cv2.cvtColor(data.reshape(height, width, 3), cv2.COLOR_RGB2GRAY, luma),
        "nv12": lambda data: data[:width * height].reshape(height, width),
    }
    return converters[name]


def frames_per_cpu_second(seconds: float, working_set: int, to_json: bool) -> float:
    """The three default statistics of 720×540 `gray8`."""
    frames = np.empty((working_set // (WIDTH * HEIGHT), HEIGHT, WIDTH), np.uint8)
    frames[:] = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH), np.uint8)
    peer = Peer(WIDTH, HEIGHT, np.uint8, 2 * THRESHOLD + 1)
    done, start, deadline = 0, time.process_time(), time.monotonic() + seconds
    while time.monotonic() < deadline:
        figures = peer.default_statistics(frames[done % len(frames)])
        if to_json:
            reply(done, time.time(), *figures)
        done += 1
    return done / (time.process_time() - start)
