"""Loads whose lines take more work than the default's: beside the upload on a GPU, and beside the default
on the CPU."""

from pathlib import Path
from typing import Iterator

from daemon_rows import BRIEFLY, FRAME_BYTES
from gpu_rows import UPLOAD
from rig import Gpu, daemon, settings_flag
from rows import Row
from targets import at_least, shown

Load = tuple[str, str, float]  # what, its flags, and its target's share of the upload or 0


def rows(build: Path, gpu: Gpu | None, connections: int, loads: list[Load]) -> Iterator[Row]:
    with daemon(build, "cuda" if gpu else "cpu") as server:
        def rate(flags: str) -> float:
            return float(server.load(f"{BRIEFLY} --connections {connections} {flags}")["frames_per_second"])

        what = f"{'CUDA' if gpu else 'CPU'}, 720×540, {connections} connection{'s' * (connections > 1)}"
        plain = 0 if gpu else rate("")
        for name, flags, share in loads:
            against = (UPLOAD, gpu.rate("upload 0.3") * 1e9 / FRAME_BYTES) if gpu else ("the three", plain)
            figures = f"{what}, {name}", rate(flags), "frames/s", *against
            yield at_least(*figures, share) if gpu and share else shown(*figures)


def long_results(build: Path, gpu: Gpu | None) -> Iterator[Row]:
    yield from rows(build, gpu, 1, [
        ("`motion` with `block_sums`", "--depth 256 --stats motion,block_sums", 0.85),
        ("blocks of 4 with `arrays`", f"--depth 256 --arrays=128K {settings_flag(block=4)}", 0.85),
        ("blocks of 4 as text", f"--depth 256 {settings_flag(block=4)}", 0)])


def sixteen_checks(figures: list[str]) -> list[dict[str, object]]:
    """Every fourth is an alarm too."""
    return [{"name": f"check{i}", "figure": figure, "min": 0, "max": 1e6} | ({} if i % 4 else {"for": 1})
            for i, figure in enumerate(figures)]


def checks(build: Path, gpu: Gpu | None) -> Iterator[Row]:
    of_the_three = sixteen_checks(["count", *(f"row_means.{36 * i}" for i in range(15))])
    stats = ["count", "mean", "min", "max"]
    regions = [{"name": f"part{i}", "x": 40 + 170 * i, "y": 200, "width": 128, "height": 128, "stats": stats}
               for i in range(4)]
    of_regions = sixteen_checks([f"regions.{region['name']}.{name}" for region in regions for name in stats])
    yield from rows(build, gpu, 4, [
        ("16 checks", settings_flag(checks=of_the_three), 0.9),
        ("4 regions besides the three", settings_flag(regions=regions), 0),
        ("16 checks on those regions", settings_flag(regions=regions, checks=of_regions), 0)])
