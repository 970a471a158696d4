"""The less common layouts at 1080p: against the upload, and on one core against the nearest common layout."""

import json
from pathlib import Path
from typing import Iterator

import numpy as np

from cpu.compare import ROUNDS, Bench
from gpu_rows import UPLOAD
from rig import Gpu
from rows import Row
from targets import at_least, shown

# One layout for each way of reading, and the nearest. Each has the bits of a pixel.
PAIRS = [
    (("yvyu422", 16), ("yuyv", 16)),
    (("ayuv", 32), ("rgba", 32)),
    (("ya8", 16), ("yuyv", 16)),
    (("nv21", 12), ("nv12", 12)),
    (("nv16", 16), ("yuv422p", 16)),
    (("p010le", 24), ("gray10", 16)),
    (("yuv420p10le", 24), ("gray10", 16)),
    (("gray12be", 16), ("gray16be", 16)),
    (("rgb565le", 16), ("rgb24", 24)),
    (("rgb565be", 16), ("rgb24", 24)),
    (("argb", 32), ("rgba", 32)),
    (("gbrp", 24), ("rgb24", 24)),
    (("gbrp10le", 48), ("rgb48", 48)),
    (("rgba64be", 64), ("rgb48", 48)),
    (("Mono14p", 14), ("Mono12p", 12)),
    (("Y14P", 14), ("Y12P", 12)),
    (("Mono10Packed", 12), ("Mono12Packed", 12)),
]
SCALE_CHECK = ("gray12", 16), ("gray16", 16)


def on_the_card(gpu: Gpu) -> Iterator[Row]:
    """The engine alone, with the bytes that the luma needs."""
    upload = gpu.rate("upload 0.3")
    for (name, _), _ in [*PAIRS, SCALE_CHECK]:
        rate = gpu.rate(f"streams {name} 1920 1080 4 0.2")
        yield at_least(f"1080p {name}", rate, "GB/s", UPLOAD, upload, 0.85)


def on_one_core(build: Path) -> Iterator[Row]:
    def frame_rates(pair: tuple[tuple[str, int], ...], channels: str = "luma") -> list[float]:
        settings = json.dumps({"channels": channels})
        rounds = [[bench.engine_round(f"{name} 1920x1080 {settings}") / (1920 * 1080 * bits / 8)
                   for name, bits in pair] for _ in range(ROUNDS)]
        return [max(rates) for rates in zip(*rounds)]

    bench = Bench(build)
    with bench.engine:
        bench.fill_with_noise(np.uint16, 1023)
        for pair in PAIRS:
            (name, _), (nearest, _) = pair
            for channels in ("luma", "each") if nearest.startswith(("rgb", "nv", "yuv")) else ("luma",):
                ours, theirs = frame_rates(pair, channels)
                yield at_least(f"1080p {name}, {channels}", ours, "frames/s", nearest, theirs, 0.5)
        checked, unchecked = frame_rates(SCALE_CHECK)
        yield shown("1080p gray12, whose scale is checked", checked, "frames/s", "gray16", unchecked)
