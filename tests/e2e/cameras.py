"""Well-behaved clients, which check that each frame is answered once, in order and rightly."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import oracle
import scenes
from expect import assert_matches
from frames import json_line
from harness import Client, Closing, SharedBuffer, parse_line, wait_until

LAP = 3


class Camera(Closing):
    """Sends a few random frames over and over, with random settings, by copy or from shared memory."""

    def __init__(self, path, seed, largest=100):
        self.rng = np.random.default_rng(seed)
        self.frames = scenes.random_frames(self.rng, LAP, largest=largest)
        self.settings = scenes.random_settings(self.rng, self.frames[0].picture)
        judge = oracle.Oracle(**self.settings)
        # The first frame comes twice, because only the first time has it no motion.
        self.expected = [judge.measure(frame) for frame in [*self.frames, self.frames[0]]]
        self.proven = [None] * len(self.expected)
        self.name, self.sent, self.answered = f"camera-{seed}", 0, 0
        self.client = Client(path)
        self.client.set(stream=self.name, **judge.settings)
        self.shared = seed % 2 == 1
        if self.shared:
            with SharedBuffer(sum(len(frame.data) for frame in self.frames)) as buffer:
                buffer.write(0, b"".join(frame.data for frame in self.frames))
                self.client.attach(0, buffer)

    def close(self):
        self.client.close()

    def send(self):
        frame = self.frames[self.sent % LAP]
        place = {"buffer": 0, "offset": self.sent % LAP * len(frame.data), "id": self.sent}
        message = json_line({**frame.header, **place}) if self.shared else frame.message(id=self.sent)
        self.sent += 1
        return self.client.send(message)

    def check(self, line):
        """Figures that equal, byte for byte, ones that the oracle has passed are not parsed again."""
        head, found, figures = line.partition(b',"width":')
        envelope = {"type": "frame", "stream": self.name, "seq": self.answered, "id": self.answered}
        assert_matches(parse_line(head + b"}" if found else line), envelope)
        turn = (self.answered - 1) % LAP + 1 if self.answered else 0
        if figures != self.proven[turn]:
            assert_matches(parse_line(line), self.expected[turn], (self.frames[0].header, self.settings))
            self.proven[turn] = figures
        self.answered += 1

    def burst(self):
        for _ in range(self.rng.integers(1, 9)):
            assert self.send(), f"{self.name} was cut off: {self.client.rest()[-1:]}"
        while self.answered < self.sent:
            line = self.client.line()
            assert line, f"{self.name} lost {self.sent - self.answered} replies"
            self.check(line)

    def run(self, stopping, pause):
        with self:
            while not stopping.is_set():
                self.burst()
                time.sleep(pause)
            self.burst()
            assert self.client.finish() == []


class Bystanders(Closing):
    """Two cameras that work in the background while a test makes trouble. Closing raises what they found."""

    def __init__(self, daemon):
        self.cameras = [Camera(daemon.path, seed) for seed in (0, 1)]
        self.stopping, self.pool = threading.Event(), ThreadPoolExecutor(len(self.cameras))
        self.runs = [self.pool.submit(camera.run, self.stopping, 0.01) for camera in self.cameras]

    def wait_for_progress(self):
        """Until each has had answers to frames that it sent after this call."""
        for camera, run in zip(self.cameras, self.runs):
            sent = camera.sent
            wait_until(lambda: camera.answered > sent or run.done(), f"an answer to {camera.name}")
            assert not run.done(), run.result()

    def close(self):
        self.stopping.set()
        self.pool.shutdown()
        for run in self.runs:
            run.result()
