"""The figures of `health`, from their definitions in docs/health.md."""

import itertools
import warnings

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


class View:
    """Of levels as shares of full scale, with NaN for what is left out."""

    def __init__(self, levels, bayer=False):
        block = block_size(levels.shape[1], levels.shape[0], bayer)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of the means of nothing
            self.reduce(np.clip(np.nanmean(groups(levels, *block), (1, 3)), 0, 1), block[0] * block[1])

    def reduce(self, blocks, area):
        cells = groups(blocks, 4, 4).mean((1, 3))
        ranked = np.sort(np.floor(cells[~np.isnan(cells)] * 255 + 0.5)) / 255
        tail = len(ranked) // 20
        self.figures = {"shadows": ranked[tail], "highlights": ranked[-1 - tail],
                        "white": np.mean(ranked >= 230 / 255)}
        tiles = [-(-side // 4) for side in cells.shape]
        steps = np.hstack([by_tile(np.diff(cells, axis=axis), 4, tiles) for axis in (0, 1)])
        self.seen = ~np.isnan(steps).all(1)
        squares = np.sort(np.nanmean(steps[self.seen]**2, 1))
        self.figures["grain"] = min(np.sqrt(squares[(len(squares) - 1) // 2] * 16 * area / 2), 1)
        self.contrast = np.nansum(steps**2, 1)
        faint = 0.01 * max(self.figures["highlights"], 1 / 255)
        self.edges = np.nan_to_num(steps) / np.sqrt(self.contrast + 32 * faint**2)[:, None]
        self.detail = np.nansum(by_tile(detail(blocks[:4 * len(cells), :4 * cells.shape[1]]), 16, tiles), 1)
