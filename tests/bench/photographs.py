"""Frames made of the photographs in Debian's opencv-doc. As a program, it prints their paths."""

import functools
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from rig import Unavailable

Array = Any
FOLDER = Path(os.environ.get("FRAMESTAT_PHOTOGRAPHS", "/usr/share/doc/opencv-doc/examples/data"))
NAMES = ["aero1", "aero3", "aloeL", "apple", "building", "ela_original", "fruits", "home", "left", "left01",
         "leuvenA", "licenseplate_motion", "orange", "squirrel_cls", "stuff"]
PATHS = [FOLDER / f"{name}.jpg" for name in NAMES]
JPEGS, QUALITY = 128, 85


@functools.cache
def originals() -> list[Image.Image]:
    if missing := [path for path in PATHS if not path.exists()]:
        raise Unavailable(f"{missing[0]} is missing; opencv-doc has it")
    return [Image.open(path).convert("RGB") for path in PATHS]


def collage(width: int, height: int, seed: int) -> Image.Image:
    """Enlarged photographs would lack detail, so these lie side by side, in rows that start anywhere."""
    random, frame = np.random.default_rng(seed), Image.new("RGB", (width, height))
    y = -int(random.integers(200))
    while y < height:
        x, lowest = -int(random.integers(200)), height - y
        while x < width:
            photograph = originals()[random.integers(len(PATHS))]
            frame.paste(photograph, (x, y))
            x, lowest = x + photograph.width, min(lowest, photograph.height)
        y += lowest
    return frame


@functools.cache
def scratch() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory()


@functools.cache
def jpegs(width: int, height: int) -> list[Path]:
    """Different ones: baseline, 4:2:0, with the standard Huffman tables and no restart markers."""
    paths = [Path(scratch().name) / f"{width}x{height}-{seed}.jpg" for seed in range(JPEGS)]
    for seed, path in enumerate(paths):
        collage(width, height, seed).save(path, quality=QUALITY)
    return paths


def luma(jpeg: Path) -> Array:
    with Image.open(jpeg) as image:
        image.draft("L", image.size)
        return np.asarray(image)


@functools.cache
def mean_luma(jpeg: Path) -> float:
    return float(luma(jpeg).mean())


if __name__ == "__main__":
    print(*PATHS, sep="\n")
