"""Loads a daemon with well-behaved and faulty clients, checks every reply, and watches for leaks."""

import argparse
import itertools
import multiprocessing
import os
import statistics
import sys
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, ThreadPoolExecutor, wait

from cameras import Camera
from harness import Daemon, wait_until
from troublemakers import TROUBLEMAKERS

MIB = 1 << 20
SESSION_SECONDS = 20
SCENES = 4  # each client's; they recur, so that a later part of the run is no heavier than an earlier one
ALLOWED_GROWTH = 0.1


def run_client(path, number, deadline):
    """Reconnects now and then, with another format and other settings. Returns the frames checked."""
    checked = 0
    for session in itertools.count():
        if time.monotonic() >= deadline:
            return checked
        largest = 720 if number % 8 == 0 else 200
        camera = Camera(path, number * SCENES + (number + session) % SCENES, largest)
        stopping = threading.Event()
        seconds = min(camera.rng.uniform(0.05, 0.5) * SESSION_SECONDS, deadline - time.monotonic())
        threading.Timer(seconds, stopping.set).start()
        camera.run(stopping, pause=0)
        checked += camera.answered


def run_clients(path, numbers, deadline):
    with ThreadPoolExecutor(len(numbers)) as pool:
        return sum(pool.map(lambda number: run_client(path, number, deadline), numbers))


def make_trouble(path, deadline):
    for count, troublemaker in enumerate(itertools.cycle(TROUBLEMAKERS)):
        if time.monotonic() >= deadline:
            return count
        troublemaker(path, lambda: time.sleep(0.2))


def load(daemon, options):
    """Returns the frames checked, the faults made, and each second's resident bytes and descriptors."""
    deadline, samples = time.monotonic() + options.seconds, []
    processes = min(options.clients, max(1, len(os.sched_getaffinity(0)) // 2))
    with ProcessPoolExecutor(processes + 1, multiprocessing.get_context("spawn")) as pool:
        trouble = pool.submit(make_trouble, daemon.path, deadline)
        runs = [pool.submit(run_clients, daemon.path, range(first, options.clients, processes), deadline)
                for first in range(processes)]
        while time.monotonic() < deadline and not wait([trouble, *runs], 1, FIRST_EXCEPTION).done:
            samples.append((daemon.resident_bytes(), daemon.descriptors()))
        return sum(run.result() for run in runs), trouble.result(), samples


def is_flat(name, samples, unit=1):
    """Compares the last quarter of the run with the second; the first is for warming up."""
    size = len(samples) // 4
    quarters = [statistics.median(samples[i * size:(i + 1) * size]) / unit for i in range(4)]
    flat = quarters[3] <= quarters[1] * (1 + ALLOWED_GROWTH)
    print(f"{name:<20}median by quarter {' '.join(f'{median:.0f}' for median in quarters)}, "
          f"peak {max(samples) / unit:.0f}: {'flat' if flat else 'GROWING'}")
    return flat


def parse_options():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--backend", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--seconds", type=float, default=600, help="at least 10 (default 600)")
    parser.add_argument("--clients", type=int, default=64, help="well-behaved ones (default 64)")
    options = parser.parse_args()
    if options.seconds < 10 or options.clients < 1:
        parser.error("it takes at least 10 seconds and one client")
    return options


def main():
    options = parse_options()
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
    return 0 if all([is_flat("resident MiB", memory, MIB), is_flat("descriptors", open_files)]) else 1


if __name__ == "__main__":
    sys.exit(main())
