"""The card's decoders without the daemon: where a batch's time goes on one stream."""

import json
from pathlib import Path
from typing import Any, Iterator

import photographs
from chunk_rows import DETECTORS, SETTINGS
from decoding import listed
from jpeg_rows import FULL_HD, SMALL, describe
from rig import Gpu
from rows import Row
from targets import shown

ONE_SAMPLE = {"stats": [],
              "regions": [{"name": "a", "x": 0, "y": 0, "width": 1, "height": 1, "stats": ["sum"]}]}


def rows(gpu: Gpu, what: str, frames: str, files: list[Path], counts: list[int],
         **settings: Any) -> Iterator[Row]:
    for count in counts:
        for job, more in ("decoding", ONE_SAMPLE), ("with the three", {}):
            run = gpu.ask(f"{frames} {json.dumps(settings | more)} {count} {listed(files)}")
            times = " + ".join(f"{run[part]:.0f}" for part in ("upload_us", "kernel_us", "download_us"))
            yield shown(f"{what}, {count} at once, {job}: {times} µs, {run['declined']} declined",
                        count / run["kernel_us"] * 1e6, "frames/s")


def measure(gpu: Gpu) -> Iterator[Row]:
    for width, height in FULL_HD, SMALL:
        yield from rows(gpu, describe((width, height)), f"jpeg gray8 {width} {height}",
                        photographs.jpegs(width, height), [1, 16, 128])
    for detector in DETECTORS:
        yield from rows(gpu, detector.name, f"bslz4 gray32s {detector.width} {detector.height}",
                        detector.files, [1, 3, 16], **SETTINGS)
