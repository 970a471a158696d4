"""The daemon, from a client's frames to replies that the client has read and checked."""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median
from typing import Iterator

from gpu_rows import UPLOAD
from peers import pytorch
from rig import Daemon, Figures, Gpu, Unavailable, daemon, finish_load
from rows import Row
from targets import at_least, at_most, shown

FRAME_BYTES = 720 * 540
WORKING_SET = 512 << 20
PROCESSORS = len(os.sched_getaffinity(0))
BRIEFLY = "--warmup 0.5 --duration 1.5"
ONE_TURN = "--warmup 0.2 --duration 0.6"  # of many, when builds are compared
FULL_HD = "--size 1920x1080 --connections 4"
EVERYTHING = "--filter median3 --stats count,sum,mean,stddev,min,max,sharpness,centroid,histogram,percentiles"


def link(server: Daemon, gpu: Gpu, in_turns: bool) -> Iterator[Row]:
    def measure(flags: str, upload_seconds: float) -> tuple[Figures, float]:
        upload = gpu.rate(f"upload {0.15 if in_turns else upload_seconds}")
        return server.load(f"{flags} {ONE_TURN}" if in_turns else flags), upload

    def against_upload(what: str, flags: str, ratio: float, needed: float = 1) -> Row:
        run, upload = measure(f"{BRIEFLY} {flags}", 0.3)
        return at_least(what, run["gb_per_second"] * needed, "GB/s", UPLOAD, upload, ratio)

    for count in (1, 4):
        run, upload = measure(f"--warmup 0.5 --duration 3 --connections {count} --depth 256", 0.5)
        what = f"720×540 gray8, {count} connection{'s' * (count > 1)}"
        yield at_least(what, run["frames_per_second"], "frames/s", UPLOAD, upload * 1e9 / FRAME_BYTES, 0.9)
        yield at_most(f"{what}: the daemon's CPU", run["daemon"]["cores"], "cores", "limit", 4)
    yield against_upload("720×540 gray8, 64 connections", "--connections 64", 0.85)
    yield against_upload("3840×2160 gray16", "--size 3840x2160 --format gray16 --connections 4", 0.85)
    for name in ("Mono12p", "Y10P", "yuyv", "rgb24"):
        yield against_upload(f"1080p {name}", f"{FULL_HD} --format {name}", 0.85)
    yield against_upload("1080p nv12, its luma", f"{FULL_HD} --format nv12", 0.85, needed=2 / 3)
    for name in ("gray8", "gray12"):
        flags = f"{FULL_HD} --format {name} {EVERYTHING}"
        yield against_upload(f"1080p {name}, median3 and ten statistics", flags, 0.85)


def latency(server: Daemon) -> Iterator[Row]:
    light = "--rate 1000 --warmup 0.5 --duration 3"
    alone = server.load(light)["latency_us"]
    yield at_most("round trip at 1,000 frames/s, p50", alone["p50"], "µs", "limit", 200)
    yield at_most("round trip at 1,000 frames/s, p99", alone["p99"], "µs", "limit", 500)
    heavy = server.start_load("--connections 4 --warmup 0.5 --duration 5.5")
    time.sleep(1)
    beside = server.load(light)["latency_us"]
    rate = finish_load(heavy)["frames_per_second"]
    yield at_most(f"the same beside {rate:,.0f} frames/s, p99", beside["p99"], "µs", "limit", 5000)


def socket(server: Daemon) -> Iterator[Row]:
    """Both figures depend on where the threads happen to run, so each is the median of three turns."""
    program = server.build / "tests/bench/socket/bench_socket"
    for count in (1, 8):
        bare, ours = [], []
        for _ in range(3):
            command = [program, count, FRAME_BYTES, WORKING_SET, 1]
            bare.append(float(subprocess.check_output([str(word) for word in command])))
            flags = f"--transport copy --connections {count} --working-set {WORKING_SET} {BRIEFLY}"
            ours.append(server.load(flags)["gb_per_second"])
        what = f"720×540 gray8 through the socket, {count} connection{'s' * (count > 1)}"
        figures = what, median(ours), "GB/s", "bare socket", median(bare)
        # Eight bare sockets fill the cores, while they keep no frame and send nothing back.
        yield at_least(*figures, 0.8) if count == 1 else shown(*figures)


def against_pytorch(server: Daemon) -> Iterator[Row]:
    try:
        peer = pytorch.frames_per_second()
    except Unavailable as reason:
        print(f"PyTorch is left out: {reason}", file=sys.stderr)
        return
    rate = server.load(f"{BRIEFLY} --connections 4")["frames_per_second"]
    yield shown("CUDA back end, 720×540 gray8", rate, "frames/s", "PyTorch, compiled", peer)


def flat_memory(server: Daemon, backend: str) -> Row:
    """Less the client's buffers, which count as the daemon's too while they are attached."""
    before = server.load("--connections 4 --frames 50000")["daemon"]["rss_anon_bytes"] / 1e6
    after = server.load("--connections 4 --frames 1000000")["daemon"]["rss_anon_bytes"] / 1e6
    return at_most(f"{backend} back end, after a million frames", after, "MB", "after 50,000", before, 1.1)


def gpu_memory(build: Path) -> Iterator[Row]:
    with daemon(build, "cuda") as server:
        yield flat_memory(server, "CUDA")


def opencv_rate(threads: int, to_json: bool) -> float:
    """Busy cores share caches and memory, and each does less, so the peer runs as many processes."""
    from peers import opencv

    with ProcessPoolExecutor(threads, get_context("spawn")) as pool:
        runs = [pool.submit(opencv.frames_per_cpu_second, 2, WORKING_SET // threads, to_json)
                for _ in range(threads)]
        return mean(run.result() for run in runs)


def cpu_rate(server: Daemon, threads: int, in_turns: bool) -> Iterator[Row]:
    peers = [opencv_rate(threads, to_json) for to_json in (True, False) if find_spec("cv2") and not in_turns]
    timing = ONE_TURN if in_turns else "--warmup 0.5 --duration 2"
    run = server.load(f"--connections {min(threads, 4)} {timing}")
    what, rate = f"720×540 gray8, `--threads {threads}`", run["frames_per_second"]
    if peers:
        what += f" ({rate:,.0f} frames/s), for each CPU second"
        figures = what, rate / run["daemon"]["cores"], "frames"
        yield at_least(*figures, f"OpenCV × {threads}", peers[0], 10)
        yield shown(*figures, f"OpenCV × {threads} without its JSON", peers[1])
    else:
        yield shown(what, rate, "frames/s")
        yield shown(f"{what}, for each CPU second", rate / run["daemon"]["cores"], "frames")


def cpu_back_end(build: Path, in_turns: bool, with_memory: bool) -> Iterator[Row]:
    with daemon(build, "cpu", "--threads", "1") as server:
        yield from cpu_rate(server, 1, in_turns)
    with daemon(build, "cpu") as server:
        yield from cpu_rate(server, PROCESSORS, in_turns)
        if with_memory:
            yield flat_memory(server, "CPU")
            time.sleep(7)
            yield at_most("CPU back end, idle after that", server.resident_mb(), "MB", "limit", 20)
