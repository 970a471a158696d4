"""The element beside `framestat bench`, on one daemon and at the same depth."""

import statistics
import subprocess
from typing import Iterator

import rig
from rows import Row
from targets import at_least, shown

FRAME_BYTES, FRAMES = 1920 * 1080, 128
DEPTHS = (8, 64)
ROUNDS, SECONDS = 3, 2
TARGET = 0.9


def measure(daemon: rig.Daemon) -> Iterator[Row]:
    program = daemon.build / "tests/gstreamer/bench_element"
    if not program.exists():
        raise rig.Unavailable("this build has no GStreamer element")

    def element(depth: int, messages: bool) -> float:
        arguments = (program, daemon.socket, "GRAY8", depth, FRAMES, SECONDS, str(messages).lower())
        return float(subprocess.check_output([str(word) for word in arguments]))

    def command(depth: int) -> float:
        flags = f"--size 1920x1080 --depth {depth} --working-set {FRAMES * FRAME_BYTES} --duration {SECONDS}"
        return float(daemon.load(flags)["frames_per_second"])

    for depth in DEPTHS:
        rounds = [(command(depth), element(depth, True), element(depth, False)) for _ in range(ROUNDS)]
        ceiling, posting, quiet = map(statistics.median, zip(*rounds))
        what, against = f"GStreamer element, 1080p, depth {depth}", "`framestat bench`"
        yield at_least(what, posting, "frames/s", against, ceiling, TARGET)
        yield shown(f"{what}, `post-messages=false`", quiet, "frames/s", against, ceiling)
