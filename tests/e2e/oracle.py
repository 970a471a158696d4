"""What the protocol says a frame's reply holds, worked out with NumPy."""

import math
import operator
from dataclasses import dataclass, replace

import numpy as np

from expect import Histogram, Near, Only, Pixels, Undecided, Whole, figure
from frames import Frame, gray

DEFAULTS = {
    "stats": ["count", "block_sums", "row_means"], "threshold": None, "block": 16, "bins": 256, "range": None,
    "percentiles": [1, 50, 99], "motion_threshold": None, "channels": "luma", "filters": [], "regions": [],
}
STATISTICS = ["count", "block_sums", "row_means", "column_means", "sum", "mean", "stddev", "min", "max",
              "histogram", "percentiles", "centroid", "sharpness", "motion", "image"]
FLOAT_ROUNDING = 2.0**-22


@dataclass
class Plane:
    samples: np.ndarray
    origin: tuple = (0, 0)
    step: tuple = (1, 1)
    slack: float = 0  # how far computed floats may lie from another correct computation's

    def positions(self, axis):
        """Along x (0) or y (1), in pixels of the input frame."""
        return self.origin[axis] + np.arange(self.samples.shape[1 - axis]) * float(self.step[axis])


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


def subsample(plane, factor=2):
    step = (plane.step[0] * factor, plane.step[1] * factor)
    return replace(plane, samples=plane.samples[::factor, ::factor], step=step)


def median3(plane):
    samples = plane.samples
    if not samples.size:
        return plane
    if samples.dtype.kind == "f":
        samples = np.where(np.isfinite(samples), samples, np.float32(np.inf))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(samples, 1, "edge"), (3, 3))
    return replace(plane, samples=np.sort(windows.reshape(*samples.shape, 9))[..., 4])


def subtract_row_mean(plane, gain=1):
    values, valid = plane.samples.astype(float), np.isfinite(plane.samples)
    means = np.where(valid, values, 0).sum(axis=1) / np.maximum(valid.sum(axis=1), 1)
    slack = (plane.slack + FLOAT_ROUNDING * largest_magnitude(values)) * (1 + abs(gain))
    return replace(plane, samples=(values - gain * means[:, None]).astype(np.float32), slack=slack)


FILTERS = {"subsample": subsample, "median3": median3, "subtract_row_mean": subtract_row_mean}


def filtered(plane, filters):
    for step in filters:
        plane = FILTERS[step["name"]](plane, **{key: step[key] for key in step.keys() - {"name"}})
    return plane


def crop(plane, region):
    xs, ys = plane.positions(0), plane.positions(1)
    columns = (xs >= region["x"]) & (xs < region["x"] + region["width"])
    rows = (ys >= region["y"]) & (ys < region["y"] + region["height"])
    if not columns.any() or not rows.any():
        return None
    return replace(plane, samples=plane.samples[rows][:, columns], origin=(xs[columns][0], ys[rows][0]))


class Window:
    """A plane or a region of one, with a method for each statistic."""

    def __init__(self, plane, settings, limit):
        self.plane, self.settings, self.slack = plane, settings, plane.slack
        self.limit = limit  # the right and bottom edges of the frame or region
        self.floats = plane.samples.dtype.kind == "f"
        self.valid = np.isfinite(plane.samples)
        self.grid = np.where(self.valid, plane.samples, 0).astype(float)
        self.values = self.grid[self.valid]
        self.before = None

    def figures(self, stats):
        height, width = self.grid.shape
        figures = Only(width=width, height=height, **{name: getattr(self, name)() for name in stats})
        if self.floats:
            figures["invalid"] = int(self.grid.size - self.values.size)
        return figures

    def error_of(self, total):
        """How far a float sum or mean may be off, where `total` takes that sum or mean."""
        return total(1e-6 * np.abs(self.grid) + self.slack * self.valid)

    def sums(self, total):
        return Near(total(self.grid), self.error_of(total)) if self.floats else Whole(total(self.grid))

    def means(self, axis):
        def mean(grid):
            return grid.sum(axis=axis) / self.valid.sum(axis=axis)
        return Near(mean(self.grid), self.error_of(mean)) if self.floats else figure(mean(self.grid))

    def samples(self, values):
        if not self.values.size:
            return Near(values)
        return Near(values, self.slack, np.float32) if self.floats else Whole(values)

    def by_block(self, grid):
        across, down = self.settings["block"]
        rows = np.add.reduceat(grid.astype(float), np.arange(0, grid.shape[0], down), axis=0)
        return np.add.reduceat(rows, np.arange(0, grid.shape[1], across), axis=1)

    def above(self, threshold):
        return np.count_nonzero(self.values > threshold)

    def count(self):
        above = np.vectorize(self.above)
        threshold = np.asarray(self.settings["threshold"], float)
        return Whole(above(threshold + self.slack), above(threshold - self.slack))

    def block_sums(self):
        return self.sums(self.by_block)

    def row_means(self):
        return self.means(1)

    def column_means(self):
        return self.means(0)

    def sum(self):
        return self.sums(np.sum)

    def mean(self):
        return self.means(None)

    def stddev(self):
        if not self.values.size:
            return None
        value = (self.values - self.values[0]).std()
        return Near(value, 1e-3 * value + self.slack) if self.floats else figure(value)

    def min(self):
        return self.samples(self.values.min() if self.values.size else np.nan)

    def max(self):
        return self.samples(self.values.max() if self.values.size else np.nan)

    def histogram(self):
        (low, high), bins = self.settings["range"], self.settings["bins"]

        def running_totals(values):
            index = np.clip(np.floor((values - low) * bins / (high - low)), 0, bins - 1)
            return np.bincount(index.astype(int), minlength=bins).cumsum()
        return Histogram(running_totals(self.values + self.slack), running_totals(self.values - self.slack))

    def percentiles(self):
        ordered = np.sort(self.values)
        ranks = [max(1, -(-round(p * 1000) * ordered.size // 100000)) for p in self.settings["percentiles"]]
        return self.samples([ordered[rank - 1] if ordered.size else np.nan for rank in ranks])

    def centroid(self):
        threshold = float(np.ravel(self.settings["threshold"])[0])
        if self.above(threshold + self.slack) != self.above(threshold - self.slack):
            return Undecided()
        chosen = self.valid & (self.grid > threshold)
        weights = np.where(chosen, self.grid, 0)
        errors = np.where(chosen, 1e-6 * np.abs(weights) + self.slack, 0) * self.floats
        if abs(weights.sum()) < 100 * errors.sum():
            return Undecided()
        if weights.sum() <= 0:
            return None
        (x, sigma_x), (y, sigma_y) = (
            spread(self.plane.positions(axis), weights.sum(axis), errors.sum(axis)) for axis in (0, 1))
        return Only(x=x, y=y, sigma_x=sigma_x, sigma_y=sigma_y)

    def sharpness(self):
        grid = np.where(self.valid, self.grid, np.nan)
        parts = [grid[:-2, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:], -4 * grid[1:-1, 1:-1]]
        laplacian = sum(parts)
        laplacian = laplacian[np.isfinite(laplacian)]
        if not laplacian.size:
            return None
        variance = laplacian.var()
        if not self.floats:
            return figure(variance)
        error = 1e-3 * math.sqrt(variance) + 8 * (self.slack + FLOAT_ROUNDING * largest_magnitude(self.grid))
        return Near(variance, error * (2 * math.sqrt(variance) + error))

    def motion(self):
        if not self.before or not self.grid.size:
            return None
        sums, old_sums = self.by_block(self.grid), self.by_block(self.before.grid)
        counts, old_counts = self.by_block(self.valid), self.by_block(self.before.valid)
        change = np.abs(np.where(counts == old_counts, (sums - old_sums) / counts,
                                 sums / counts - old_sums / old_counts))
        error = (self.error_of(self.by_block) / counts
                 + self.before.error_of(self.by_block) / old_counts) * self.floats
        threshold, compared = self.settings["motion_threshold"], np.isfinite(change)
        surely, perhaps = change - error > threshold, change + error > threshold
        mean, mean_error = (values[compared].sum() / compared.sum() for values in (change, error))
        return Only(change=Near(mean, mean_error) if self.floats else figure(mean),
                    blocks=Whole(surely.sum(), perhaps.sum()),
                    box=self.box(surely) if np.array_equal(surely, perhaps) else Undecided(),
                    identical=self.identical(sums, old_sums))

    def identical(self, sums, old_sums):
        if not self.floats or np.array_equal(self.grid, self.before.grid):
            return np.array_equal(sums, old_sums)
        error = self.error_of(self.by_block) + self.before.error_of(self.by_block)
        return False if (np.abs(sums - old_sums) > error).any() else Undecided()

    def box(self, moved):
        if not moved.any():
            return None
        starts, ends = [], []
        for axis in (0, 1):
            blocks = np.flatnonzero(moved.any(axis=axis))
            origin, span = int(self.plane.origin[axis]), self.settings["block"][axis] * self.plane.step[axis]
            starts.append(origin + int(blocks[0]) * span)
            ends.append(min(origin + (int(blocks[-1]) + 1) * span, self.limit[axis]))
        return [*starts, *map(operator.sub, ends, starts)]

    def image(self):
        samples = self.plane.samples
        name = {1: "gray8", 2: "gray16", 4: "gray32f"}[samples.dtype.itemsize]
        return Only(format=name, data=Pixels(samples, self.slack))


def spread(positions, weights, errors):
    """The weighted mean and deviation of the positions, given how far each weight may be off."""
    mean = positions @ weights / weights.sum()
    distances = np.abs(positions - mean)
    variance = distances**2 @ weights / weights.sum()
    if not errors.any():
        return figure(mean), figure(math.sqrt(variance))
    error = 2 * np.abs(distances**2 - variance) @ errors / weights.sum()
    near_mean = Near(mean, 1e-4 + 1e-6 * abs(mean) + 2 * distances @ errors / weights.sum())
    if weights.min() < 0 and variance <= error:
        return near_mean, Undecided()
    return near_mean, Near(math.sqrt(variance), 1e-4 + math.sqrt(variance + error) - math.sqrt(variance))


def resolved(settings, picture):
    """The settings, with those that follow the picture's full scale filled in."""
    floats = next(iter(picture.planes.values())).dtype.kind == "f"
    implied = {"threshold": picture.full_scale / 2, "motion_threshold": picture.full_scale / 50,
               "range": [0, 1 if floats else picture.full_scale + 1]}
    settings = {key: implied.get(key) if value is None else value for key, value in settings.items()}
    settings["block"] = np.broadcast_to(settings["block"], 2).tolist()
    return settings


def mixes_colours(settings):
    names = {step["name"] for step in settings["filters"]} | set(settings["stats"])
    return settings["channels"] == "luma" and bool(names & {"sharpness", "median3", "subsample"})


class Oracle:
    """One connection's view: it keeps the settings and, for motion, the last measured frame."""

    def __init__(self, **settings):
        self.settings, self.windows, self.scene = dict(DEFAULTS), {}, None
        self.set(**settings)

    def set(self, **settings):
        self.settings.update({key: DEFAULTS[key] if value is None else value
                              for key, value in settings.items() if key in DEFAULTS})

    @np.errstate(all="ignore")
    def measure(self, picture):
        """The expected reply to a Picture, a Frame or a 2-D array."""
        if isinstance(picture, Frame):
            picture = picture.picture
        elif isinstance(picture, np.ndarray):
            picture = gray(picture)
        settings = resolved(self.settings, picture)
        if picture.bayer and mixes_colours(settings):
            return {"type": "error", "code": "bad_frame", "fatal": False}

        scene = [picture.shape, picture.kind, picture.full_scale, picture.bayer,
                 *(settings[key] for key in ("block", "channels", "filters"))]
        before = self.windows if scene == self.scene else {}
        self.windows, self.scene = {}, scene if "motion" in settings["stats"] else None
        height, width = picture.shape

        def channel_figures(name, plane):
            return self.channel(name, filtered(plane, settings["filters"]), settings, (width, height), before)

        if settings["channels"] == "each":
            planes = split_channels(picture)
            reply = Only(channels=Only({name: channel_figures(name, planes[name]) for name in planes}))
        else:
            reply = channel_figures("luma", luma(picture))
            if (reply["width"], reply["height"]) != (width, height):
                reply["filtered"] = [reply["width"], reply["height"]]
        reply.update(type="frame", width=width, height=height)
        return reply

    def channel(self, name, plane, settings, size, before):
        def figures(key, plane, limit, stats):
            window = self.windows[key] = Window(plane, settings, limit)
            window.before = before.get(key)
            result = window.figures(stats)
            window.before = None
            return result

        result = figures(name, plane, size, settings["stats"])
        stats = [statistic for statistic in settings["stats"] if statistic != "image"]
        for region in settings["regions"]:
            part, key = crop(plane, region), (name, *sorted(region.items()))
            limit = min(size[0], region["x"] + region["width"]), min(size[1], region["y"] + region["height"])
            result.setdefault("regions", Only())[region["name"]] = part and figures(key, part, limit, stats)
        return result


def measure(picture, **settings):
    """The expected reply to a connection's first frame."""
    return Oracle(**settings).measure(picture)
