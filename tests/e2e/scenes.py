"""Seeded random frames and settings."""

import numpy as np

import containers
import frames
import oracle


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def flat(rng, spec, shape):
    return np.full(shape, pick(rng, [spec.least, spec.full_scale, frames.noise(rng, spec, ())]), spec.dtype)


def spot(rng, spec, shape):
    y, x = (np.linspace(-1, 1, side) - rng.uniform(-1, 1) for side in shape)
    return (spec.full_scale * np.exp(-8 * np.add.outer(y**2, x**2))).astype(spec.dtype)


def rough(rng, spec, shape):
    """Integers at both extremes; floats of either sign, some of them not finite."""
    if spec.dtype.kind != "f":
        return rng.choice([spec.least, spec.full_scale], shape)
    samples = rng.normal(0.5, 1, shape).astype(np.float32)
    holes = rng.random(shape) < pick(rng, [0.01, 0.3, 0.9])
    samples[holes] = rng.choice([np.nan, np.inf, -np.inf], holes.sum())
    return samples


def sparse(rng, spec, shape):
    """A few photons, above 0 or below full scale: small figures, ties, and little spread beside the mean."""
    photons = rng.poisson(pick(rng, [0.003, 0.1, 1]), shape)
    return pick(rng, [photons, spec.full_scale - photons])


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
    fills = [frames.noise, frames.noise, flat, spot, rough, sparse]
    return [frames.random_frame(rng, width, height, format, padding, bayer, pick(rng, fills))
            for _ in range(count)]


def random_jpegs(rng, count, largest=150):
    width, height = random_side(rng, largest), random_side(rng, largest)
    files = [containers.jpeg(rng, width=width, height=height) for _ in range(count)]
    return [frames.Frame({"format": "jpeg", "size": len(file.data)}, file.data, file.picture)
            for file in files]


def spoiled(rng, values, others):
    """Floats, with a few or many of them replaced."""
    values, chosen = values.astype(np.float32), rng.random(values.shape) < pick(rng, [0, 0.02, 0.4])
    values[chosen] = rng.choice(others, chosen.sum())
    return values


def random_references(rng, picture):
    """A mask, a dark frame, a flat field and labels, under those names."""
    shape, (y, x) = picture.shape, np.indices(picture.shape)
    gaps = (x % rng.integers(5, 70) < 3) | (y % rng.integers(5, 70) == 4)
    level = picture.full_scale * pick(rng, [0.001, 0.3])
    rings = np.hypot(x - rng.uniform(0, shape[1]), y - rng.uniform(0, shape[0])) // pick(rng, [1, 9])
    labels = pick(rng, [rings, rng.integers(0, 300, shape)])
    return {
        "mask": spoiled(rng, pick(rng, [gaps, 0 * gaps]), [1, -1, 1e-40, np.nan, np.inf, -0.0]),
        "dark": spoiled(rng, pick(rng, [np.floor, np.abs])(level * rng.random(shape)), [np.nan, -np.inf, -3]),
        "flat": spoiled(rng, rng.uniform(500, 2000, shape), [0, -0.0, -1000, np.nan, np.inf]),
        "labels": spoiled(rng, labels, [-1, 0.5, 65536, np.nan, -0.0]),
    }


def random_correction(rng, level, with_references):
    operands = {"dark": pick(rng, [level(), "dark"][:1 + with_references]), "gain": rng.uniform(-1, 3)}
    operands.update({"flat": "flat"} if with_references else {})
    return {"name": "correct", **{key: value for key, value in operands.items() if rng.random() < 0.6}}


def random_filter(rng, level, with_references):
    return pick(rng, [{"name": "median3"}, {"name": "median3"}, {"name": "subsample"},
                      {"name": "subtract_row_mean"}, random_correction(rng, level, with_references),
                      {"name": "subsample", "factor": int(rng.integers(2, 8))},
                      {"name": "subtract_row_mean", "gain": rng.uniform(-1, 2)},
                      random_correction(rng, level, with_references)])


def random_outline(rng, shape):
    def place(side):
        return int(rng.integers(-side // 3 - 1, side + 2))

    (y, height), (x, width) = ((place(side), int(rng.integers(2 * side + 2))) for side in shape)
    rectangle = {"x": x, "y": y, "width": width, "height": height}
    corners = [[place(shape[1]), place(shape[0])] for _ in range(pick(rng, [3, 4, 9, 64]))]
    return pick(rng, [rectangle, rectangle, {**rectangle, "shape": "ellipse"}, {"polygon": corners}])


def random_settings(rng, picture, with_references=False):
    """Settings that suit the picture, and may name those of random_references()."""
    scale, samples = picture.full_scale, next(iter(picture.planes.values()))
    least = -scale if samples.dtype.kind == "i" else 0
    names = oracle.STATISTICS + oracle.LABEL_STATISTICS * with_references

    def level():
        sample = float(np.nan_to_num(samples.flat[rng.integers(samples.size)], posinf=1, neginf=0))
        return pick(rng, [rng.uniform(least - 0.1 * scale, 1.1 * scale), int(rng.integers(least, scale + 1)),
                          sample])

    def thresholds():
        return pick(rng, [level(), [level() for _ in range(rng.integers(1, 9))]])

    def some_stats(names):
        share = pick(rng, [0.15, 0.5, 1])
        return [name for name in names if rng.random() < share]

    def region(name):
        own = {"stats": some_stats([name for name in names if name != "image"]), "threshold": thresholds()}
        return {"name": name, **random_outline(rng, picture.shape),
                **{key: value for key, value in own.items() if rng.random() < 0.3}}

    low, ends = level(), sorted([level(), level()])
    optional = {
        "threshold": thresholds(),
        "block": pick(rng, [random_side(rng, 70), [random_side(rng, 70), random_side(rng, 70)], 65535]),
        "bins": int(pick(rng, [1, 16, 4096, rng.integers(1, 1000)])),
        "range": [low, low + rng.uniform(0.01, 1.2) * scale],
        "percentiles": [0, 100, *(rng.integers(0, 100001, rng.integers(15)) / 1000)],
        "motion_threshold": rng.uniform(0, 0.1) * scale,
        "border": int(pick(rng, [2, rng.integers(1, 40)])),
        "min_area": int(pick(rng, [2, rng.integers(1, 12)])),
        "max_spots": pick(rng, [0, 1, 5, 24]),
        "clip": pick(rng, [False, 0, rng.uniform(0, 4)]),
        "channels": "each",
        "valid": pick(rng, [ends, [ends[0], None], [None, ends[1]], [None, None]]),
        "filters": [random_filter(rng, level, with_references) for _ in range(rng.integers(1, 4))],
        "regions": [region(f"r{i}") for i in range(rng.integers(1, 4))],
        **({"mask": "mask"} if with_references else {}),
    }
    settings = {key: value for key, value in optional.items() if rng.random() < 0.5}
    settings["stats"] = some_stats(names) or ["count"]
    if with_references:
        settings["labels"] = "labels"
    if picture.bayer and oracle.mixes_colours({**oracle.DEFAULTS, **settings}):
        settings["channels"] = "each"
    return settings
