"""`health` alone, on a 1080p scene with a sensor's noise, once the scene is learned."""

import tempfile
from pathlib import Path
from typing import Iterator

import numpy as np

import photographs
from gpu_rows import UPLOAD
from rig import Gpu, daemon, settings_flag
from rows import Row
from targets import at_least

WIDTH, HEIGHT, FRAMES = 1920, 1080, 16
FOR_EACH_CORE = 1500


def write_frames(path: Path) -> None:
    scene = np.asarray(photographs.collage(WIDTH, HEIGHT, 1).convert("L")).clip(0, 250)
    (scene + np.random.default_rng(1).integers(0, 6, (FRAMES, HEIGHT, WIDTH), np.uint8)).tofile(path)


def measure(build: Path, gpu: Gpu | None) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        write_frames(frames := Path(folder) / "frames.raw")
        flags = f"--size {WIDTH}x{HEIGHT} --warmup 2.5 --duration 1.5 {frames} "
        flags += settings_flag(stats=[], health=True)
        if gpu:
            with daemon(build, "cuda") as server:
                rate = server.load(f"--connections 4 {flags}")["gb_per_second"]
            yield at_least("CUDA, 1080p, `health` alone", rate, "GB/s", UPLOAD, gpu.rate("upload 0.3"), 0.9)
        with daemon(build, "cpu", "--threads", "1") as server:
            run = server.load(flags)
        yield at_least("CPU, 1080p, `health` alone, for each CPU second",
                       run["frames_per_second"] / run["daemon"]["cores"], "frames", "goal", FOR_EACH_CORE, 1)
