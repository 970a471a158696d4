"""libjpeg-turbo alone."""

import subprocess
from pathlib import Path


def frames_per_second(build: Path, jpegs: list[Path], threads: int, seconds: float = 2.0) -> float:
    """Decodes the files' luma in turn, on that many threads."""
    program = build / "tests/bench/peers/bench_libjpeg"
    return float(subprocess.check_output([str(program), str(threads), str(seconds), *jpegs]))
