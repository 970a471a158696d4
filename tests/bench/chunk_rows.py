"""Detectors' bitshuffle-LZ4 chunks to the three default statistics with `valid`: on the card beside the
upload of their pixels, and on one core beside the bitshuffle library and NumPy."""

import sys
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Iterator

import numpy as np

import detector_frames
from connection import Connection
from daemon_rows import BRIEFLY
from decoding import host_rows, listed
from gpu_rows import UPLOAD
from rig import Daemon, Figures, Gpu, Unavailable, daemon, settings_flag
from rows import Row
from targets import at_least, shown

THRESHOLD = 20
SETTINGS = {"valid": [0, None], "threshold": THRESHOLD}
PEER_SECONDS = 1.5


@dataclass
class Detector:
    name: str
    width: int
    height: int
    frames: list[str]

    @property
    def files(self) -> list[Path]:
        files = [detector_frames.FOLDER / detector_frames.FILES[frame] for frame in self.frames]
        if missing := [file for file in files if not file.exists()]:
            raise Unavailable(f"{missing[0]} is missing")
        return files

    @property
    def pixel_bytes(self) -> int:
        return 4 * self.width * self.height

    def replies(self, server: Daemon) -> list[Figures]:
        with Connection(server.socket) as connection:
            connection.command("set", **SETTINGS)
            return [connection.measure_bytes(file.read_bytes(), format="gray32s", width=self.width,
                                             height=self.height, compression="bslz4") for file in self.files]

    def load(self, server: Daemon, flags: str) -> Figures:
        """After a check of the figures against NumPy."""
        for frame, reply in zip(map(detector_frames.load, self.frames), self.replies(server)):
            np.testing.assert_equal(
                (reply["count"], reply["invalid"], np.nansum(np.array(reply["block_sums"], float))),
                (np.count_nonzero(frame > THRESHOLD), np.count_nonzero(frame < 0), frame[frame > 0].sum()))
        return server.load(f"{BRIEFLY} {flags} --size {self.width}x{self.height} --format gray32s "
                           f"{settings_flag(**SETTINGS)} {listed(self.files)}")


DETECTORS = [Detector("Pilatus", 2463, 2527, ["pilatus_hit", "pilatus_blank"]),
             Detector("Eiger", 4148, 4362, ["eiger"])]


def on_the_card(build: Path, gpu: Gpu, detector: Detector) -> Iterator[Row]:
    with daemon(build, "cuda") as server:
        run, what = detector.load(server, "--connections 4 --depth 16"), f"CUDA, {detector.name}"
        yield at_least(f"{what} ({run['frames_per_second']:,.0f} frames/s), in pixels",
                       run["frames_per_second"] * detector.pixel_bytes / 1e9, "GB/s", UPLOAD,
                       gpu.rate("upload 0.3"), 5)
        yield from host_rows(what, server, run)


def peer_rate(detector: Detector, replies: list[Figures]) -> tuple[str, float]:
    """Its name, and its frames for each CPU second, once its figures are the daemon's."""
    from peers import chunks as peer

    chunks = [bytearray(file.read_bytes()) for file in detector.files]
    shape = detector.height, detector.width
    for chunk, reply in zip(chunks, replies):
        for name, figure in peer.default_statistics(chunk, shape, THRESHOLD).items():
            ours = np.nan_to_num(np.array(reply[name], float))
            np.testing.assert_allclose(ours, np.nan_to_num(figure), rtol=0, atol=1e-4, err_msg=name)
    done, start = 0, time.process_time()
    while (spent := time.process_time() - start) < PEER_SECONDS:
        peer.default_statistics(chunks[done % len(chunks)], shape, THRESHOLD)
        done += 1
    return f"bitshuffle ({peer.VECTORS}) and NumPy", done / spent


def on_one_core(build: Path, detector: Detector) -> Row:
    with daemon(build, "cpu", "--threads", "1") as server:
        run, replies = detector.load(server, "--depth 2"), detector.replies(server)
    rate = run["frames_per_second"] / run["daemon"]["cores"]
    figures = f"CPU, {detector.name}, for each CPU second", rate, "frames"
    if not find_spec("bitshuffle"):
        print("The peer is left out: Python has no bitshuffle", file=sys.stderr)
        return shown(*figures)
    return at_least(*figures, *peer_rate(detector, replies), 1.5)


def measure(build: Path, gpu: Gpu | None) -> Iterator[Row]:
    for detector in DETECTORS:
        if gpu:
            yield from on_the_card(build, gpu, detector)
        yield on_one_core(build, detector)
