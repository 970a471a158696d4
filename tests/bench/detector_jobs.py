"""The detector benchmarks' frames, references and settings, each with its peer and its targets."""

import sys
from dataclasses import dataclass, field
from typing import Any, Iterator

import cv2
import numpy as np

import detector_frames
from peers import detectors as peers

Array = Any
SIDE = 2048
RINGS = 1000
VALID = [0, 1_000_000]  # a Pilatus marks gaps and bad pixels below 0, and saturates just above a million
SPOT_THRESHOLD = 20  # the hit has about 1,100 spots above it, and the blank 6


@dataclass
class Job:
    what: str
    frame: Array
    settings: dict[str, Any]
    peer_name: str
    peer: peers.Measure
    tolerance: float  # between the peer's figures and ours, relative
    times_peer: float
    share_of_upload: float
    references: dict[str, Array] = field(default_factory=dict)


def camera_frames(count: int) -> Array:
    """`gray16` over its whole range: a fixed pattern, and noise that differs from frame to frame."""
    random = np.random.default_rng(1)
    frames = random.integers(0, 1024, (count, SIDE, SIDE), np.uint16)
    frames += random.integers(0, 65536 - 1024, (SIDE, SIDE), np.uint16)
    return frames


def radii(shape: tuple[int, int]) -> Array:
    y, x = np.ogrid[:shape[0], :shape[1]]
    return np.hypot(x - shape[1] // 2, y - shape[0] // 2)


def hit_finding() -> Job:
    hit = detector_frames.load("pilatus_hit")
    mask = (detector_frames.load("pilatus_blank") > 1000) | (radii(hit.shape) < 60)  # hot pixels, beam stop
    settings = {"stats": ["count", "sum", "peak", "spots"], "threshold": SPOT_THRESHOLD, "valid": VALID,
                "mask": "bad"}
    return Job("the Pilatus hit, `valid` and a `mask`, `count`, `sum`, `peak` and `spots`", hit, settings,
               "OpenCV", peers.spots(mask, SPOT_THRESHOLD, VALID[1]), tolerance=0, times_peer=3,
               share_of_upload=0.9, references={"bad": mask.astype(np.uint8)})


def correction() -> Job:
    random = np.random.default_rng(2)
    dark = random.normal(100, 5, (SIDE, SIDE)).astype(np.float32)
    flat = random.normal(30000, 600, (SIDE, SIDE)).astype(np.float32)
    settings = {"filters": [{"name": "correct", "dark": "dark", "flat": "flat"}]}
    return Job("2048×2048 gray16, `correct` with dark and flat, the three", camera_frames(1)[0], settings,
               "NumPy in place", peers.corrected(dark, flat, 65535 / 2), tolerance=1e-5, times_peer=3,
               share_of_upload=0.9, references={"dark": dark, "flat": flat})


def radial_profile() -> Job:
    hit = detector_frames.load("pilatus_hit")
    distances = radii(hit.shape)
    rings = np.minimum(distances * (RINGS / distances.max()), RINGS - 1).astype(np.uint16)
    settings = {"stats": ["label_means"], "labels": "rings", "valid": VALID}
    return Job(f"the Pilatus hit, `valid`, `label_means` of {RINGS:,} rings", hit, settings, "np.bincount",
               peers.label_means(rings, (hit < VALID[0]) | (hit > VALID[1])), tolerance=1e-4, times_peer=3,
               share_of_upload=0.9, references={"rings": rings})


def beam_monitor() -> Job:
    path = detector_frames.FOLDER / detector_frames.FILES["beam_elliptic"]
    frame = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
    return Job("a 1280×960 beam, `beam`", frame, {"stats": ["beam"]}, "NumPy", peers.beam(*frame.shape),
               tolerance=1e-3, times_peer=10, share_of_upload=0.85)


def jobs() -> Iterator[Job]:
    for make in (hit_finding, correction, radial_profile, beam_monitor):
        try:
            job = make()
        except FileNotFoundError as error:
            print(f"{make.__name__} is left out: {error} (set FRAMESTAT_SHARED)", file=sys.stderr)
        else:
            yield job
