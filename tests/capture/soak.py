"""The program behind scripts/soak-capture."""

import argparse
import contextlib
import os
import random
import re
import signal
import statistics
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

from capturing import Capture, GigE, Http, Network, Rtsp, Watcher, together
from harness import Daemon

SIZE = 320, 240
RETURN_SECONDS = 10
MOST_MB_A_CAMERA = 15
PERIODS = 5
# How far a later period's median may pass the second's: a share of that, or an amount, whichever is more.
ALLOWED = {"memory, MB": (0.05, 8), "descriptors": (0.1, 8), "threads": (0.1, 8)}


def read_gauges(pid):
    """Memory is all that is resident, libraries too, and shared memory even where it is untouched."""
    status = Path(f"/proc/{pid}/status").read_text()
    number = {key: int(value) for key, value in re.findall(r"(\w+):\s+(\d+)", status)}
    descriptors, shared = list(Path(f"/proc/{pid}/fd").iterdir()), 0
    for descriptor in descriptors:
        with contextlib.suppress(OSError):
            shared += descriptor.stat().st_blocks * 512 * os.readlink(descriptor).startswith("/memfd:")
    return {"memory, MB": ((number["RssAnon"] + number["RssFile"]) * 1024 + shared) / 1e6,
            "  heap and stacks": number["RssAnon"] * 1024 / 1e6, "  shared": shared / 1e6,
            "descriptors": len(descriptors), "threads": number["Threads"]}


class Site:
    """Two fifths of the cameras are RTSP and two fifths HTTP, five to a server. The rest are GigE."""

    def __init__(self, stack, count):
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        network, self.socket = stack.enter_context(Network(folder)), folder / "socket"
        self.servers = {}
        for group, first in enumerate(range(0, count, 5)):
            names = [f"camera-{index}" for index in range(first, min(first + 5, count))]
            if group % 5 == 4:
                self.servers |= {GigE(network, 1 + first + index, size=SIZE): [name]
                                 for index, name in enumerate(names)}
            else:
                self.servers[[Rtsp, Http][group % 5 % 2](network, 8000 + group, size=SIZE)] = names
        together(*(server.start for server in self.servers))
        self.running = stack.enter_context(contextlib.ExitStack())
        self.start_daemon()
        entries = [server.entry(name) for server, names in self.servers.items() for name in names]
        self.capture = stack.enter_context(Capture(network, self.socket, *entries))
        self.faults, self.slowest = 0, 0

    def start_daemon(self):
        self.daemon = self.running.enter_context(Daemon("cpu", path=self.socket))
        self.watcher = self.running.enter_context(Watcher(self.daemon))

    def await_frames(self, server, since):
        """The seconds until the last of the server's cameras had a right frame."""
        return max(self.watcher.next_frames(name, where=server.is_right, since=since)[0]["time"] - since
                   for name in self.servers[server])

    def await_all(self):
        return max(together(*(partial(self.await_frames, server, time.time()) for server in self.servers)))

    def upset_camera(self, server, kill, seconds):
        if kill:
            server.kill()
        else:
            server.process.send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        if kill:
            server.start()
        else:
            server.process.send_signal(signal.SIGCONT)
        return self.await_frames(server, time.time())

    def upset_daemon(self):
        self.daemon.kill()
        self.running.close()
        time.sleep(2)
        self.start_daemon()
        return self.await_all()

    def play_round(self, rng, with_daemon):
        """A server of each kind fails at once."""
        victims = {type(server): server for server in rng.sample(list(self.servers), len(self.servers))}
        waits = together(*(partial(self.upset_camera, server, rng.random() < 0.5, rng.uniform(1, 8))
                           for server in victims.values()))
        waits += [self.upset_daemon()] if with_daemon else []
        self.faults, self.slowest = self.faults + len(waits), max(self.slowest, *waits)
        self.watcher.lines.clear()


def report_gauge(name, values, judged):
    """False if it grew."""
    length = len(values) // PERIODS
    medians = [statistics.median(values[length * period:][:length]) for period in range(PERIODS)]
    line, flat = " ".join(f"{median:5.0f}" for median in medians) + f", peak {max(values):.0f}", True
    if judged and name in ALLOWED:
        rise, allowed = max(medians[2:]) - medians[1], max(ALLOWED[name][0] * medians[1], ALLOWED[name][1])
        flat = rise <= allowed
        line += f": {'flat' if flat else 'GROWING'} after the first ({rise:+.0f}, {allowed:.0f} allowed)"
    print(f"{name:<20}{line}")
    return flat


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak-capture")
    for flag, default in ("--seconds", 300), ("--cameras", 50), ("--seed", 0):
        parser.add_argument(flag, type=int, default=default)
    options, samples, done = parser.parse_args(), [], threading.Event()

    def sample():
        while not done.wait(0.2):
            samples.append(read_gauges(site.capture.process.pid))

    with contextlib.ExitStack() as stack:
        site, rng = Site(stack, options.cameras), random.Random(options.seed)
        site.await_all()
        sampler = threading.Thread(target=sample)
        sampler.start()
        stack.callback(sampler.join)
        stack.callback(done.set)
        end, rounds = time.monotonic() + options.seconds, 0
        while not rounds or time.monotonic() < end:
            site.play_round(rng, with_daemon=rounds % 4 == 0)
            rounds += 1
        site.await_all()

    print(f"{'':<20}medians of each fifth of the run")
    judged = options.seconds >= 120  # in a shorter run, one fault fills a whole period
    flat = [report_gauge(name, [gauges[name] for gauges in samples], judged) for name in samples[0]]
    each = max(gauges["memory, MB"] for gauges in samples) / options.cameras
    print(f"{options.cameras} cameras, {each:.1f} MB each at the peak ({MOST_MB_A_CAMERA} allowed)")
    print(f"{site.faults} faults, frames again after at most {site.slowest:.1f} s ({RETURN_SECONDS} allowed)")
    return all(flat) and each <= MOST_MB_A_CAMERA and site.slowest <= RETURN_SECONDS


if __name__ == "__main__":
    sys.exit(not main())
