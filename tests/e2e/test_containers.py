"""Netpbm, PFM, Y4M and JPEG in all their forms."""

import numpy as np
import pytest

from containers import assert_measured, assert_stream_holds, jpeg, netpbm, pfm, random_samples, y4m_frame
from frames import json_line, random_frame
from harness import SharedBuffer

SHAPES = {"grey": (5, 7), "colour": (5, 7, 3)}


def assert_frames(daemon, frames, start=b""):
    assert_stream_holds(daemon, start + b"".join(frame.data for frame in frames),
                        [frame.picture for frame in frames])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_netpbm(daemon, shape, plain, line_end):
    assert_frames(daemon, [netpbm(random_samples(maxval, SHAPES[shape], maxval), maxval, plain, line_end)
                           for maxval in (1, 100, 255, 256, 4095, 65535)])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_first_samples_that_look_like_a_header(daemon, line_end):
    rows = [b"\r\n", b"\n\n", b" \t", b"#\n", b"55"]
    assert_frames(daemon, [netpbm(np.array([list(row)], np.uint8), line_end=line_end) for row in rows])


def test_a_large_plain_frame_without_its_last_line_end(daemon):
    frame = netpbm(random_samples(0, (150, 201, 3), 65535), 65535, plain=True)
    assert_stream_holds(daemon, frame.data.rstrip() * 2, [frame.picture] * 2)


@pytest.mark.parametrize("shape", SHAPES)
def test_pfm(daemon, shape):
    samples = np.random.default_rng(0).random(SHAPES[shape], np.float32)
    samples[1, 2], samples[3, 4] = np.nan, np.inf
    assert_frames(daemon, [pfm(samples, scale) for scale in (-1.0, 1.0, -0.003, 255)])


@pytest.mark.parametrize("space", ["mono", "mono9", "mono16", "411", "420", "420jpeg", "420mpeg2", "420paldv",
                                   "420p10", "422", "422p12", "444", "444p14", "444p16", "444alpha"])
@pytest.mark.parametrize("width, height", [(8, 6), (9, 5), (1, 1)])
def test_y4m(daemon, space, width, height):
    header = f"YUV4MPEG2 XNEW=1 C{space} F30000:1001 H{height} Ip W{width} A1:1\n".encode()
    assert_frames(daemon, [y4m_frame(seed, space, width, height) for seed in range(3)], header)


def test_y4m_streams_follow_one_another(daemon):
    first, second = y4m_frame(0, "420", 7, 5), y4m_frame(1, "mono", 3, 2)
    stream = (b"YUV4MPEG2 W7 H5\n" + first.data + first.data.replace(b"FRAME", b"FRAME Itp?", 1)
              + b"YUV4MPEG2 W3 H2 Cmono\r\n" + second.data)
    assert_stream_holds(daemon, stream, [first.picture, first.picture, second.picture])


@pytest.mark.parametrize("flags", ["-sample 1x1", "-sample 2x1", "-sample 1x2", "-sample 2x2", "-sample 4x1",
                                   "-grayscale", "-grayscale -sample 2x2", "-rgb", "-progressive",
                                   "-arithmetic", "-arithmetic -progressive", "-restart 1B",
                                   "-quality 1", "-quality 100"])
def test_jpeg(daemon, flags):
    assert_frames(daemon, [jpeg(0, *flags.split()), jpeg(1, *flags.split(), width=1, height=1)])


def test_a_large_jpeg_between_small_ones(daemon):
    assert_frames(daemon, [jpeg(0), jpeg(1, "-quality", "100", width=801, height=603), jpeg(2)])


def test_jpegs_in_padded_slots(client):
    frames = [jpeg(seed) for seed in range(3)]
    slots = b"".join(frame.data.ljust(4096, b"\0") for frame in frames)
    header = {"format": "jpeg", "size": 4096, "frames": 3}
    with SharedBuffer(len(slots)) as buffer:
        buffer.write(0, slots)
        client.attach(0, buffer)
    client.send(json_line(header) + slots + json_line({**header, "buffer": 0}))
    assert_measured(client.finish(), [frame.picture for frame in frames] * 2)


def test_every_kind_may_follow_every_other(daemon):
    raw, y4m, samples = random_frame(0, 5, 3), y4m_frame(0, "422", 5, 3), random_samples(0, (3, 5))
    files = [jpeg(0), netpbm(samples), netpbm(samples, plain=True), pfm(samples.astype(np.float32), -1)]
    kinds = [(raw.message(), raw.picture), (b"YUV4MPEG2 W5 H3 C422\n" + y4m.data, y4m.picture),
             (y4m.data, y4m.picture), *((file.data, file.picture) for file in files)]
    messages, pictures = zip(*(kind for first in kinds for second in kinds for kind in (first, second)))
    assert_measured(daemon.exchange(*messages), pictures)
