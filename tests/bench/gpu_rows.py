"""The CUDA engine without the daemon."""

import json
import sys
from typing import Any, Iterator

from rig import Gpu
from rows import Row
from targets import at_least, at_most, shown

READ, COPY, UPLOAD = "device read", "device copy", "bare upload"


def kernel(gpu: Gpu, frames: str, filling: str = "noise", **settings: Any) -> float:
    """GB/s of input."""
    return gpu.rate(f"{filling} {frames} {json.dumps(settings)}")


def block_sums(gpu: Gpu, layout: str, pixel_format: str, read: float) -> Iterator[Row]:
    frames = f"{pixel_format} 1083 1083"
    rates = {block: kernel(gpu, frames, stats=["block_sums"], channels="each", block=block)
             for block in range(6, 201)}
    slowest, fastest = min(rates, key=rates.__getitem__), max(rates, key=rates.__getitem__)
    what = f"block sums, 1083×1083×3 floats, {layout}"
    yield at_least(f"{what}, slowest N of 6 to 200 ({slowest})", rates[slowest], "GB/s", READ, read, 0.75)
    yield at_most(f"{what}, fastest N ({fastest})", rates[fastest], "GB/s", "slowest", rates[slowest], 1.3)


def scans(gpu: Gpu) -> Iterator[Row]:
    read = gpu.rate("read")
    yield at_least("the three, 720×540 gray8", kernel(gpu, "gray8 720 540"), "GB/s", READ, read, 0.8)
    awkward = kernel(gpu, "gray8 721 541", block=25)
    yield shown("the three, 721×541 gray8, blocks of 25", awkward, "GB/s", READ, read)
    yield shown("the three, 3840×2160 gray16", kernel(gpu, "gray16 3840 2160"), "GB/s", READ, read)
    yield from block_sums(gpu, "planar", "rgb32f_planar", read)
    yield from block_sums(gpu, "interleaved", "rgb32f", read)
    for filling in ("noise", "flat"):
        rate = kernel(gpu, "gray8 720 540", filling, stats=["histogram"])
        yield at_least(f"histogram, 720×540 gray8, {filling}", rate, "GB/s", READ, read, 0.5)


def filters(gpu: Gpu) -> Iterator[Row]:
    def rate(frames: str, *names: str) -> float:
        return kernel(gpu, frames, stats=[], filters=[{"name": name} for name in names])

    copy = gpu.rate("copy")
    # The two filters are one pass, which reads every fourth row and writes a sixteenth of the frame.
    traffic = rate("gray32f 1280 960", "subsample", "subsample") * (1 / 4 + 1 / 16)
    yield at_least("subsample twice, 1280×960 floats", traffic, "GB/s", COPY, copy, 0.85)
    traffic = 2 * rate("gray32f 512 1024", "subtract_row_mean")
    yield at_least("subtract_row_mean, 512×1024 floats", traffic, "GB/s", COPY, copy, 0.85)
    yield at_least("median3, 720×540 floats", 2 * rate("gray32f 720 540", "median3"), "GB/s", COPY, copy, 0.7)
    npp = gpu.ask("npp gray8 720 540")
    if npp:
        yield at_least("median3, 720×540 gray8", rate("gray8 720 540", "median3"), "GB/s", "NPP's median",
                       npp["gb_per_second"], 4)
    else:
        print("median3 of bytes is left out: the build has no NPP (see its npp option)", file=sys.stderr)


def kernels(gpu: Gpu) -> Iterator[Row]:
    yield from scans(gpu)
    yield from filters(gpu)


def streams(gpu: Gpu) -> Iterator[Row]:
    upload = gpu.rate("upload 0.5")
    for count in (1, 2, 4):
        run = gpu.ask(f"streams gray8 720 540 {count} 1")
        times = " + ".join(f"{run[part]:.0f}" for part in ("upload_us", "kernel_us", "download_us"))
        what = f"{count} stream{'s' * (count > 1)}: {times} µs a batch, {run['overlapped']:.0%} overlapped"
        figures = what, run["gb_per_second"], "GB/s", UPLOAD, upload
        yield at_least(*figures, 0.9) if count > 1 else shown(*figures)  # one stream can overlap nothing
