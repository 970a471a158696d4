"""Seeded footage of a fixed camera to which things happen, at one frame a second.

Pictures are float arrays from 0 (black) to 1 (white) until a `Signal` turns them into samples."""

import itertools
import subprocess
from typing import Callable, NamedTuple

import numpy as np

from frames import raw_frame

LEARNING_FRAMES = 4
EVENT_FRAMES = 4  # an alarm takes three: two seconds from the first
SENSOR_NOISE = 1.5 / 255


def blur(picture, sigma):
    """Three box filters each way, which is nearly a Gaussian. `sigma` is a share of the width."""
    side = round(np.sqrt(4 * (sigma * picture.shape[1])**2 + 1))
    for _ in range(2):
        for before in (side // 2, (side - 1) // 2, side // 2):
            padded = np.pad(picture, ((0, 0), (before + 1, side - 1 - before)), "edge")
            sums = np.cumsum(padded, 1, np.float32)
            picture = (sums[:, side:] - sums[:, :-side]) / side
        picture = np.ascontiguousarray(picture.T)
    return picture


def turn(picture, across, down):
    """By shares of the width. What comes into view is the scene's mirror image."""
    x, y = round(across * picture.shape[1]), round(down * picture.shape[1])
    return np.pad(picture, ((0, y), (0, x)), "reflect")[y:, x:]


def glow(picture, x, y, radius):
    """A Gaussian spot, placed in shares of the picture's sides."""
    rows, columns = (np.exp(-((np.linspace(0, 1, side, dtype=np.float32) - centre) / radius)**2 / 2)
                     for side, centre in zip(picture.shape, (y, x)))
    return np.outer(rows, columns)


def paint(picture, x, y, width, height, level):
    rows, columns = picture.shape
    picture[int(y * rows):int((y + height) * rows), int(x * columns):int((x + width) * columns)] = level


def with_people(picture, second):
    picture, rng = picture.copy(), np.random.default_rng(1)
    for _ in range(8):
        x, y = (rng.uniform() + second * rng.uniform(-0.06, 0.06)) % 0.94, rng.uniform(0.1, 0.7)
        paint(picture, x + 0.015, y, 0.025, 0.05, rng.uniform(0.2, 0.7))
        paint(picture, x, y + 0.05, 0.055, 0.12, rng.uniform(0.05, 0.9))
        for leg in (0.004, 0.032):
            paint(picture, x + leg, y + 0.17, 0.019, 0.12, rng.uniform(0.05, 0.3))
    return picture


def with_van(picture):
    """It hides a quarter of the picture."""
    picture = picture.copy()
    paint(picture, 0.2, 0.35, 0.55, 0.45, 0.85)
    for x in (0.23, 0.4, 0.57):
        paint(picture, x, 0.4, 0.14, 0.13, 0.15)
    for x in (0.27, 0.6):
        paint(picture, x, 0.72, 0.09, 0.13, 0.05)
    return picture


def with_clock(picture, second):
    """19 glyphs of 3 by 5 dots, white on black. The last two change."""
    picture = picture.copy()
    paint(picture, 0.02, 0.03, 0.4, 0.07, 0)
    for place in range(19):
        dots = np.random.default_rng([place, second if place > 16 else 0]).random((5, 3)) < 0.6
        for y, x in np.argwhere(dots):
            paint(picture, 0.03 + 0.02 * place + 0.005 * x, 0.04 + 0.01 * y, 0.005, 0.01, 1)
    return picture


class Event(NamedTuple):
    name: str
    alarms: set  # that it must raise, and no others
    effect: Callable = lambda picture, second: picture  # the seconds count from its start
    noise: float = SENSOR_NOISE
    frames: int = EVENT_FRAMES
    clock: bool = False


def grey_cover(picture, _):
    return 0.3 + 0.2 * glow(picture, 0.4, 0.5, 0.5)


def defocus(picture, _):
    return blur(picture, 0.005)


EVENTS = [
    Event("covered, grey", {"scene_change"}, grey_cover),
    Event("covered, dark with gain noise", {"dark", "scene_change"},
          lambda picture, _: np.full_like(picture, 0.05), noise=10 / 255),
    Event("turned", {"scene_change"}, lambda picture, _: turn(picture, 0.08, 0.02)),
    Event("defocused", {"blurred"}, defocus),
    Event("defocused, with noise", {"blurred"}, defocus, noise=8 / 255),
    Event("defocused three times as far", {"blurred"}, lambda picture, _: blur(picture, 0.015)),
    Event("dark", {"dark"}, lambda picture, _: picture * 0.06),
    Event("glare", {"bright"}, lambda picture, _: picture + 0.4 + glow(picture, 0.6, 0.4, 0.35)),
    Event("people", set(), with_people),
    Event("a van", set(), lambda picture, _: with_van(picture)),
    Event("noise", set(), noise=10 / 255),
    Event("a clock", set(), clock=True),
    Event("half the light", set(), lambda picture, _: picture * 0.5),
    Event("1.3 times the light", set(), lambda picture, _: picture * 1.3),
    Event("a slow dusk", set(), lambda picture, second: picture * 0.3**(second / 29), frames=30),
]

# For a camera whose clock was there when it learned its scene.
EVENTS_BEHIND_A_CLOCK = [
    Event("defocused, behind a clock", {"blurred"}, defocus, clock=True),
    Event("covered, behind a clock", {"scene_change"}, grey_cover, clock=True),
]


def with_rests(events, clock=False):
    """Time to learn, then each event with time to recover."""
    rest = Event("rest", set(), clock=clock)
    return [rest._replace(frames=LEARNING_FRAMES), *(part for event in events for part in (event, rest))]


# Each is for a stream of its own.
SCRIPTS = [with_rests(EVENTS), with_rests(EVENTS_BEHIND_A_CLOCK, clock=True)]


def drawn_scene(width, height, seed=0):
    """Overlapping rectangles of all sizes, which have the statistics of a photograph's edges."""
    rng, picture = np.random.default_rng(seed), np.full((height, width), 0.5, np.float32)
    for size in np.geomspace(0.5, 0.02, 400):
        corner, sides = rng.uniform(0, 1 - size / 2, 2), size * rng.uniform(0.3, 1, 2)
        paint(picture, *corner, *sides, rng.uniform(0.1, 0.75))
    return picture


def film(pictures, script, seed=0):
    """The script's frames, from a scene's pictures, which repeat."""
    rng, (height, width), now = np.random.default_rng(seed), pictures[0].shape, 0
    noise = rng.standard_normal(2 * width * height, np.float32)  # drawing it for each frame is too slow
    for event in script:
        for second in range(event.frames):
            picture = event.effect(pictures[now % len(pictures)], second)
            grain = noise[rng.integers(width * height):][:width * height].reshape(height, width)
            picture = np.clip(picture + np.float32(event.noise) * grain, 0, 1)
            yield with_clock(picture, now) if event.clock else picture
            now += 1


class Signal(NamedTuple):
    """How a camera sends its pictures. Through H.264, 16 bits are 10 with zeros below."""
    width: int
    height: int
    bits: int = 8
    limited: bool = False

    def samples(self, picture, bits=None):
        bits = bits or self.bits
        black, span = (16 << bits - 8, 219 << bits - 8) if self.limited else (0, 2**bits - 1)
        return (picture * np.float32(span) + np.float32(black + 0.5)).astype("u1" if bits == 8 else "<u2")

    def raw_options(self):
        return ["-f", "rawvideo", "-pix_fmt", "gray" if self.bits == 8 else "gray10le"]

    def encode(self, pictures, path):
        command = ["ffmpeg", "-v", "error", "-y", *self.raw_options(), "-s", f"{self.width}x{self.height}",
                   "-i", "-", "-c:v", "libx264", "-preset", "veryfast", "-tune", "zerolatency", "-crf", "26",
                   "-g", "25", "-threads", "1", "-color_range", "pc", "-f", "h264", path]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
            for picture in pictures:
                encoder.stdin.write(self.samples(picture, min(self.bits, 10)))
        assert encoder.returncode == 0

    def decode(self, path):
        # extractplanes leaves the levels as they are.
        command = ["ffmpeg", "-v", "error", "-threads", "1", "-i", path, "-vf", "extractplanes=y",
                   *self.raw_options(), "-"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as decoder:
            while data := decoder.stdout.read(self.width * self.height * self.bits // 8):
                samples = np.frombuffer(data, "u1") if self.bits == 8 else np.frombuffer(data, "<u2") << 6
                yield samples.reshape(self.height, self.width)
        assert decoder.returncode == 0


def read_pictures(path, width, height, count=12, every=1):
    """Up to `count` pictures of a video or a photograph, stretched to a size."""
    command = ["ffmpeg", "-v", "error", *(["-pattern_type", "glob"] if "*" in str(path) else []), "-i", path,
               "-vf", f"framestep={every},scale={width}:{height}", "-fps_mode", "passthrough",
               "-frames:v", str(count), "-f", "rawvideo", "-pix_fmt", "gray", "-"]
    data = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(data, "u1").reshape(-1, height, width) / np.float32(255)


class Outcome(NamedTuple):
    event: Event
    raised: set  # at any time, up to the end of the rest after it
    held: set  # at its end
    left: set  # at the end of the rest
    figures: dict  # at its end

    @property
    def right(self):
        return self.raised == self.held == self.event.alarms and not self.left


def play(client, script, frames):
    """Sends a script from with_rests() to a stream with `health`, and gives each event's outcome."""
    seconds = itertools.count()
    lines = [[client.ask(raw_frame(next(frames)).message(captured=next(seconds))) for _ in range(part.frames)]
             for part in script]
    return [Outcome(event, {name for line in during + after for name in line["alarms"]},
                    set(during[-1]["alarms"]), set(after[-1]["alarms"]), during[-1]["health"])
            for event, during, after in zip(script[1::2], lines[1::2], lines[2::2])]
