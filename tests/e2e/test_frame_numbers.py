"""The header fields `number`, `captured` and `full_scale`."""

import re

import numpy as np
import pytest

from containers import jpeg
from expect import assert_error, assert_matches
from frames import json_line, random_frame, raw_frame
from harness import SharedBuffer

FRAME = random_frame(0, 4, 2)
NO_JPEG = {"format": "jpeg", "size": 4}


def numbered(*numbers):
    return [FRAME.message(number=number) for number in numbers]


def gaps(replies):
    return [(reply.get("number"), reply.get("missed")) for reply in replies if reply["type"] != "ok"]


def test_gaps_are_counted_and_a_lower_number_starts_afresh(daemon):
    replies = daemon.exchange(*numbered(7, 8, 11, None, 13, 13, 2, 4, 2**64 - 1), stream="gaps")
    assert gaps(replies) == [(7, None), (8, None), (11, 2), (None, None), (13, 1), (13, None), (2, None),
                             (4, 1), (2**64 - 1, 2**64 - 6)]
    daemon.exchange(*numbered(0, 5), stream="gaps")
    assert daemon.status()["streams"]["gaps"]["missed"] == 2**64 - 1


def test_errors_carry_the_gap_and_status_adds_them_up(daemon):
    watcher = daemon.watch("lossy")
    replies = daemon.exchange(*numbered(1), json_line({**NO_JPEG, "number": 4, "captured": 2.5}) + b"junk",
                              {"buffer": 3, "width": 0, "number": 6}, *numbered(7),
                              FRAME.message(number=10)[:-1], stream="lossy")
    assert [reply.get("code") for reply in replies] == [None, "bad_frame", "bad_request", None, "truncated"]
    assert gaps(replies) == [(1, None), (4, 2), (6, 1), (7, None), (10, 2)]
    assert replies[1]["captured"] == 2.5
    assert watcher.replies(5) == replies
    assert daemon.status()["streams"]["lossy"]["missed"] == 5


def test_only_a_change_of_stream_starts_afresh(daemon):
    replies = daemon.exchange(*numbered(1), {"op": "set", "stream": "a", "block": 2}, *numbered(3),
                              {"op": "set", "stream": "b"}, *numbered(9, 11), stream="a")
    assert gaps(replies) == [(1, None), (3, 1), (9, None), (11, 1)]


def test_a_run_counts_up(client, closing):
    client.attach(0, closing(SharedBuffer(4096)))
    client.send(FRAME.message(number=5, frames=2) + FRAME.data)
    client.send({**FRAME.header, "buffer": 0, "number": 9, "frames": 2})
    client.send(FRAME.message(number=11))
    assert gaps(client.finish()) == [(5, None), (6, None), (9, 2), (10, None), (11, None)]


@pytest.mark.parametrize("sent, returned", [
    ("1798193980.123456", "1798193980.123456"), ("0", "0.000000"), ("-0.25", "-0.250000"),
    ("1.9999996", "2.000000"), ("12e-6", "0.000012"), ("99999999999.000001", "99999999999.000001")])
def test_captured_comes_back_to_the_microsecond(client, sent, returned):
    client.send(f'{{"width":1,"height":1,"captured":{sent}}}\na'.encode())
    assert re.search(r'"captured":([^,]*),', client.line().decode())[1] == returned


@pytest.mark.parametrize("fields", [
    {"number": -1}, {"number": 1.5}, {"number": 2**64}, {"number": "1"}, {"captured": "now"},
    {"captured": 1e13}, {"captured": 1, "frames": 1}, {"full_scale": 0}, {"full_scale": 2.5},
    {"full_scale": 1, "format": "gray32f"}], ids=str)
def test_a_bad_field_is_named(daemon, fields):
    [error] = daemon.exchange(FRAME.message(**fields))
    assert_error(error, "bad_message", f'"{next(iter(fields))}"', fatal=True)


def test_full_scale_sets_the_defaults_of_its_own_frame(daemon):
    samples = np.random.default_rng(0).integers(0, 1001, (24, 40)).astype(np.uint16)
    frame = raw_frame(samples)
    replies = daemon.exchange(frame.message(full_scale=1000), frame, stats=["count", "histogram"], bins=7)
    assert_matches(replies, [
        {"count": int((samples > scale / 2).sum()),
         "histogram": np.histogram(samples, 7, (0, scale + 1))[0].tolist()} for scale in (1000, 65535)])


def test_full_scale_of_a_jpeg(daemon):
    photo = jpeg(0, "-grayscale")
    [reply] = daemon.exchange({"format": "jpeg", "size": len(photo.data), "full_scale": 200}, photo.data)
    assert reply["count"] == (photo.picture.planes["y"] > 100).sum()
