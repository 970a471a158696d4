"""Seeded random frames and settings."""

import numpy as np

import containers
import frames
import oracle


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def flat(rng, spec, shape):
    return np.full(shape, pick(rng, [0, spec.full_scale, frames.noise(rng, spec, ())]), spec.dtype)


def spot(rng, spec, shape):
    y, x = (np.linspace(-1, 1, side) - rng.uniform(-1, 1) for side in shape)
    return (spec.full_scale * np.exp(-8 * np.add.outer(y**2, x**2))).astype(spec.dtype)


def rough(rng, spec, shape):
    """Integers at both extremes; floats of either sign, some of them not finite."""
    if spec.dtype.kind != "f":
        return rng.integers(0, 2, shape) * spec.full_scale
    samples = rng.normal(0.5, 1, shape).astype(np.float32)
    holes = rng.random(shape) < pick(rng, [0.01, 0.3, 0.9])
    samples[holes] = rng.choice([np.nan, np.inf, -np.inf], holes.sum())
    return samples


def random_side(rng, largest):
    """Small sides and those around a multiple of a vector's width come up often."""
    around_vector = 16 * rng.integers(1, largest // 16 + 1) + rng.integers(-1, 2)
    return int(pick(rng, [rng.integers(1, 6), around_vector, *rng.integers(1, largest, 2)]))


def random_frames(rng, count, format=None, largest=150):
    """Frames of one random size and layout."""
    format = format or pick(rng, list(frames.FORMATS))
    width, height = random_side(rng, largest), random_side(rng, largest)
    padding = pick(rng, [None, None, 0, int(rng.integers(1, 70))])
    mosaic = format in frames.MONO_FORMATS and rng.random() < 0.25
    bayer = pick(rng, frames.BAYER_PATTERNS) if mosaic else None
    fills = [frames.noise, frames.noise, flat, spot, rough]
    return [frames.random_frame(rng, width, height, format, padding, bayer, pick(rng, fills))
            for _ in range(count)]


def random_jpegs(rng, count, largest=150):
    width, height = random_side(rng, largest), random_side(rng, largest)
    files = [containers.jpeg(rng, width=width, height=height) for _ in range(count)]
    return [frames.Frame({"format": "jpeg", "size": len(file.data)}, file.data, file.picture)
            for file in files]


def random_filter(rng):
    return pick(rng, [{"name": "median3"}, {"name": "subsample"}, {"name": "subtract_row_mean"},
                      {"name": "subsample", "factor": int(rng.integers(2, 8))},
                      {"name": "subtract_row_mean", "gain": rng.uniform(-1, 2)}])


def random_region(rng, name, shape):
    (y, height), (x, width) = ((int(rng.integers(side + 2)), int(rng.integers(side + 2))) for side in shape)
    return {"name": name, "x": x, "y": y, "width": width, "height": height}


def random_settings(rng, picture):
    """Settings that suit the picture."""
    scale = picture.full_scale

    def level():
        return pick(rng, [rng.uniform(-0.1, 1.1) * scale, int(rng.integers(scale + 1))])

    low = level()
    optional = {
        "threshold": pick(rng, [level(), [level() for _ in range(rng.integers(1, 9))]]),
        "block": pick(rng, [random_side(rng, 70), [random_side(rng, 70), random_side(rng, 70)], 65535]),
        "bins": int(pick(rng, [1, 16, 4096, rng.integers(1, 1000)])),
        "range": [low, low + rng.uniform(0.01, 1.2) * scale],
        "percentiles": [0, 100, *(rng.integers(0, 100001, rng.integers(15)) / 1000)],
        "motion_threshold": rng.uniform(0, 0.1) * scale,
        "channels": "each",
        "filters": [random_filter(rng) for _ in range(rng.integers(1, 4))],
        "regions": [random_region(rng, f"r{i}", picture.shape) for i in range(rng.integers(1, 4))],
    }
    settings = {key: value for key, value in optional.items() if rng.random() < 0.5}
    share = pick(rng, [0.15, 0.5, 1])
    settings["stats"] = [name for name in oracle.STATISTICS if rng.random() < share] or ["count"]
    if picture.bayer and oracle.mixes_colours({**oracle.DEFAULTS, **settings}):
        settings["channels"] = "each"
    return settings
