"""The oracle's statistics of one plane or region. Integers stay integers until the last division."""

import math
from fractions import Fraction

import numpy as np

import oracle_beam
import oracle_spots
from expect import AnyOf, Histogram, Near, Only, Pixels, Undecided, Whole, derived, figure
from frames import PLAIN_FORMATS
from oracle_planes import FLOAT_ROUNDING, largest_magnitude


def is_label(values):
    return (values >= 0) & (values <= 65535) & (values == np.floor(values))


def variance(values):
    """Moved to 0 first, which is exact, so that a large mean costs no digits."""
    return (values - values[0]).var()


class Window:
    """A plane or a region of one, with a method for each statistic."""

    def __init__(self, plane, settings, limit):
        self.plane, self.settings, self.slack, self.floats = plane, settings, plane.slack, plane.floats
        self.limit = limit  # the right and bottom edges of the frame or region
        self.valid = plane.sound if plane.inside is None else plane.sound & plane.inside
        self.grid = np.where(self.valid, plane.samples, 0).astype(float if self.floats else np.int64)
        self.values = self.grid[self.valid]
        self.first_threshold = float(np.ravel(settings["threshold"])[0])
        self.before = None

    def figures(self):
        height, width = self.grid.shape
        figures = Only({name: getattr(self, name)() for name in self.settings["stats"]})
        figures.update(width=width, height=height)
        if self.floats or self.plane.excluded is not None:
            inside = self.grid.size if self.plane.inside is None else self.plane.inside.sum()
            figures["invalid"] = int(inside - self.values.size)
        return figures

    def error_of(self, total):
        """How far a float sum or mean may be off, where `total` takes that sum or mean."""
        return total(1e-6 * np.abs(self.grid) + self.slack * self.valid)

    def sums(self, total):
        return Near(total(self.grid), self.error_of(total)) if self.floats else Whole(total(self.grid))

    def means(self, total, of_integers):
        def mean(grid):
            return total(grid) / total(self.valid)
        return Near(mean(self.grid), self.error_of(mean)) if self.floats else of_integers(mean(self.grid))

    def samples(self, values):
        if not self.values.size:
            return Near(values)
        return Near(values, self.slack, np.float32) if self.floats else Whole(values)

    def by_block(self, grid):
        across, down = self.settings["block"]
        rows = np.add.reduceat(grid + 0, np.arange(0, grid.shape[0], down), axis=0)
        return np.add.reduceat(rows, np.arange(0, grid.shape[1], across), axis=1)

    def by_label(self, grid):
        reference = self.settings["labels"]
        labels = self.plane.values_in(reference)
        labelled = is_label(labels)
        sums = np.zeros(int(reference[is_label(reference)].max(initial=-1)) + 1, np.result_type(grid, int))
        np.add.at(sums, labels[labelled].astype(int), grid[labelled])
        return sums

    def above(self, threshold):
        return np.count_nonzero(self.values > threshold)

    def bright(self):
        """The samples above the first threshold, or None if rounding decides which they are."""
        threshold = self.first_threshold
        if self.slack and self.above(threshold + self.slack) != self.above(threshold - self.slack):
            return None
        return self.valid & (self.grid > threshold)

    def count(self):
        above = np.vectorize(self.above)
        threshold = np.asarray(self.settings["threshold"], float)
        return Whole(above(threshold + self.slack), above(threshold - self.slack))

    def block_sums(self):
        return self.sums(self.by_block)

    def row_means(self):
        return self.means(lambda grid: grid.sum(axis=1), figure)

    def column_means(self):
        return self.means(lambda grid: grid.sum(axis=0), figure)

    def label_sums(self):
        return self.sums(self.by_label)

    def label_means(self):
        return self.means(self.by_label, derived)

    def sum(self):
        return self.sums(np.sum)

    def mean(self):
        return self.means(np.sum, derived)

    def stddev(self):
        if not self.values.size:
            return None
        value = math.sqrt(variance(self.values))
        return Near(value, 1e-3 * value + self.slack) if self.floats else derived(value)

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

    def peak(self):
        if not self.values.size:
            return None
        rows, columns = np.nonzero(self.valid & (self.grid >= self.values.max() - 2 * self.slack))
        xs, ys, value = self.plane.positions(0)[columns], self.plane.positions(1)[rows], self.max()
        places = zip(xs, ys) if self.slack else [(xs[0], ys[0])]
        return AnyOf([Only(x=Whole(x), y=Whole(y), value=value) for x, y in places])

    def net(self):
        border, edge = self.settings["border"], self.valid.copy()
        edge[border:-border, border:-border] = False
        if self.plane.inside is not None or not edge.any():
            return None
        ratio = Fraction(self.values.size, int(edge.sum()))
        if not self.floats:
            return derived(int(self.values.sum()) - ratio * int(self.grid[edge].sum()))
        return Near(self.values.sum() - float(ratio) * self.grid[edge].sum(),
                    self.error_of(lambda errors: errors.sum() + float(ratio) * errors[edge].sum()))

    def centroid(self):
        chosen = self.bright()
        if chosen is None:
            return Undecided()
        weights = np.where(chosen, self.grid, 0)
        errors = np.where(chosen, 1e-6 * np.abs(weights) + self.slack, 0) * self.floats
        if abs(weights.sum()) < 100 * errors.sum():
            return Undecided()
        if weights.sum() <= 0:
            return None
        (x, sigma_x), (y, sigma_y) = (
            float_spread(self.plane.positions(axis), weights.sum(axis), errors.sum(axis)) if self.floats
            else whole_spread(self.plane.positions(axis), weights.sum(axis)) for axis in (0, 1))
        return Only(x=x, y=y, sigma_x=sigma_x, sigma_y=sigma_y)

    def spots(self):
        chosen = self.bright()
        return Undecided() if chosen is None else oracle_spots.expected(self, chosen)

    def beam(self):
        return oracle_beam.expected(self)

    def sharpness(self):
        grid = np.where(self.valid, self.grid, np.nan)
        parts = [grid[:-2, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:], -4 * grid[1:-1, 1:-1]]
        laplacian = sum(parts)
        laplacian = laplacian[np.isfinite(laplacian)]
        if not laplacian.size:
            return None
        value = variance(laplacian)
        if not self.floats:
            return derived(value)
        error = 1e-3 * math.sqrt(value) + 8 * (self.slack + FLOAT_ROUNDING * largest_magnitude(self.grid))
        return Near(value, error * (2 * math.sqrt(value) + error))

    def motion(self):
        if not self.before or not self.grid.size:
            return None
        sums, old_sums = self.by_block(self.grid), self.by_block(self.before.grid)
        counts, old_counts = self.by_block(self.valid), self.by_block(self.before.valid)
        compared = (counts > 0) & (old_counts > 0)
        change = np.where(compared, (sums - old_sums) / counts, np.nan)
        unequal = compared & (counts != old_counts)
        a, m, b, n = (blocks[unequal].astype(object) for blocks in (sums, counts, old_sums, old_counts))
        change[unequal] = (a * n - b * m) / (m * n)
        change = np.abs(change)
        error = (self.error_of(self.by_block) / counts
                 + self.before.error_of(self.by_block) / old_counts) * self.floats
        threshold = self.settings["motion_threshold"]
        surely, perhaps = change - error > threshold, change + error > threshold
        mean, mean_error = (values[compared].sum() / compared.sum() for values in (change, error))
        return Only(change=Near(mean, mean_error) if self.floats else derived(mean),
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
        blocks, size = np.argwhere(moved)[:, ::-1], self.settings["block"]
        return self.plane.box(blocks.min(axis=0) * size, (blocks.max(axis=0) + 1) * size, self.limit)

    def image(self):
        samples = self.plane.samples
        return Only(format=PLAIN_FORMATS[samples.dtype.name],
                    data=Pixels(samples, self.slack, self.plane.excluded))


def whole_spread(positions, weights):
    """The weighted mean and deviation of the positions."""
    positions, weights = positions.astype(object), weights.astype(object)
    mean, square = (Fraction(positions**power @ weights, weights.sum()) for power in (1, 2))
    return derived(mean), derived(math.sqrt(square - mean**2)) if square >= mean**2 else None


def float_spread(positions, weights, errors):
    """The same, given how far each weight may be off."""
    mean = positions @ weights / weights.sum()
    distances = np.abs(positions - mean)
    square = distances**2 @ weights / weights.sum()
    error = 2 * np.abs(distances**2 - square) @ errors / weights.sum()
    near_mean = Near(mean, 1e-4 + 1e-6 * abs(mean) + 2 * distances @ errors / weights.sum())
    if weights.min() < 0 and square <= error:
        return near_mean, Undecided()
    return near_mean, Near(math.sqrt(square), 1e-4 + math.sqrt(square + error) - math.sqrt(square))
