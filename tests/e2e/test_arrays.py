"""Long results as binary arrays in an attached buffer."""

import os
import re

import numpy as np
import pytest

import frames
import oracle
from arrays import LONG, spelled_out
from expect import assert_error, assert_matches
from harness import SharedBuffer
from measuring import region, upload

SIZE, START = 1 << 20, 300_003
RANGE = {"buffer": 1, "offset": START, "size": 200_000}
FRAME = frames.random_frame(0)
IN_BUFFER = {**FRAME.header, "buffer": 1}
NEEDED = 5 + 2 * 3 * 4 + 24 * 8  # for FRAME at START, with the default statistics


@pytest.fixture
def buffer(client, closing):
    shared = closing(SharedBuffer(SIZE))
    shared.write(0, FRAME.data.ljust(SIZE, b"\xaa"))
    client.attach(1, shared)
    return shared


def ask(client, buffer, message):
    places = []
    reply = spelled_out(client.ask(message), bytes(buffer.memory), places)
    ends = [START] + [end for _, end in places]
    assert [start for start, _ in places] == [-(-end // 8) * 8 for end in ends[:-1]]
    assert set(buffer.memory[len(FRAME.data):START] + buffer.memory[ends[-1]:]) == {0xAA}
    return reply


@pytest.mark.parametrize("format", ["gray8", "gray16", "gray16s", "gray32", "gray32s", "gray32f", "yuv420p"])
def test_arrays_hold_what_the_line_would_and_watchers_still_get_that(daemon, client, buffer, format):
    labels = np.arange(21 * 33).reshape(21, 33) % 5 * 2
    mask = np.arange(21)[:, None].repeat(33, 1) == 4
    references = {"labels": labels, "mask": mask}
    settings = {"stats": [*LONG, "mean", "motion", "image"], "channels": "each", "block": [4, 8], "bins": 7,
                "labels": "labels", "mask": "mask", "stream": '{"offset":1}',
                "regions": [region("offset", 1, 2, 9, 7), region("outside", 50, 0, 4, 4),
                            region("own", 0, 0, 5, 5, stats=["histogram"])]}
    upload(client, references)
    client.set(**settings)
    watcher, judge = daemon.watch(), oracle.Oracle(references, **settings)
    for seed in range(2):
        frame = frames.random_frame(seed, 33, 21, format)
        reply = ask(client, buffer, frame.message(arrays=RANGE))
        assert_matches(reply, judge.measure(frame))
        for channel in reply["channels"].values():
            del channel["image"]
        assert_matches(watcher.reply(), reply)


def test_an_integer_planes_arrays_equal_the_text(client, buffer):
    client.set(stats=LONG[:4])
    frame = frames.random_frame(1, 33, 21, "gray16s")
    binary, text = ask(client, buffer, frame.message(arrays=RANGE)), client.ask(frame)
    assert [binary[key] for key in LONG[:4]] == [text[key] for key in LONG[:4]]
    assert client.ask(frame.message(arrays=RANGE))["block_sums"] == {"offset": START + 5, "shape": [2, 3],
                                                                     "dtype": "<i4"}


@pytest.mark.parametrize("width", [40, 600], ids=["copied on the loop", "copied by a worker"])
def test_watchers_never_see_what_the_client_writes_there(daemon, client, closing, width):
    frame, shared = frames.random_frame(1, width, 200), closing(SharedBuffer(5 * SIZE))
    settings = {"stats": ["block_sums"], "block": 1, "stream": "overwritten"}
    client.attach(2, shared)
    client.set(**settings)
    watcher = daemon.watch("overwritten")
    for offset in range(0, 5 * SIZE, SIZE):
        client.send(frame.message(arrays={"buffer": 2, "offset": offset, "size": SIZE}))
        shared.write(offset, os.urandom(SIZE))
    assert_matches(watcher.replies(5), [oracle.measure(frame, **settings)] * 5)


@pytest.mark.parametrize("stats", [["block_sums"], ["block_sums", "motion"]], ids="+".join)
def test_long_arrays_of_many_frames_at_every_alignment(client, closing, stats):
    room, count = 100_008, 16
    shared = closing(SharedBuffer(count * room))
    sent = [frames.random_frame(seed, 722, 540) for seed in range(count)]
    client.attach(2, shared)
    client.set(block=4, stats=stats)
    judge = oracle.Oracle(block=4, stats=stats)
    for _ in range(3):  # on a GPU, the first totals come down before their memory is pinned
        shared.write(0, bytes(count * room))
        for i, frame in enumerate(sent):
            client.send(frame.message(arrays={"buffer": 2, "offset": i * room, "size": room}))
        for frame in sent:
            assert_matches(spelled_out(client.reply(), shared.memory, []), judge.measure(frame))


def test_arrays_are_not_limited_by_reply_bytes(start_daemon, closing):
    client = start_daemon(config={"limits": {"reply_bytes": 2000}}).connect()
    client.attach(1, closing(SharedBuffer(SIZE)))
    client.set(block=1)
    assert_error(client.ask(FRAME), "too_large", "reply_bytes", fatal=False)
    assert client.ask(FRAME.message(arrays=RANGE))["block_sums"]["shape"] == [24, 40]


def test_a_range_that_is_too_small_says_what_is_needed_or_spills(client, buffer):
    short = {**RANGE, "size": NEEDED - 1}
    error = client.ask({**IN_BUFFER, "arrays": short})
    assert_error(error, "bad_request", "too small", fatal=False)
    assert int(re.search(r"(\d+) bytes are needed", error["message"])[1]) == NEEDED
    assert_matches(client.ask({**IN_BUFFER, "arrays": {**short, "spill": True}}), oracle.measure(FRAME))
    assert set(buffer.memory[len(FRAME.data):]) == {0xAA}
    assert_matches(ask(client, buffer, {**IN_BUFFER, "arrays": {**short, "size": NEEDED, "spill": True}}),
                   oracle.measure(FRAME))
    assert_error(client.ask(FRAME.message(arrays=short)), "bad_message", str(NEEDED), fatal=True)


@pytest.mark.parametrize("fields, words", [
    ({"arrays": {**RANGE, "buffer": 2}}, ["not attached"]),
    ({"arrays": {**RANGE, "size": SIZE}}, ["does not fit", str(NEEDED)]),
    ({"arrays": {**RANGE, "offset": 2**64 - 1}}, ["does not fit"]),
    ({"arrays": {**RANGE, "offset": len(FRAME.data) - 5}}, ["overlaps the frame", str(NEEDED)]),
    ({"arrays": RANGE, "out": {"buffer": 1, "offset": START - 959}}, ["overlaps the image", str(NEEDED)]),
    ({"arrays": RANGE, "frames": 2}, ["frames"]),
    ({"arrays": {"buffer": 1}}, ["size"]), ({"arrays": {**RANGE, "size": -1}}, ["size"]),
    ({"arrays": {**RANGE, "spill": 1}}, ["spill"]), ({"arrays": {**RANGE, "shape": 1}}, ["shape"]),
    ({"arrays": 1}, ["buffer"]),
], ids=str)
def test_a_bad_range(client, buffer, fields, words):
    client.set(stats=["block_sums", "row_means", "image"])
    assert_error(client.ask({**IN_BUFFER, **fields}), "bad_request", *words, fatal=False)
    assert set(buffer.memory[len(FRAME.data):]) == {0xAA}
    assert client.ask({**IN_BUFFER, "arrays": RANGE, "out": {"buffer": 1, "offset": START - 960}})["seq"] == 1


def test_arrays_need_replies(client, buffer):
    client.set(replies=False)
    assert_error(client.ask(FRAME.message(arrays=RANGE)), "bad_message", "replies", fatal=True)
