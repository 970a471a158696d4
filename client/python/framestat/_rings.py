"""Labels for a radial profile."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from ._fields import whole

_MOST_LABELS = 65536


def rings(shape: tuple[int, int], *, x: float, y: float, width: float = 1,
          count: int | None = None) -> NDArray[np.int32]:
    """An array for the setting `labels`, of `shape`, which is (rows, columns).

    Ring i holds the pixels from i to just under i + 1 times `width` away from column `x` and row `y`.
    Pixels beyond the first `count` rings get -1, which is no label.
    """
    if len(shape) != 2 or min(shape) < 1:
        raise ValueError(f"shape must be an image's (rows, columns), not {shape}")
    if not (math.isfinite(x) and math.isfinite(y) and 0 < width < math.inf):
        raise ValueError(f"rings need a finite centre and a positive width, not {x}, {y} and {width}")
    across, down = np.arange(shape[1]) - float(x), np.arange(shape[0]) - float(y)
    labels: NDArray[np.float64] = np.floor(np.sqrt(across**2 + down[:, None]**2) / width)
    if count is not None:
        labels[labels >= whole("count", count, 1, _MOST_LABELS)] = -1
    elif labels.max() >= _MOST_LABELS:
        raise ValueError(f"there can be only {_MOST_LABELS} rings; make them wider, or give a count")
    return labels.astype(np.int32)
