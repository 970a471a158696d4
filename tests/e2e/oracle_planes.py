"""The oracle's planes: channels, what is left out of them, filters and regions."""

from dataclasses import dataclass, replace

import numpy as np

FLOAT_ROUNDING = 2.0**-22


@dataclass
class Plane:
    samples: np.ndarray
    origin: tuple = (0, 0)
    step: tuple = (1, 1)
    slack: float = 0  # how far computed floats may lie from another correct computation's
    excluded: np.ndarray = None  # left out for good; None until valid, mask or correct is in force
    inside: np.ndarray = None  # of a shaped region

    @property
    def floats(self):
        return self.samples.dtype.kind == "f"

    @property
    def sound(self):
        """The samples that are finite and not excluded."""
        finite = np.isfinite(self.samples)
        return finite if self.excluded is None else finite & ~self.excluded

    def positions(self, axis):
        """Along x (0) or y (1), in pixels of the input frame."""
        count = self.samples.shape[1 - axis]
        return self.origin[axis] + np.arange(count) * self.step[axis]

    def values_in(self, reference):
        """The reference's value for each sample."""
        height, width = self.samples.shape
        return reference[self.origin[1]::self.step[1], self.origin[0]::self.step[0]][:height, :width]

    def part(self, index, **changes):
        excluded = None if self.excluded is None else self.excluded[index]
        return replace(self, samples=self.samples[index], excluded=excluded, **changes)

    def without(self, more):
        return replace(self, excluded=more if self.excluded is None else self.excluded | more)

    def box(self, firsts, ends, limit):
        """[x, y, width, height] of the pixels behind the samples from `firsts` up to `ends`."""
        starts = [self.origin[axis] + int(firsts[axis]) * self.step[axis] for axis in (0, 1)]
        stops = [min(self.origin[axis] + int(ends[axis]) * self.step[axis], limit[axis]) for axis in (0, 1)]
        return [*starts, stops[0] - starts[0], stops[1] - starts[1]]


def largest_magnitude(samples):
    return float(np.abs(samples[np.isfinite(samples)]).max(initial=0))


def luma(picture):
    if picture.luma is not None or "y" in picture.planes:
        return Plane(picture.planes.get("y", picture.luma))
    r, g, b = (picture.planes[name] for name in "rgb")
    if r.dtype.kind == "f":
        exact = 0.299 * r.astype(float) + 0.587 * g.astype(float) + 0.114 * b.astype(float)
        return Plane(exact.astype(np.float32), slack=FLOAT_ROUNDING * largest_magnitude(np.stack([r, g, b])))
    weighted = 19595 * r.astype(np.int64) + 38470 * g.astype(np.int64) + 7471 * b.astype(np.int64)
    return Plane((weighted + 32768 >> 16).astype(r.dtype))


def split_channels(picture):
    if not picture.bayer:
        return {name: Plane(samples, step=picture.chroma_step if name in "uv" else (1, 1))
                for name, samples in picture.planes.items()}
    channels = {}
    for cell, colour in enumerate(picture.bayer):
        y, x = divmod(cell, 2)
        name = "g" + picture.bayer[cell ^ 1] if colour == "g" else colour
        channels[name] = Plane(picture.planes["y"][y::2, x::2], (x, y), (2, 2))
    return {name: channels[name] for name in ("r", "gr", "gb", "b")}


def judged(plane, valid, mask):
    """The plane less what `valid` and the `mask` leave out. A NaN is not outside any range."""
    low, high = valid or (None, None)
    if low is not None:
        plane = plane.without(plane.samples.astype(float) < low)
    if high is not None:
        plane = plane.without(plane.samples.astype(float) > high)
    return plane if mask is None else plane.without(plane.values_in(mask) != 0)


def subsample(plane, factor=2):
    return plane.part(np.s_[::factor, ::factor], step=(plane.step[0] * factor, plane.step[1] * factor))


def median3(plane):
    if not plane.samples.size:
        return plane
    ranked = np.where(plane.sound, plane.samples.astype(float), np.inf)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(ranked, 1, "edge"), (3, 3))
    medians = np.sort(windows.reshape(*ranked.shape, 9))[..., 4]
    if plane.excluded is not None:
        plane = plane.without(np.isinf(medians))
        medians = np.where(plane.excluded, 0, medians)
    return replace(plane, samples=medians.astype(plane.samples.dtype))


def subtract_row_mean(plane, gain=1):
    values, sound = plane.samples.astype(float), plane.sound
    means = np.where(sound, values, 0).sum(axis=1) / np.maximum(sound.sum(axis=1), 1)
    slack = (plane.slack + FLOAT_ROUNDING * largest_magnitude(values[sound])) * (1 + abs(gain))
    return replace(plane, samples=(values - gain * means[:, None]).astype(np.float32), slack=slack)


def correct(plane, dark=0, flat=None, gain=None):
    if gain is None:
        positive = np.ones(1) if flat is None else flat[np.isfinite(flat) & (flat > 0)].astype(float)
        gain = positive.mean() if positive.size else 1
    dark = plane.values_in(dark).astype(float) if isinstance(dark, np.ndarray) else float(dark)
    flat = np.ones(plane.samples.shape) if flat is None else plane.values_in(flat).astype(float)
    plane = plane.without(~(np.isfinite(dark) & np.isfinite(flat) & (flat > 0)))
    exact = (plane.samples.astype(float) - dark) * gain / flat
    result = replace(plane, samples=exact.astype(np.float32))
    sound, scale = result.sound, gain / flat
    result.slack *= largest_magnitude(scale[sound])
    if (scale[sound] != 1).any() or (result.samples != exact)[sound].any():
        result.slack += FLOAT_ROUNDING * largest_magnitude(exact[sound])
    return result


FILTERS = {step.__name__: step for step in (subsample, median3, subtract_row_mean, correct)}


def filtered(plane, filters, references):
    for step in filters:
        operands = {key: references[value] if isinstance(value, str) else value
                    for key, value in step.items() if key != "name" and value is not None}
        plane = FILTERS[step["name"]](plane, **operands)
    return plane


def rectangle_of(region):
    if "polygon" not in region:
        return region["x"], region["y"], region["width"], region["height"]
    xs, ys = zip(*region["polygon"])
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)


def in_ellipse(xs, ys, left, top, width, height):
    """(dx / a)² + (dy / b)² ≤ 1, multiplied out in Python's integers."""
    across = ((2 * (xs.astype(object) - left) + 1 - width) * height)**2
    down = ((2 * (ys.astype(object) - top) + 1 - height) * width)**2
    return np.greater_equal.outer((width * height)**2 - down, across).astype(bool)


def in_polygon(xs, ys, corners):
    """In half pixels. The products fit 64 bits, because corners are within 10^9 of 0."""
    inside = np.zeros((len(ys), len(xs)), bool)
    for edge in zip(corners, corners[1:] + corners[:1]):
        (x0, y0), (x1, y1) = sorted(edge, key=lambda corner: corner[1])
        rows = (y0 <= ys) & (ys < y1)
        inside[rows] ^= np.greater.outer((2 * (ys[rows] - y0) + 1) * (x1 - x0),
                                         (2 * (xs - x0) + 1) * (y1 - y0))
    return inside


def crop(plane, region):
    """None if the region's rectangle holds no sample."""
    left, top, width, height = rectangle_of(region)
    xs, ys = plane.positions(0), plane.positions(1)
    columns = np.flatnonzero((xs >= left) & (xs < left + width))
    rows = np.flatnonzero((ys >= top) & (ys < top + height))
    if not columns.size or not rows.size:
        return None
    xs, ys, inside = xs[columns], ys[rows], None
    if "polygon" in region:
        inside = in_polygon(xs, ys, region["polygon"])
    elif region.get("shape") == "ellipse":
        inside = in_ellipse(xs, ys, left, top, width, height)
    return plane.part(np.s_[rows[0]:rows[-1] + 1, columns[0]:columns[-1] + 1],
                      origin=(int(xs[0]), int(ys[0])), inside=inside)
