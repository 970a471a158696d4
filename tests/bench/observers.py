"""What watchers and `status` cost the frames that they don't concern, on the CPU back end."""

import threading
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Iterator

from frames import json_line
from neighbours import Connection
from rig import Daemon, daemon
from rows import Row
from targets import at_least, shown

TINY = "--size 8x8 --stats mean --warmup 0.2 --duration 0.6"
WATCHERS = 100
STREAMS = 1024
TURNS = 5


def tiny_rate(server: Daemon, watchers: int) -> float:
    with ExitStack() as stack:
        for number in range(watchers):
            stack.enter_context(Connection(server.socket)).command("watch", stream=f"*other{number}*")
        return float(server.load(f"{TINY} --depth 256")["frames_per_second"])


def round_trip(server: Daemon, polled: bool) -> float:
    def poll() -> None:
        while polled and not done.wait(0.005):
            asker.send(json_line({"op": "status"}))
            asker.skip_line()

    with Connection(server.socket) as asker:
        done, poller = threading.Event(), threading.Thread(target=poll)
        poller.start()
        try:
            return float(server.load(f"{TINY} --rate 1000")["latency_us"]["p99"])
        finally:
            done.set()
            poller.join()


def fill_status(server: Daemon) -> None:
    with Connection(server.socket) as sender:
        for number in range(STREAMS):
            sender.command("set", stream=f"camera-{number}", stats=["mean", "stddev", "centroid"])
            sender.send(b"P5 1 1 255 \xff")
            sender.skip_line()


def measure(build: Path) -> Iterator[Row]:
    """With one thread, so that all the connections share an event loop."""
    with daemon(build, "cpu", "--threads", "1") as server:
        alone, watched = zip(*((tiny_rate(server, 0), tiny_rate(server, WATCHERS)) for _ in range(TURNS)))
        yield at_least(f"8×8 frames beside {WATCHERS} watchers of other streams", median(watched), "frames/s",
                       "none", median(alone), 0.9)
        fill_status(server)
        quiet, polled = zip(*((round_trip(server, False), round_trip(server, True)) for _ in range(TURNS)))
        yield shown(f"round trip beside `status` of {STREAMS:,} streams every 5 ms, p99", median(polled),
                    "µs", "without", median(quiet))
