"""Frame headers and raw pixel formats."""

import time

import numpy as np
import pytest

import frames
import oracle
import scenes
from expect import assert_error, assert_matches

FRAME = frames.random_frame(0)
REPLY = oracle.measure(FRAME)
EVERY_SAMPLE = {"stats": ["image", "sum", "count"], "channels": "each"}


def test_the_protocols_example(daemon):
    before = time.time()
    [reply] = daemon.exchange(b'{"width":4,"height":2}\n\000\020\200\377\001\002\003\310')
    assert before - 0.001 <= reply.pop("time") <= time.time()
    assert reply.pop("stream").isdigit()
    assert reply == {"type": "frame", "seq": 0, "width": 4, "height": 2, "count": 3, "block_sums": [[605]],
                     "row_means": [99.75, 51.5]}


@pytest.mark.parametrize("format", frames.FORMATS)
def test_random_sizes_and_strides(daemon, format):
    rng = np.random.default_rng(list(format.encode()))
    sent = [frame for _ in range(12) for frame in scenes.random_frames(rng, 1, format)]
    sent += [frames.random_frame(rng, width, 3, format, padding)
             for width in range(1, 6) for padding in (None, 1)]
    for settings in ({}, EVERY_SAMPLE, {**EVERY_SAMPLE, "channels": "luma"}):
        for frame, reply in zip(sent, daemon.exchange(*sent, **settings), strict=True):
            assert_matches(reply, oracle.measure(frame, **settings), frame.header)


@pytest.mark.parametrize("format", ["gray8", "gray16", "gray32f", "Mono12p", "Y10P", "rgb24", "yuyv", "nv12"])
def test_a_full_hd_frame(daemon, format):
    frame = frames.random_frame(1, 1920, 1080, format)
    assert_matches(daemon.exchange(frame), [oracle.measure(frame)])


def test_aliases_in_any_letter_case(client):
    client.set(**EVERY_SAMPLE)
    for format, spec in frames.FORMATS.items():
        frame = frames.random_frame(2, 9, 5, format)
        expected = oracle.measure(frame, **EVERY_SAMPLE)
        for alias in (format, *spec.aliases):
            for name in [alias] if alias in ("RGB8", "BGR8") else [alias, alias.lower(), alias.upper()]:
                assert_matches(client.ask(frame.message(format=name)), expected, name)


@pytest.mark.parametrize("name", ["rgb8", "bgr8"])
def test_ffmpegs_other_layouts_are_not_mistaken_for_genicams(client, name):
    assert_error(client.ask(FRAME.message(format=name)), "bad_message", name, fatal=True)


def test_genicams_bayer_names(client):
    client.set(**EVERY_SAMPLE)
    for pattern in ("RG", "BG", "GR", "GB"):
        for depth in ("8", "10", "12", "14", "16", "10p", "12p", "12Packed"):
            frame = frames.random_frame(3, 11, 7, f"Bayer{pattern}{depth}")
            assert_matches(client.ask(frame), oracle.measure(frame, **EVERY_SAMPLE), frame.header)


def test_bytes_past_the_last_row_are_padding(daemon):
    padded = FRAME.message(size=len(FRAME.data) + 1000) + b"\xff" * 1000
    assert_matches(daemon.exchange(padded, FRAME), [REPLY, REPLY])


def test_size_may_leave_out_the_last_rows_padding(daemon):
    frame = frames.random_frame(4, padding=8)
    assert_matches(daemon.exchange(frame.message(size=len(frame.data) - 8)[:-8], FRAME),
                   [oracle.measure(frame), REPLY])


@pytest.mark.parametrize("id", [0, -1, -2**63, 2**53 + 1, 2**64 - 1, "", "12", 'a"\\\n\x1b', "é😀", "é" * 128])
def test_id_comes_back_exactly(client, id):
    assert_matches(client.ask(FRAME.message(id=id)), {**REPLY, "id": id})


@pytest.mark.parametrize("count", [32, "all"])
def test_frames_back_to_back(daemon, count):
    sent = [frames.random_frame(seed, 720, 540) for seed in range(32)]
    header = {"width": 720, "height": 540, "frames": count, "id": "run"}
    replies = daemon.exchange(header, *(frame.data for frame in sent))
    assert_matches(replies, [{**oracle.measure(frame), "seq": index, "index": index, "id": "run"}
                             for index, frame in enumerate(sent)])


def test_messages_follow_a_counted_run(daemon):
    replies = daemon.exchange(FRAME.message(frames=2), FRAME.data, FRAME)
    assert [(reply["seq"], reply.get("index")) for reply in replies] == [(0, 0), (1, 1), (2, None)]


def test_all_may_be_none(daemon):
    assert daemon.exchange({**FRAME.header, "frames": "all"}) == []


def test_white_space_between_messages_and_windows_line_ends(daemon):
    message = b' \r\n\t{ "width": 40, "height": 24 }\r\n' + FRAME.data + b"\n\n"
    assert_matches(daemon.exchange(message, message), [REPLY, REPLY])


def test_pixels_that_look_like_white_space_are_pixels(daemon):
    frame = frames.raw_frame(np.frombuffer(b"\n\r \t{P5\n", np.uint8).reshape(2, 4))
    assert_matches(daemon.exchange(frame, frame), [oracle.measure(frame)] * 2)


def test_replies_keep_their_order_whatever_the_frames_cost(daemon):
    heavy = frames.random_frame(5, 2000, 1500)
    expected = [oracle.measure(heavy), *[REPLY] * 50] * 4
    replies = daemon.exchange(*[heavy, *[FRAME] * 50] * 4)
    assert_matches(replies, [{**reply, "seq": seq} for seq, reply in enumerate(expected)])


def test_connections_have_different_names(daemon):
    assert len({daemon.connect().ask(FRAME)["stream"] for _ in range(20)}) == 20
