"""`plane_offsets` and `plane_strides`."""

import numpy as np
import pytest

import frames
import oracle
from expect import assert_error, assert_matches
from harness import SharedBuffer
from measuring import HALF, check

EVERY_SAMPLE = {"stats": ["image", "sum", "count"], "channels": "each"}
I420 = frames.random_frame(0, 8, 6, "yuv420p")


def scattered(rng, format, width, height):
    """Planes in any order, with gaps between them and strides of their own."""
    spec = frames.LAYOUTS[format]
    unit = int(rng.choice([1, 4]))
    strides = [frames.ceil_div(plane.row_bits, 8) + unit * int(rng.integers(9))
               for plane in frames.memory_planes(spec, width, height)]
    planes = frames.memory_planes(spec, width, height, strides)
    offsets, end = [0] * len(planes), 0
    for index in rng.permutation(len(planes)):
        offsets[index] = end + unit * int(rng.choice([0, 1, 3, 200]))
        end = offsets[index] + planes[index].size
    return frames.with_planes(frames.random_frame(rng, width, height, format), strides, offsets)


@pytest.mark.parametrize("settings", [EVERY_SAMPLE, {"channels": "each"}, {"stats": ["image"]},
                                      {"stats": ["image"], "filters": [HALF]}], ids=str)
def test_every_format_with_scattered_planes(daemon, settings):
    rng = np.random.default_rng(len(str(settings)))
    check(daemon, [scattered(rng, format, int(rng.integers(1, 80)), int(rng.integers(1, 9)))
                   for format in frames.LAYOUTS], **settings)


def test_frames_that_differ_only_in_their_planes_keep_their_history(daemon):
    places = [(None, None), ([8, 4, 4], None), ([8, 4, 5], None), (None, [0, 48, 60]), (None, [0, 60, 48]),
              (None, [24, 0, 12]), ([9, 7, 4], [300, 0, 600]), (None, None)]
    sent = [frames.with_planes(frames.random_frame(seed, 8, 6, "yuv420p"), *place)
            for seed, place in enumerate(places)]
    replies = check(daemon, sent, stats=["image", "motion"], channels="each")
    assert all(reply["channels"]["v"]["motion"] for reply in replies[1:])


def test_offsets_go_with_stride(daemon):
    frame = frames.random_frame(1, 20, 10, "yuv420p", padding=12)
    check(daemon, [frames.with_planes(frame, offsets=[0, 512, 640]), frames.with_planes(frame, [32, 10, 11])],
          **EVERY_SAMPLE)


def test_planes_may_share_their_rows(client):
    y, u, v = I420.picture.planes.values()
    header = {**I420.header, "plane_offsets": [0, 48, 52], "plane_strides": [8, 8, 8], "size": 72}
    client.set(**EVERY_SAMPLE)
    assert_matches(client.ask(frames.json_line(header) + y.tobytes() + np.hstack([u, v]).tobytes()),
                   oracle.measure(I420, **EVERY_SAMPLE))


def test_lists_as_people_type_them(client):
    header = b'{"width":8,"height":6,"format":"I420","plane_offsets":[ 0 , 48.0,6e1 ],"plane_strides":null}\n'
    client.set(**EVERY_SAMPLE)
    assert_matches(client.ask(header + I420.data), oracle.measure(I420, **EVERY_SAMPLE))


@pytest.mark.parametrize("channels", ["luma", "each"])
def test_runs_in_a_buffer_and_on_the_socket(client, closing, channels):
    sent = [frames.with_planes(frames.random_frame(seed, 64, 32, "nv12"), [80, 64], [1280, 0])
            for seed in range(5)]
    run, data = {**sent[0].header, "frames": 5}, b"".join(frame.data for frame in sent)
    buffer = closing(SharedBuffer(len(data)))
    buffer.write(0, data)
    client.attach(0, buffer)
    client.set(channels=channels)
    client.send({**run, "buffer": 0})
    client.send(frames.json_line(run) + data)
    assert_matches(client.finish(), [oracle.measure(frame, channels=channels) for frame in sent] * 2)


def test_a_far_plane_must_lie_in_the_buffer_and_clear_of_the_image(client, closing):
    client.attach(0, closing(SharedBuffer(4096)))
    client.set(stats=["image"])
    header = {**I420.header, "buffer": 0, "plane_offsets": [0, 4084, 48]}
    assert_matches(client.ask(header), {"type": "frame"})
    assert_error(client.ask({**header, "offset": 1}), "bad_request", "4096", fatal=False)
    reply = client.ask({**header, "out": {"buffer": 0, "offset": 4040}})
    assert_error(reply, "bad_request", "overlap", fatal=False)


@pytest.mark.parametrize("fields, code, cause", [
    *(({key: value}, "bad_message", "a list of 3") for key in ("plane_offsets", "plane_strides")
      for value in ([], [8, 8], [8, 8, 8, 8], [8, -1, 8], [8, 8.5, 8], [8, "8", 8], [8, [8], 8], 8)),
    ({"plane_strides": [8, 3, 4]}, "bad_message", "plane 2 of 3"),
    ({"plane_strides": [8, 4, 0]}, "bad_message", "plane 3 of 3"),
    ({"plane_strides": [8, 4, 4], "stride": 16}, "bad_message", "contradicts"),
    ({"plane_offsets": [0, 100, 48], "size": 111}, "bad_message", "needs 112"),
    ({"plane_offsets": [0, 2**40, 48]}, "too_large", "frame_bytes"),
    ({"plane_offsets": [0, 2**64 - 1, 48], "size": 72}, "too_large", "plane_offsets"),
    ({"plane_strides": [8, 2**61, 4], "size": 72}, "too_large", "plane_strides"),
    ({"plane_strides": [2**40] * 3, "height": 65535}, "too_large", "frame_bytes"),
    ({"plane_offsets": [0], "format": "jpeg", "size": 72}, "bad_message", "plane_offsets"),
    ({"plane_strides": [8], "format": "gray8", "compression": "bslz4", "size": 72}, "bad_message",
     "plane_strides"),
], ids=str)
def test_refusals(client, fields, code, cause):
    assert_error(client.ask({**I420.header, **fields}), code, cause, fatal=True)
