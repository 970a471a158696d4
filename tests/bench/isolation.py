"""Live cameras beside heavy, slow and stalled clients, and the heavy clients alone, at default limits."""

import math
import sys
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

import neighbours
from gpu_rows import UPLOAD
from harness import Daemon
from live_camera import RATE, LiveCamera, Outcome, jpeg_footage, raw_footage
from neighbours import HEAVY, KINDS, PROCESSORS, Neighbour, Tally
from rig import Gpu
from rows import Row
from targets import at_least, at_most, shown

BESIDE = {"nobody": [], **{kind.__name__: [kind] for kind in KINDS}, "all": KINDS}
ALONE = {f"{kind.__name__}_alone": kind for kind in (neighbours.batch, neighbours.long_frames)}
CASES = [*ALONE, *BESIDE]
WITH_JPEG_CAMERA = ("nobody", "huge_jpegs", "all")
SET_UP_SECONDS = 3  # a daemon that a neighbour has blocked may never let the set-up end
DEFAULT_LIMITS_MIB = 2048 + 1024 + 256  # memory_bytes, history_bytes and watcher_total_bytes


def own_mib(server: Daemon) -> float:
    """Without the clients' attached buffers."""
    return int(Path(f"/proc/{server.pid}/status").read_text().split("RssAnon:")[1].split()[0]) / 1024


def camera_rows(what: str, outcomes: list[Outcome], limit_ms: float | None) -> Iterator[Row]:
    delays = sorted(1000 * delay for outcome in outcomes for delay in outcome.delays)
    spread = f"of {len(delays)}; p50 {delays[len(delays) // 2]:.1f}, most {delays[-1]:.1f}"
    p99 = delays[math.ceil(0.99 * len(delays)) - 1]
    title = f"{what}, p99 ({spread})"
    yield at_most(title, p99, "ms", "limit", limit_ms) if limit_ms else shown(title, p99, "ms")
    lost = sum((outcome.lost for outcome in outcomes), Counter[str]())
    causes = ", ".join(f"{count} {cause}" for cause, count in lost.items())
    yield Row(f"{what}, lost" + (causes and f" ({causes})"), lost.total(), "frames", "", 0, "0", not lost)


def rate_row(what: str, client: Neighbour, rate: float) -> Row:
    mishaps = [f"{total} {name}" for name, count in (("refused", Tally.REFUSED), ("closed", Tally.CLOSED))
               if (total := client.total(count))]
    return shown(f"{what} ({', '.join(mishaps)})" if mishaps else what, rate, "frames/s")


@dataclass
class Isolation:
    """Each case has a daemon of its own, which is then killed, so that no backlog is left for the next."""

    build: Path
    gpu: Gpu | None
    seconds: float

    @contextmanager
    def loaded(self, kinds: list[Any], *flags: Any) -> Iterator[tuple[Daemon, list[Neighbour]]]:
        for kind in kinds:
            kind(1)  # makes its frames
        with ExitStack() as stack:
            program = self.build / "daemon/framestatd"
            server = stack.enter_context(Daemon("cuda" if self.gpu else "cpu", *flags, program=program))
            stack.callback(server.kill)
            clients = [stack.enter_context(Neighbour(server.path, kind)) for kind in kinds]
            deadline = time.monotonic() + SET_UP_SECONDS
            if late := [client.name for client in clients if not client.settles_by(deadline)]:
                print(f"Still being set up when the timing starts: {', '.join(late)}", file=sys.stderr)
            yield server, clients
            if server.process.poll() is not None:
                print(f"The daemon exited with {server.process.returncode}: {server.log[-500:]}",
                      file=sys.stderr)

    def beside(self, case: str) -> Iterator[Row]:
        roles = [(raw_footage(), "wait"), (raw_footage(), "drop")]
        if case in WITH_JPEG_CAMERA:
            roles.append((jpeg_footage(), "wait"))
        seconds = self.seconds * (2 if case == "all" else 1)  # for each heavy client to finish some frames
        with self.loaded(BESIDE[case]) as (server, clients):
            heavy = [client for client, kind in zip(clients, BESIDE[case]) if kind in HEAVY]
            start, before = time.monotonic(), [client.total(Tally.MEASURED) for client in heavy]
            cameras = [LiveCamera(server.path, *role, start + 0.1 + i / len(roles) / RATE, seconds)
                       for i, role in enumerate(roles)]
            resident = [own_mib(server)]
            while time.monotonic() < cameras[0].due[-1]:
                time.sleep(0.1)
                resident.append(own_mib(server))
            rates = [(client.total(Tally.MEASURED) - count) / (time.monotonic() - start)
                     for client, count in zip(heavy, before)]
            outcomes = [camera.outcome() for camera in cameras]
        limit_ms = 10 if self.gpu else 100
        yield from camera_rows(f"beside {case}: two cameras", outcomes[:2], limit_ms)
        if outcomes[2:]:
            # Decoding its frame on a core takes as long as the GPU's limit, with no neighbour at all.
            jpeg_limit_ms = None if self.gpu else limit_ms
            yield from camera_rows(f"beside {case}: a JPEG camera", outcomes[2:], jpeg_limit_ms)
        if case == "all":
            yield at_most("beside all: the daemon's own memory, at most", max(resident), "MiB", "its limits",
                          DEFAULT_LIMITS_MIB)
        for client, rate in zip(heavy, rates):
            yield rate_row(f"beside {case}: the rate of {client.name}", client, rate)

    def alone(self, case: str) -> Iterator[Row]:
        kind = ALONE[case]
        ceiling = self.gpu if kind is neighbours.batch else None
        upload = ceiling.rate("upload 0.3") if ceiling else 0
        with self.loaded([kind], "--threads", PROCESSORS) as (server, (client,)):
            time.sleep(0.5)
            start, before = time.monotonic(), client.total(Tally.MEASURED)
            busy = server.cpu_seconds_during(0.75 * self.seconds)
            seconds = time.monotonic() - start
            rate = (client.total(Tally.MEASURED) - before) / seconds
        yield rate_row(f"{client.name} alone", client, rate)
        if ceiling:
            upload = (upload + ceiling.rate("upload 0.3")) / 2
            pixels = rate * math.prod(neighbours.batch_size()) / 1e9
            yield at_least(f"{client.name} alone: its pixels", pixels, "GB/s", UPLOAD, upload, 0.9)
        elif not self.gpu:
            yield at_least(f"{client.name} alone: the daemon's CPU", busy / seconds, "cores", "`threads`",
                           PROCESSORS, 0.9)

    def measure(self, cases: list[str]) -> Iterator[Row]:
        for case in cases:
            yield from self.alone(case) if case in ALONE else self.beside(case)
