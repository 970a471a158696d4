"""Loads a daemon with well-behaved and faulty clients, checks every reply, and watches for leaks."""

import argparse
import contextlib
import functools
import itertools
import multiprocessing
import random
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, ThreadPoolExecutor, wait

from cameras import Camera, Scene
from crowd import run_crowd
from gauges import Gauges
from harness import Daemon, wait_until
from meddlers import meddle
from neighbours import KINDS, PROCESSORS, Neighbour
from sites import run_sites
from troublemakers import TROUBLEMAKERS

SESSION_SECONDS = (0.5, 5)
SCENES = 4  # each client's; they recur, so that a later part of the run is no heavier than an earlier one
NEIGHBOUR_SECONDS = 0.4
NEIGHBOUR_SHRINK = 8
SAMPLE_SECONDS = 0.25
SAMPLES_PER_RELOAD = 8
CONFIG = {"listeners": [{"path": "main.sock"},
                        {"path": "shared.sock", "settings": {"stream": "shared-0", "health": True}}]}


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


def play_neighbours(path, deadline):
    for count, kind in enumerate(itertools.cycle(KINDS)):
        if time.monotonic() >= deadline:
            return count
        with Neighbour(path, kind, NEIGHBOUR_SHRINK):
            time.sleep(NEIGHBOUR_SECONDS)


def load(daemon, observer, options):
    """Prints what was done, and returns whether nothing grew."""
    count = min(options.clients, max(1, PROCESSORS // 2))
    with contextlib.ExitStack() as stack:
        def process():
            return stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))

        shares = {process(): range(first, options.clients, count) for first in range(count)}
        for preparation in [worker.submit(prepare, clients) for worker, clients in shares.items()]:
            preparation.result()
        deadline, gauges = time.monotonic() + options.seconds, Gauges(daemon, observer, options.seconds)
        trouble = process().submit(make_trouble, daemon.path, deadline)
        turns = process().submit(play_neighbours, daemon.path, deadline)
        judged, meddled = (process().submit(play, daemon.path, deadline) for play in (run_sites, meddle))
        runs = [worker.submit(run_clients, daemon.path, clients, deadline)
                for worker, clients in shares.items()]
        for samples in itertools.count(1):
            ended = wait([trouble, turns, judged, meddled, *runs], SAMPLE_SECONDS, FIRST_EXCEPTION).done
            if ended or time.monotonic() >= deadline:
                break
            gauges.sample()
            if samples % SAMPLES_PER_RELOAD == 0:
                daemon.signal(signal.SIGHUP)
        flat = gauges.report()
        checked, faults, turns = sum(run.result() for run in runs), trouble.result(), turns.result()
        verdicts, tunings, alarms = judged.result()
        print(f"{'replies checked':<20}{checked + verdicts}, none wrong, lost or out of order")
        print(f"{'with verdicts':<20}{verdicts}, over {tunings} tunings and {alarms} changes of alarms")
        print(f"{'meddling':<20}{meddled.result()} turns on shared streams, and "
              f"{daemon.log.count('reloaded')} reloads")
        print(f"{'client faults':<20}{faults}, of {min(faults, len(TROUBLEMAKERS))} kinds")
        print(f"{'heavy or stalled':<20}{turns} turns, of {min(turns, len(KINDS))} kinds")
        return flat


def parse_options():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--backend", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--seconds", type=float, help="at least 10 (default 600); for a crowd 1 (10)")
    parser.add_argument("--clients", type=int, default=64, help="well-behaved ones (default 64)")
    parser.add_argument("--crowd", type=int, metavar="N",
                        help="instead, N connections that each send 720x540 frames")
    parser.add_argument("--rate", type=float, default=10, help="frames/s of each of the crowd (default 10)")
    parser.add_argument("--transport", choices=["copy", "shm"], default="copy", help="the crowd's")
    options = parser.parse_args()
    least, usual = (1, 10) if options.crowd else (10, 600)
    options.seconds = usual if options.seconds is None else options.seconds
    if options.seconds < least or options.clients < 1 or options.rate <= 0:
        parser.error(f"it takes at least {least} s, one client and a rate above 0")
    return options


def run_soak(options):
    with (tempfile.TemporaryDirectory() as state,
          Daemon(options.backend, "--state", state, config=CONFIG) as daemon):
        observer = daemon.connect()
        backend = observer.command("status")["backend"]
        print(f"{'run':<20}{options.clients} clients for {options.seconds:.0f} s on {backend}")
        descriptors = daemon.descriptors()
        flat = load(daemon, observer, options)
        wait_until(lambda: daemon.descriptors() <= descriptors, "every client's descriptors to be closed")
        wait_until(lambda: observer.command("status")["memory_bytes"] == 0, "all memory to be given back")
        status = observer.command("status")
    print(f"{'daemon':<20}{status['frames']} frames, {status['errors']} errors of faulty clients")
    return flat


def main():
    sys.stdout.reconfigure(line_buffering=True)
    options = parse_options()
    return 0 if (run_crowd if options.crowd else run_soak)(options) else 1


if __name__ == "__main__":
    sys.exit(main())
