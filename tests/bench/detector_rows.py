"""The detector jobs, from shared memory to JSON: on one core beside a peer, and on the GPU beside the link.
Before a job is timed, the daemon's figures are compared with the peer's."""

import sys
import tempfile
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np

from connection import Connection, header_of
from daemon_rows import BRIEFLY, FRAME_BYTES, WORKING_SET
from detector_jobs import SIDE, Job, camera_frames, jobs
from gpu_rows import UPLOAD
from peers import detectors as peers
from rig import Daemon, Gpu, daemon, settings_flag
from rows import Row
from targets import at_least, shown

Array = Any
SECONDS = 1.5
CLOCK_TICK = 0.01  # of the CPU time in /proc, which a short recording on a GPU may not reach
DEFAULT_JOB = "720×540 gray8, the three"


@dataclass
class Rate:
    per_second: float
    per_cpu_second: float  # of the daemon


class Yardstick(ABC):
    """What one back end's rates are held against."""

    connections: int
    recorded_frames: int  # starting and finishing a recording count too

    @abstractmethod
    def row(self, what: str, ours: Rate, frame_bytes: int, peer_name: str, peer_rate: Callable[[], float],
            times_peer: float, share_of_upload: float) -> Row: ...

    @abstractmethod
    def default_row(self, ours: Rate) -> Row:
        """Its target is an earlier build's figure, which takes `--against`."""


class Peer(Yardstick):
    connections, recorded_frames = 1, 1024

    def row(self, what: str, ours: Rate, frame_bytes: int, peer_name: str, peer_rate: Callable[[], float],
            times_peer: float, share_of_upload: float) -> Row:
        return at_least(f"CPU, {what}, for each CPU second", ours.per_cpu_second, "frames", peer_name,
                        peer_rate(), times_peer)

    def default_row(self, ours: Rate) -> Row:
        return shown(f"CPU, {DEFAULT_JOB}, for each CPU second", ours.per_cpu_second, "frames")


@dataclass
class Upload(Yardstick):
    gpu: Gpu
    connections, recorded_frames = 4, 16384

    def row(self, what: str, ours: Rate, frame_bytes: int, peer_name: str, peer_rate: Callable[[], float],
            times_peer: float, share_of_upload: float) -> Row:
        return at_least(f"CUDA, {what}", ours.per_second * frame_bytes / 1e9, "GB/s", UPLOAD,
                        self.gpu.rate("upload 0.3"), share_of_upload)

    def default_row(self, ours: Rate) -> Row:
        return shown(f"CUDA, {DEFAULT_JOB}", ours.per_second * FRAME_BYTES / 1e9, "GB/s", UPLOAD,
                     self.gpu.rate("upload 0.3"))


def load_rate(server: Daemon, connections: int, flags: str = "") -> Rate:
    run = server.load(f"{BRIEFLY} --connections {connections} --working-set {WORKING_SET} {flags}")
    return Rate(run["frames_per_second"], run["frames_per_second"] / run["daemon"]["cores"])


def peer_rate(job: Job) -> float:
    """For each CPU second, on as many distinct frames as the daemon gets."""
    frames = np.repeat(job.frame[None], -(-WORKING_SET // job.frame.nbytes), axis=0)
    done, start = 0, time.process_time()
    while (spent := time.process_time() - start) < SECONDS:
        job.peer(frames[done % len(frames)])
        done += 1
    return done / spent


def check_figures(connection: Connection, job: Job) -> None:
    connection.command("set", **job.settings)
    reply = connection.measure(job.frame)
    for path, expected in job.peer(job.frame).items():
        ours = np.array(reduce(dict.__getitem__, path.split("."), reply), float)  # null becomes NaN
        np.testing.assert_allclose(ours, expected, rtol=job.tolerance, err_msg=f"{job.what}: {path}")


def job_row(server: Daemon, yardstick: Yardstick, job: Job) -> Row:
    with Connection(server.socket) as connection, tempfile.NamedTemporaryFile() as file:
        for name, values in job.references.items():
            connection.share(name, values)
        check_figures(connection, job)
        Path(file.name).write_bytes(job.frame.tobytes())
        flags = "--size {width}x{height} --format {format}".format(**header_of(job.frame))
        flags += f" --file {file.name} {settings_flag(**job.settings)}"
        ours = load_rate(server, yardstick.connections, flags)
    return yardstick.row(job.what, ours, job.frame.nbytes, job.peer_name, lambda: peer_rate(job),
                         job.times_peer, job.share_of_upload)


def record(server: Daemon, connection: Connection, frames: Array, laps: int, keep: str) -> Rate:
    """From the command until the reference is complete. Each lap sends all the frames of buffer 0."""
    count, start, cpu_start = laps * len(frames), time.monotonic(), server.cpu_seconds()
    connection.command("record", name="recorded", frames=count, keep=keep, measure=False)
    ahead = min(laps, 4)
    for lap in range(laps + ahead):
        if lap >= ahead:
            for _ in frames:
                connection.reply()
        if lap < laps:
            connection.send(**header_of(frames[0]), buffer=0, frames=len(frames))
    return Rate(count / (time.monotonic() - start), count / max(server.cpu_seconds() - cpu_start, CLOCK_TICK))


def peer_recording_rate(frames: Array, laps: int, keep: str) -> float:
    start = time.process_time()
    peers.record(frames, laps, keep)
    return laps * len(frames) / (time.process_time() - start)


def recording_rows(server: Daemon, yardstick: Yardstick) -> Iterator[Row]:
    frames = camera_frames(WORKING_SET // (2 * SIDE * SIDE))
    laps = yardstick.recorded_frames // len(frames)
    with Connection(server.socket) as connection:
        connection.attach(0, frames)
        for keep in ("mean", "variance"):
            record(server, connection, frames, 1, keep)  # to warm up
            ours = record(server, connection, frames, laps, keep)
            np.testing.assert_allclose(connection.fetch("recorded"), peers.record(frames, 1, keep), rtol=1e-6)
            what = f"recording the {keep} of {laps * len(frames):,} frames, 2048×2048 gray16, one connection"
            yield yardstick.row(what, ours, frames[0].nbytes, "NumPy in place",
                                lambda: peer_recording_rate(frames, laps, keep), 2, 0.7)


def rows(server: Daemon, yardstick: Yardstick) -> Iterator[Row]:
    for job in jobs():
        yield job_row(server, yardstick, job)
    yield from recording_rows(server, yardstick)


def has_references(server: Daemon) -> bool:
    with Connection(server.socket) as connection:
        return "references" in connection.command("status")


def measure(build: Path, gpu: Gpu | None) -> Iterator[Row]:
    """The default job comes first, because it is all that `--against` can compare with an old build."""
    back_ends: list[tuple[list[str], Yardstick]] = [(["cpu", "--threads", "1"], Peer())]
    if gpu:
        back_ends.append((["cuda"], Upload(gpu)))
    for flags, yardstick in back_ends:
        with daemon(build, *flags) as server:
            yield yardstick.default_row(load_rate(server, yardstick.connections))
    for flags, yardstick in back_ends:
        with daemon(build, *flags) as server:
            if not has_references(server):
                print(f"The other jobs are left out: {build} has no references", file=sys.stderr)
                return
            yield from rows(server, yardstick)
