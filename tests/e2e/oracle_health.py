"""The figures of `health`, from their definitions in docs/health.md."""

import itertools

import numpy as np


def block_size(width, height, bayer=False):
    for side in itertools.count(1 + bayer, 1 + bayer):
        block = [min(side, max(length // 4, 1)) for length in (height, width)]
        tiles = [-(-max(length // size // 4, 1) // 4) for length, size in zip((height, width), block)]
        if tiles[0] * tiles[1] <= 135:
            return block


def groups(array, height, width):
    """Axes 1 and 3 run through each whole group."""
    rows, columns = array.shape[0] // height, array.shape[1] // width
    return array[:rows * height, :columns * width].reshape(rows, height, columns, width)


def by_tile(array, side, tiles):
    """A row for each tile of `side` by `side` entries; NaN fills what the array lacks."""
    padded = np.full((tiles[0] * side, tiles[1] * side), np.nan)
    padded[:array.shape[0], :array.shape[1]] = array
    return groups(padded, side, side).transpose(0, 2, 1, 3).reshape(-1, side * side)


def detail(blocks):
    ring = np.pad(blocks, 1, constant_values=np.nan)
    across = ring[1:-1, :-2] - 2 * blocks + ring[1:-1, 2:]
    down = ring[:-2, 1:-1] - 2 * blocks + ring[2:, 1:-1]
    products = across[:-1, :-1] * across[1:, :-1] + down[:-1, :-1] * down[:-1, 1:]
    products[1::2] = 0
    return products


def mean(values, axis):
    """Of those that aren't NaN."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis) / np.sum(~np.isnan(values), axis)


class View:
    """Of a frame's levels, as shares of full scale, with NaN for what is left out."""

    def __init__(self, levels, bayer=False):
        block = block_size(levels.shape[1], levels.shape[0], bayer)
        blocks = mean(groups(levels, *block), (1, 3))
        cells = groups(blocks, 4, 4).mean((1, 3))
        tiles = [-(-side // 4) for side in cells.shape]
        self.detail = np.nansum(by_tile(detail(blocks[:4 * len(cells), :4 * cells.shape[1]]), 16, tiles), 1)

        steps = [by_tile(np.diff(cells, axis=axis), 4, tiles) for axis in (0, 1)]
        steps = np.hstack([part - mean(part, 1)[:, None] for part in steps])
        self.seen = ~np.isnan(steps).all(1)
        self.contrast = np.nansum(steps**2, 1)
        faint = 0.015 * abs(mean(by_tile(cells, 4, tiles), 1)) + 0.0003
        self.edges = np.nan_to_num(steps / np.sqrt(self.contrast + 32 * faint**2)[:, None])

        rows = np.arange(tiles[0]).repeat(tiles[1])
        captions = (tiles[0] >= 5) & ((rows == 0) | (4 * (rows + 1) > 0.92 * len(cells)))
        self.weights = np.where(captions, 0.02, 1)

        ranked = np.sort(np.clip(np.floor(cells[~np.isnan(cells)] * 255 + 0.5), 0, 255))
        squares = np.sort(mean(steps[self.seen]**2, 1))
        self.figures = {"brightness": ranked.mean() / 255,
                        "shadows": ranked[len(ranked) // 20] / 255,
                        "highlights": ranked[-1 - len(ranked) // 20] / 255,
                        "white": np.mean(ranked >= 230),
                        "grain": min(np.sqrt(squares[(len(squares) - 1) // 2] * 16 * np.prod(block) / 2), 1)}


class Scene:
    def __init__(self, views):
        self.edges, self.sharpness = 0, 0
        for count, view in enumerate(views, 1):
            self.follow(view, 1 / count)

    def follow(self, view, share):
        self.edges += share * view.seen[:, None] * (view.edges - self.edges)
        self.sharpness += share * view.seen * (view.detail / (view.contrast + 1e-4) - self.sharpness)

    def compare(self, view):
        """`match`, and `focus` as a function of the quantile, since a median can jump at a rounding."""
        agreement, strength = np.sum(self.edges * view.edges, 1), np.sum(self.edges**2, 1)
        votes = (agreement > 0) & (self.sharpness > 0)
        own = np.minimum(agreement[votes] / strength[votes], 1)
        expected = (self.sharpness * view.contrast)[votes] * own**2
        weights = (view.weights * agreement**2)[votes] * expected / (expected + 0.1)
        ratios = np.clip(view.detail[votes] / expected, 0, 2)
        order = np.argsort(ratios)
        below = np.cumsum(weights[order])
        return (agreement.sum() / strength[view.seen].sum(),
                lambda quantile: ratios[order][np.searchsorted(below, quantile * below[-1])])
