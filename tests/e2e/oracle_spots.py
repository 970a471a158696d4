"""The oracle's `spots`. test_oracle.py holds its labelling to that of scipy.ndimage."""

from fractions import Fraction

import numpy as np

from expect import Check, Near, Only, Whole, brief, derived, faults

TOUCHING = [(np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:]),
            (np.s_[:-1, :-1], np.s_[1:, 1:]), (np.s_[:-1, 1:], np.s_[1:, :-1])]


def label(chosen):
    """For each chosen sample in row order, its group. Groups are numbered in the order of their first."""
    places = np.flatnonzero(chosen)
    index = np.zeros(chosen.shape, np.int32)
    index.ravel()[places] = first = np.arange(places.size)
    a, b = np.concatenate([[index[here][both], index[there][both]] for here, there in TOUCHING
                           for both in [chosen[here] & chosen[there]]], axis=1)
    while a.size:
        first[np.maximum(a, b)] = np.minimum(a, b)
        while (first[first] != first).any():
            first = first[first]
        apart = first[a] != first[b]
        a, b = first[a[apart]], first[b[apart]]
    return np.unique(first, return_inverse=True)[1]


class SpotList(Check):
    """The spots with the greatest sums. Those whose float sums differ only by rounding may swap places."""

    def __init__(self, window, chosen):
        self.window, groups = window, label(chosen)
        self.places = np.argwhere(chosen)[np.argsort(groups, kind="stable"), ::-1]
        self.values = window.grid[self.places[:, 1], self.places[:, 0]]
        self.areas = np.bincount(groups)
        self.starts = self.areas.cumsum() - self.areas
        self.sums = np.add.reduceat(self.values, self.starts)
        self.errors = np.add.reduceat(1e-6 * np.abs(self.values) + window.slack, self.starts) * window.floats
        self.exact = not window.floats or (
            not window.slack and (self.values % 1 == 0).all() and np.abs(self.values).sum() < 2**53)
        large = np.flatnonzero(self.areas >= window.settings["min_area"])
        self.ranked = large[np.argsort(-self.sums[large], kind="stable")]

    def members(self, group):
        return np.s_[self.starts[group]:self.starts[group] + self.areas[group]]

    def box(self, group):
        places = self.places[self.members(group)]
        return self.window.plane.box(places.min(axis=0), places.max(axis=0) + 1, self.window.limit)

    def position(self, group, axis):
        window, values = self.window, self.values[self.members(group)]
        places = window.plane.origin[axis] + self.places[self.members(group), axis] * window.plane.step[axis]
        if window.floats:
            weights = values - window.first_threshold
            weights, error = weights / weights.max(), 1e-6 + window.slack / weights.mean()
            return Near(places @ weights / weights.sum(), 1e-4 + 2 * error * np.ptp(places))
        threshold = Fraction(window.first_threshold)
        moment = places.astype(object) @ values.astype(object) - threshold * int(places.sum())
        return derived(moment / (int(values.sum()) - threshold * len(values)))

    def spot(self, group):
        total = Near(self.sums[group], self.errors[group]) if self.window.floats else Whole(self.sums[group])
        return Only(x=self.position(group, 0), y=self.position(group, 1), area=Whole(self.areas[group]),
                    sum=total, max=self.window.samples(self.values[self.members(group)].max()),
                    box=self.box(group))

    def listed_in_place_of(self, group, box):
        if self.exact or self.box(group) == box:
            return group
        close = np.abs(self.sums - self.sums[group]) <= self.errors + self.errors[group]
        return next((rival for rival in self.ranked[close[self.ranked]] if self.box(rival) == box), group)

    def fault(self, actual):
        wanted = self.ranked[:self.window.settings["max_spots"]]
        if len(actual) != len(wanted) or len({tuple(spot["box"]) for spot in actual}) != len(wanted):
            return f"is not {len(wanted)} different spots: {brief(actual)}"
        groups = [self.listed_in_place_of(group, spot["box"]) for group, spot in zip(wanted, actual)]
        return next(faults(actual, [self.spot(group) for group in groups], ""), None)


def expected(window, chosen):
    spots = SpotList(window, chosen)
    return Only(count=Whole(len(spots.ranked)), list=spots)
