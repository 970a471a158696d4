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


class Scene:
    """A few random frames, settings that suit them, and the replies that are due when they are repeated."""

    def __init__(self, seed, largest=100, jpeg=False):
        rng = np.random.default_rng(seed)
        self.seed = seed
        self.frames = (scenes.random_jpegs if jpeg else scenes.random_frames)(rng, LAP, largest=largest)
        judge = oracle.Oracle(**scenes.random_settings(rng, self.frames[0].picture))
        self.settings = judge.settings
        # The first frame comes twice, because only the first time has it no motion.
        self.expected = [judge.measure(frame) for frame in [*self.frames, self.frames[0]]]
        self.proven = [None] * len(self.expected)


class Camera(Closing):
    """Sends a scene's frames over and over: from shared memory if its seed is odd, else by copy."""

    def __init__(self, path, scene):
        self.scene, self.rng = scene, np.random.default_rng(scene.seed)
        self.name, self.sent, self.answered = f"camera-{scene.seed}", 0, 0
        self.client = Client(path)
        self.client.set(stream=self.name, **scene.settings)
        self.spacing = scene.seed % 2 and max(len(frame.data) for frame in scene.frames)
        if self.spacing:
            with SharedBuffer(LAP * self.spacing) as buffer:
                for index, frame in enumerate(scene.frames):
                    buffer.write(index * self.spacing, frame.data)
                self.client.attach(0, buffer)

    def close(self):
        self.client.close()

    def send(self):
        frame = self.scene.frames[self.sent % LAP]
        place = {"buffer": 0, "offset": self.sent % LAP * self.spacing, "id": self.sent}
        message = json_line({**frame.header, **place}) if self.spacing else frame.message(id=self.sent)
        self.sent += 1
        return self.client.send(message)

    def check(self, line):
        """Figures that equal, byte for byte, ones that the oracle has passed are not parsed again."""
        head, found, figures = line.partition(b',"width":')
        envelope = {"type": "frame", "stream": self.name, "seq": self.answered, "id": self.answered}
        assert_matches(parse_line(head + b"}" if found else line), envelope)
        scene, turn = self.scene, (self.answered - 1) % LAP + 1 if self.answered else 0
        if figures != scene.proven[turn]:
            assert_matches(parse_line(line), scene.expected[turn], (scene.frames[0].header, scene.settings))
            scene.proven[turn] = figures
        self.answered += 1

    def burst(self, count=None):
        for _ in range(count or self.rng.integers(1, 9)):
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
        self.cameras = [Camera(daemon.path, Scene(seed)) for seed in (0, 1)]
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
