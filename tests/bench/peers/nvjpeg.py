"""nvJPEG alone, decoding to luma that stays on the card."""

import os
import subprocess
import sys
from pathlib import Path
from statistics import mean
from typing import Iterator

import photographs

SECONDS, PATIENCE_SECONDS = 0.7, 15
# Back end, threads and batch. Its CUDA decoder of Huffman codes takes only large batches.
WAYS = [("hardware", 1, 128), ("hardware", 4, 64), ("cuda", 4, 128),
        ("hybrid", len(os.sched_getaffinity(0)), 8)]


def rates(build: Path, jpegs: list[Path]) -> Iterator[tuple[str, float]]:
    """Frames/s for each way that works here. Each has its own process, which may crash."""
    program = build / "tests/bench/peers/bench_nvjpeg"
    if not program.exists():
        print("nvJPEG is left out: the build lacks it (see its nvjpeg option)", file=sys.stderr)
        return
    for back_end, threads, batch in WAYS:
        name = f"nvJPEG's {back_end} back end, {threads} × {batch} at once"
        command = [program, *map(str, (back_end, threads, batch, SECONDS)), *jpegs]
        try:
            output = subprocess.check_output(command, timeout=PATIENCE_SECONDS)
        except subprocess.SubprocessError as failure:
            print(f"{name} is left out: {type(failure).__name__}", file=sys.stderr)
            continue
        rate, its_mean = map(float, output.split())
        if abs(its_mean - mean(map(photographs.mean_luma, jpegs[:batch]))) > 0.1:
            raise RuntimeError(f"{name} gave other pixels than libjpeg")
        yield name, rate
