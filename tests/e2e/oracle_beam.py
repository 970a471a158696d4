"""The oracle's `beam`, step by step as docs/statistics.md has it."""

import math

import numpy as np

from expect import Angle, Near, Only, Undecided, faults
from frames import ceil_div


def corner_samples(window):
    rows, columns = (np.minimum(np.arange(side), np.arange(side)[::-1]) < ceil_div(35 * side, 1000)
                     for side in window.grid.shape)
    corners = np.ix_(rows, columns)
    return window.grid[corners][window.valid[corners]]


def moments(weights, xs, ys):
    total, columns, rows = weights.sum(), weights.sum(axis=0), weights.sum(axis=1)
    if not total > 0:
        return None
    x, y = xs @ columns / total, ys @ rows / total
    xx, yy = (xs - x)**2 @ columns / total, (ys - y)**2 @ rows / total
    xy = (ys - y) @ weights @ (xs - x) / total
    r = math.hypot(xx - yy, 2 * xy)
    if xx + yy - r < -1e-9 * r:
        return None
    return {"x": x, "y": y, "width": 4 * math.sqrt(max(xx, 0)), "height": 4 * math.sqrt(max(yy, 0)),
            "major": math.sqrt(8 * (xx + yy + r)), "minor": math.sqrt(8 * max(xx + yy - r, 0)),
            "angle": -math.degrees(math.atan2(2 * xy, xx - yy)) / 2, "total": total}


def within(positions, centre, reach):
    near = np.flatnonzero(np.abs(positions - centre) <= reach + 1e-9)
    return slice(near[0], near[-1] + 1) if near.size else slice(0, 0)


def measure(window, corners, nudge=0):
    """A `nudge` of 1 or -1 errs that way at every step, as another correct computation might."""
    clip, first = window.settings["clip"], corners[0]
    mean, sigma = (corners - first).mean(), (corners - first).std()
    mean += nudge * (window.slack + 1e-9 * sigma + (1e-15 * abs(first) if sigma else 0))
    cutoff = (3 if clip is False else clip) * (sigma + nudge * (window.slack + 1e-9 * sigma))
    above = np.where(window.valid, (window.grid - first) - mean, 0)
    weights = np.where(above > cutoff + nudge * window.slack, above, 0)
    xs, ys = window.plane.positions(0), window.plane.positions(1)
    rows, columns, reach = slice(0, len(ys)), slice(0, len(xs)), 1.5 * (1 + 1e-6 * nudge)
    for _ in range(11):
        beam = moments(weights[rows, columns], xs[columns], ys[rows])
        if not beam:
            return None
        following = (within(ys, beam["y"], reach * beam["height"]),
                     within(xs, beam["x"], reach * beam["width"]))
        beam.update(background=first + mean, converged=bool(following == (rows, columns)))
        if beam["converged"]:
            break
        rows, columns = following
        weights = above if clip is False else weights
    return beam


def accept(beam, background_error, share=1):
    """Replies within that share of the promised accuracy."""
    if not beam:
        return None
    major, minor = beam["major"], beam["minor"]
    errors = {key: 1e-3 * beam[key] + 1e-5 * major + 1e-5 for key in ("width", "height", "major", "minor")}
    errors.update(x=0.01, y=0.01, total=1e-3 * beam["total"])
    checks = Only({key: Near(beam[key], share * error) for key, error in errors.items()})
    # The rounder a beam is, the less its angle means.
    turn = 0.01 + 1e-3 * abs(beam["angle"]) + 1e-4 * major / (major - minor) if major - minor > 1e-9 else 1e3
    checks.update(angle=Angle(beam["angle"], share * turn), converged=beam["converged"],
                  background=Near(beam["background"], 1e-3 * abs(beam["background"]) + background_error))
    return checks


def expected(window):
    corners = corner_samples(window)
    if not corners.size:
        return None
    beam = measure(window, corners)
    background_error = 2 * window.slack + 1e-6 * np.abs(corners).max() * window.floats + 2e-9 * corners.std()
    narrow = accept(beam, background_error, 0.25)
    if any(any(faults(measure(window, corners, nudge), narrow)) for nudge in (-1, 1)):
        return Undecided()
    return accept(beam, background_error)
