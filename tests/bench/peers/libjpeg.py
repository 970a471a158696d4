"""libjpeg-turbo alone."""

import subprocess
from pathlib import Path


def frames_per_second(build: Path, jpeg: Path, threads: int, seconds: float = 2.0) -> float:
    """Decodes the file's luma again and again on that many threads."""
    program = build / "tests/bench/peers/bench_libjpeg"
    return float(subprocess.check_output([str(program), str(jpeg), str(threads), str(seconds)]))
