"""Different JPEGs to the three default statistics, beside nvJPEG and libjpeg-turbo."""

from pathlib import Path
from statistics import mean
from typing import Iterator

import numpy as np

import photographs
from connection import Connection
from daemon_rows import BRIEFLY, PROCESSORS
from decoding import host_rows, listed
from peers import THRESHOLD, libjpeg, nvjpeg
from rig import Daemon, daemon
from rows import Row
from targets import at_least, at_most, shown

FULL_HD, SMALL = (1920, 1080), (720, 540)
CHECKED = 8


def describe(size: tuple[int, int]) -> str:
    kilobytes = mean(path.stat().st_size for path in photographs.jpegs(*size)) / 1e3
    return f"{size[0]}×{size[1]} JPEG of {kilobytes:.0f} kB"


def check_figures(server: Daemon, jpegs: list[Path]) -> None:
    with Connection(server.socket) as connection:
        for jpeg in jpegs[:CHECKED]:
            reply, luma = connection.measure_bytes(jpeg.read_bytes(), format="jpeg"), photographs.luma(jpeg)
            np.testing.assert_equal(reply["count"], np.count_nonzero(luma > THRESHOLD))
            np.testing.assert_allclose(reply["row_means"], luma.mean(1), rtol=0, atol=1e-4)


def beside_nvjpeg(what: str, rate: float, peers: dict[str, float], ratio: float) -> Row:
    if not peers:
        return shown(what, rate, "frames/s")
    return at_least(what, rate, "frames/s", "nvJPEG's fastest", max(peers.values()), ratio)


def throughput(build: Path, size: tuple[int, int], ratio: float) -> Iterator[Row]:
    jpegs, what, peers = photographs.jpegs(*size), describe(size), {}
    for name, peers[name] in nvjpeg.rates(build, jpegs):
        yield shown(f"{what}, decoded alone by {name}", peers[name], "frames/s")
    with daemon(build, "cuda") as server:
        check_figures(server, jpegs)
        run = server.load(f"{BRIEFLY} --connections 4 {listed(jpegs)}")
        yield beside_nvjpeg(f"{what}, from shared memory", run["frames_per_second"], peers, ratio)
        yield from host_rows(what, server, run)
        if size == FULL_HD:
            run = server.load(f"{BRIEFLY} --connections 64 --transport mjpeg --depth 8 {listed(jpegs)}")
            yield beside_nvjpeg(f"{what}, as MJPEG through 64 sockets", run["frames_per_second"], peers, 3)


def round_trip(build: Path, backend: str) -> float:
    with daemon(build, backend) as server:
        flags = f"--rate 50 --depth 1 --warmup 0.3 --duration 1.5 {listed(photographs.jpegs(*FULL_HD))}"
        return float(server.load(flags)["latency_us"]["p50"])


def on_the_card(build: Path) -> Iterator[Row]:
    yield from throughput(build, FULL_HD, 4)
    yield from throughput(build, SMALL, 3)
    yield at_most(f"{describe(FULL_HD)}, round trip, p50", round_trip(build, "cuda"), "µs",
                  "the CPU back end", round_trip(build, "cpu"), 1 / 3)


def on_the_host(build: Path) -> Iterator[Row]:
    jpegs = photographs.jpegs(*FULL_HD)
    alone = libjpeg.frames_per_second(build, jpegs, PROCESSORS)
    with daemon(build, "cpu") as server:
        check_figures(server, jpegs)
        run = server.load(f"--transport mjpeg --depth {4 * PROCESSORS} {BRIEFLY} {listed(jpegs)}")
    yield at_least(f"{describe(FULL_HD)} as MJPEG, 1 connection, {PROCESSORS} threads",
                   run["frames_per_second"], "frames/s", "libjpeg-turbo alone", alone, 0.85)
