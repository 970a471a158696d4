"""Cameras with checks and `health`, each with an operator who keeps tuning it, and watchers with filters.
Frames go raw or as bslz4 chunks, and their block sums as text or as arrays. Every line is checked."""

import contextlib
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import bslz4
import footage
import frames
from arrays import spelled_out
from expect import Near, assert_matches
from harness import Client, SharedBuffer

SITES = 4
SESSION_SECONDS = (0.5, 3)
TUNE_SECONDS, EVERY = 0.01, 0.05
WIDTH, HEIGHT = 96, 64
BURST, ARRAY_BYTES = 8, 8192
FIELDS = ["type", "stream", "seq", "time", "revision", "block_sums", "failed", "alarms"]
HEALTH = {"for": 0, "ignore": ["bright", "blurred", "scene_change", "frozen", "offline"]}
LIT = footage.Signal(WIDTH, HEIGHT).samples(footage.drawn_scene(WIDTH, HEIGHT))
PICTURES = {False: LIT, True: LIT // 32}  # by whether they are dark


def tuning(revision):
    return {"threshold": revision % 250, "block": 4 << revision % 3,
            "checks": [{"name": "dim", "figure": "mean", "min": 20, "for": 0},
                       {"name": f"few {revision}", "figure": "count", "max": LIT.size // 2}]}


def expected_line(dark, revision):
    picture, settings = PICTURES[dark], tuning(revision)
    block, count = settings["block"], int((picture > settings["threshold"]).sum())
    failed = ["dim"] * dark + [f"few {revision}"] * (count > LIT.size // 2)
    return {"type": "frame", "mean": picture.mean(), "count": count, "pass": not failed, "failed": failed,
            "block_sums": picture.reshape(HEIGHT // block, block, -1, block).sum((1, 3)).tolist(),
            "health": {"brightness": Near(picture.mean() / 255, 0.005)}, "alarms": ["dim", "dark"] * dark}


class Site:
    def __init__(self, path, name, rng, closing):
        self.name, self.rng, self.sent, self.changes, self.dark = name, rng, 0, 0, False
        self.camera, self.operator, self.picky, self.alarms, self.sampler = (
            closing(Client(path)) for _ in range(5))
        self.picky.command("watch", stream=name, types=["frame"], fields=FIELDS)
        self.alarms.command("watch", stream=name, types=["alarm", "end"])
        self.sampler.command("watch", stream=name, types=["frame", "end"], fields=[], every=EVERY)
        self.sampled_at, self.revision = 0, 0
        self.tune()
        self.buffer = closing(SharedBuffer(BURST * ARRAY_BYTES))
        self.camera.attach(0, self.buffer)
        self.camera.set(stream=name, stats=["mean", "count", "block_sums"], health=HEALTH)

    def tune(self):
        answer = self.operator.command("tune", stream=self.name, settings=tuning(self.revision + 1))
        assert answer["revision"] == self.revision + 1, answer
        self.revision += 1

    def keep_tuning(self, stopping):
        while not stopping.wait(TUNE_SECONDS):
            self.tune()

    def send(self, dark, place):
        frame = frames.raw_frame(PICTURES[dark])
        if self.rng.random() < 0.5:
            chunk = bslz4.encode(PICTURES[dark])
            frame = frames.Frame({**frame.header, "compression": "bslz4", "size": len(chunk)}, chunk,
                                 frame.picture)
        arrays = {"arrays": {"buffer": 0, "offset": place * ARRAY_BYTES, "size": ARRAY_BYTES}}
        assert self.camera.send(frame.message(captured=self.sent / 10, **self.rng.choice([arrays, {}])))
        self.sent += 1

    def check_watchers(self, line, dark):
        assert_matches(self.picky.reply(), {key: line[key] for key in FIELDS})
        if round(line["time"] - self.sampled_at, 6) >= EVERY:
            assert self.sampler.reply() == {key: line[key] for key in FIELDS[:4]}
            self.sampled_at = line["time"]
        if dark != self.dark:
            assert_matches(self.alarms.replies(2),
                           [{"name": name, "active": dark} for name in ("dim", "dark")])
            self.dark, self.changes = dark, self.changes + 2

    def burst(self):
        least, first = self.revision, self.sent
        darkness = [self.rng.random() < 0.2 for _ in range(self.rng.randint(1, BURST))]
        for place, dark in enumerate(darkness):
            self.send(dark, place)
        for seq, dark in enumerate(darkness, first):
            line = self.camera.reply()
            if isinstance(line.get("block_sums"), dict):
                line = spelled_out(line, bytes(self.buffer.memory), [])
            assert line.get("revision", 0) >= least, f"revision {least} was confirmed before {line}"
            least = line["revision"]
            assert_matches(line, {**expected_line(dark, least), "stream": self.name, "seq": seq})
            self.check_watchers(line, dark)

    def retire(self):
        assert self.camera.finish() == []
        assert [watcher.reply()["type"] for watcher in (self.alarms, self.sampler)] == ["end", "end"]
        self.operator.command("forget", stream=self.name)
        assert_matches(self.alarms.replies(2 * self.dark), [{"active": False}] * 2 * self.dark)
        assert self.operator.command("status", stream=self.name)["streams"] == {}


def run_site(path, number, deadline):
    totals, rng = np.zeros(3, int), random.Random(number)
    while time.monotonic() < deadline:
        until, stopping = min(time.monotonic() + rng.uniform(*SESSION_SECONDS), deadline), threading.Event()
        with contextlib.ExitStack() as stack, ThreadPoolExecutor(1) as pool:
            site = Site(path, f"site-{number}", rng, stack.enter_context)
            tuner = pool.submit(site.keep_tuning, stopping)
            try:
                while not site.sent or time.monotonic() < until:
                    site.burst()
            finally:
                stopping.set()
            tuner.result()
            site.retire()
        totals += site.sent, site.revision, site.changes
    return totals


def run_sites(path, deadline):
    """Returns the frames checked, the tunings, and the changes of alarms."""
    with ThreadPoolExecutor(SITES) as pool:
        return sum(pool.map(lambda number: run_site(path, number, deadline), range(SITES)))
