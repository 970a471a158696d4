"""Loads a daemon with well-behaved and faulty clients, checks every reply, and watches for leaks."""

import argparse
import contextlib
import functools
import itertools
import multiprocessing
import os
import random
import statistics
import sys
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, ThreadPoolExecutor, wait

from cameras import Camera, Scene
from crowd import run_crowd
from harness import Daemon, wait_until
from troublemakers import TROUBLEMAKERS

MIB = 1 << 20
SESSION_SECONDS = (0.5, 5)
SCENES = 4  # each client's; they recur, so that a later part of the run is no heavier than an earlier one
ALLOWED_GROWTH = 0.1
WARM_UP_SECONDS = 30


@functools.cache
def scenes_of(client):
    return [Scene(seed, largest=720 if seed % 17 == 0 else 200, jpeg=seed % 7 == 0)
            for seed in range(client * SCENES, (client + 1) * SCENES)]


def prepare(clients):
    for client in clients:
        scenes_of(client)


def run_client(path, client, deadline):
    """Reconnects now and then, with another format and other settings. Returns the frames checked."""
    checked, rng = 0, random.Random(client)
    while (left := deadline - time.monotonic()) > 0:
        camera, stopping = Camera(path, rng.choice(scenes_of(client))), threading.Event()
        threading.Timer(min(rng.uniform(*SESSION_SECONDS), left), stopping.set).start()
        camera.run(stopping, pause=0)
        checked += camera.answered
    return checked


def run_clients(path, clients, deadline):
    with ThreadPoolExecutor(len(clients)) as pool:
        return sum(pool.map(lambda client: run_client(path, client, deadline), clients))


def make_trouble(path, deadline):
    for count, troublemaker in enumerate(itertools.cycle(TROUBLEMAKERS)):
        if time.monotonic() >= deadline:
            return count
        troublemaker(path, lambda: time.sleep(0.2))


def load(daemon, options):
    """Returns the frames checked, the faults made, and each second's resident bytes and descriptors."""
    count = min(options.clients, max(1, len(os.sched_getaffinity(0)) // 2))
    with contextlib.ExitStack() as stack:
        def process():
            return stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))

        shares = {process(): range(first, options.clients, count) for first in range(count)}
        for preparation in [worker.submit(prepare, clients) for worker, clients in shares.items()]:
            preparation.result()
        deadline, samples = time.monotonic() + options.seconds, []
        trouble = process().submit(make_trouble, daemon.path, deadline)
        runs = [worker.submit(run_clients, daemon.path, clients, deadline)
                for worker, clients in shares.items()]
        while time.monotonic() < deadline and not wait([trouble, *runs], 1, FIRST_EXCEPTION).done:
            samples.append((daemon.resident_bytes(), daemon.descriptors()))
        return sum(run.result() for run in runs), trouble.result(), samples


def report_growth(name, samples, unit=1):
    """Compares the last quarter of the run with the second; the first warms up. False if it grew."""
    size = len(samples) // 4
    quarters = [statistics.median(samples[i * size:(i + 1) * size]) / unit for i in range(4)]
    verdict = "flat" if quarters[3] <= quarters[1] * (1 + ALLOWED_GROWTH) else "GROWING"
    if size < WARM_UP_SECONDS:
        verdict = "too short a run to judge"
    print(f"{name:<20}median by quarter {' '.join(f'{median:.0f}' for median in quarters)}, "
          f"peak {max(samples) / unit:.0f}: {verdict}")
    return verdict != "GROWING"


def parse_options():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--backend", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--seconds", type=float, default=600, help="at least 10 (default 600)")
    parser.add_argument("--clients", type=int, default=64, help="well-behaved ones (default 64)")
    parser.add_argument("--crowd", type=int, metavar="N",
                        help="instead, N connections that each send 720x540 at 10 frames/s")
    parser.add_argument("--transport", choices=["copy", "shm"], default="copy", help="the crowd's")
    options = parser.parse_args()
    if options.seconds < 10 or options.clients < 1:
        parser.error("it takes at least 10 seconds and one client")
    return options


def run_soak(options):
    with Daemon(options.backend) as daemon:
        observer = daemon.connect()
        observer.command("status")
        descriptors = daemon.descriptors()
        checked, faults, samples = load(daemon, options)
        wait_until(lambda: daemon.descriptors() <= descriptors, "every client's descriptors to be closed")
        wait_until(lambda: observer.command("status")["memory_bytes"] == 0, "all memory to be given back")
        status = observer.command("status")

    print(f"{'run':<20}{options.clients} clients for {options.seconds:.0f} s on {status['backend']}")
    print(f"{'replies checked':<20}{checked}, none wrong, lost or out of order")
    print(f"{'client faults':<20}{faults}, of {min(faults, len(TROUBLEMAKERS))} kinds")
    print(f"{'daemon':<20}{status['frames']} frames, {status['errors']} errors of faulty clients")
    memory, open_files = zip(*samples)
    return all([report_growth("resident MiB", memory, MIB), report_growth("descriptors", open_files)])


def main():
    options = parse_options()
    return 0 if (run_crowd if options.crowd else run_soak)(options) else 1


if __name__ == "__main__":
    sys.exit(main())
