"""Cameras' oddities: the outside cases with their answers, and each of their kinds built afresh."""

import json
import re

import numpy as np
import pytest

from containers import FRAMINGS, assert_measured, assert_stream_holds, jpeg, part, segment, sized
from expect import assert_error, assert_matches
from harness import SHARED, need_shared
from splits import send_in_pieces

END = b"\xff\xd9"
OUTSIDE = [f"{folder}/{path.name}" for folder in ("cases", "inputs")
           for path in sorted(SHARED.glob(f"{folder}/*.bin"))]


def assert_answered(replies, case):
    """A text may be given as {"matches": PATTERN}."""
    assert len(replies) == len(case["replies"]), replies
    for reply, expected in zip(replies, case["replies"]):
        patterns = {key: value["matches"] for key, value in expected.items()
                    if isinstance(value, dict) and "matches" in value}
        assert_matches(reply, {key: expected[key] for key in expected.keys() - patterns}, case["about"])
        for key, pattern in patterns.items():
            assert re.search(pattern, reply[key], re.IGNORECASE), (case["about"], reply[key])


@pytest.mark.parametrize("name", OUTSIDE or ["cases/none"])
def test_an_outside_case(daemon, name):
    path = need_shared(name)
    cases = map(json.loads, path.with_name("expected.jsonl").read_text().splitlines())
    case, data = next(case for case in cases if case["file"] == path.name), path.read_bytes()
    assert_answered(daemon.exchange(data), case)
    cuts = sorted(np.random.default_rng(0).choice(range(1, len(data)), min(len(data) - 1, 60), replace=False))
    assert_answered(send_in_pieces(daemon, data, cuts), case)


@pytest.fixture(scope="module")
def odd():
    return jpeg(1)


@pytest.fixture(scope="module")
def good():
    return jpeg(2, "-optimize")


@pytest.fixture(params=FRAMINGS)
def send_among_good_frames(request, daemon, good):
    """Returns the reply to the data, once those before and after it have proved unharmed."""
    def send(data):
        before, reply, after = daemon.exchange(*map(FRAMINGS[request.param], [good.data, data, good.data]))
        assert_measured([before, after], [good.picture] * 2)
        assert [before["seq"], reply["seq"], after["seq"]] == [0, 1, 2]
        return reply
    return send


def inserted(data, extra, before):
    return data.replace(before, extra + before, 1)


HARMLESS = {
    "no Huffman tables": lambda data: data[:data.index(b"\xff\xc4")] + data[data.index(b"\xff\xda"):],
    "a thumbnail": lambda data: data[:2] + segment(0xE1, b"Exif\0\0" + data) + data[2:],
    "markers in a last comment": lambda data: data[:-2] + segment(0xFE, END + b"\xff\xd8") + END,
    "fill bytes": lambda data: inserted(data[:-2], b"\xff\xff", b"\xff\xc0") + b"\xff" + END,
    "zero padding": lambda data: data.ljust(20000, b"\0"),
    "stale padding": lambda data: data + data[-500:],
    "two end markers": lambda data: data + END,
}


@pytest.mark.parametrize("oddity", HARMLESS)
def test_a_harmless_oddity(send_among_good_frames, odd, oddity):
    reply = send_among_good_frames(HARMLESS[oddity](odd.data))
    assert_measured([reply], [odd.picture])
    assert "warning" not in reply and "skipped_bytes" not in reply


@pytest.mark.parametrize("marker", [b"\xff\xe0", b"\xff\xc0", b"\xff\xda", END])
def test_stray_bytes_are_a_warning(send_among_good_frames, odd, marker):
    reply = send_among_good_frames(inserted(odd.data, b"stray bytes, many of them", marker))
    assert_measured([reply], [odd.picture])
    assert "extraneous" in reply["warning"]


DAMAGE = {
    "cut": lambda data: data[:-200],
    "cut and padded": lambda data: data[:-200] + bytes(3000),
    "cut and ended": lambda data: data[:-200] + END,
    "cut before its pixels": lambda data: data[:data.index(b"\xff\xda")],
    "a lost packet": lambda data: data[:-400] + data[-100:],
    "a false marker": lambda data: data[:-200] + b"\xff\xc4\x7f\x7f" + data[-196:],
    "an early end marker": lambda data: data[:-200] + END + data[-198:],
    "no quantisation tables": lambda data: data[:data.index(b"\xff\xdb")] + data[data.index(b"\xff\xc0"):],
    "nothing inside": lambda data: data[:2] + END,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_frame_is_refused(send_among_good_frames, odd, damage):
    assert_error(send_among_good_frames(DAMAGE[damage](odd.data)), "bad_frame", "JPEG", fatal=False)


@pytest.mark.parametrize("offset, value, word", [
    (4, 12, "12-bit"), (9, 4, "CMYK"), (1, 0xC3, "lossless"), (1, 0xC5, "hierarchical"), (1, 0xF7, "JPEG-LS"),
    (6, 0, "DNL"),
])
def test_an_unsupported_kind_is_named(send_among_good_frames, odd, offset, value, word):
    data = bytearray(odd.data)
    data[data.index(b"\xff\xc0") + offset] = value
    assert_error(send_among_good_frames(bytes(data)), "bad_frame", word, fatal=False)


def test_a_small_jpeg_that_claims_a_huge_picture(send_among_good_frames, odd):
    at = odd.data.index(b"\xff\xc0") + 5
    reply = send_among_good_frames(odd.data[:at] + b"\xf0\0\xf0\0" + odd.data[at + 4:])
    assert_error(reply, "too_large", "frame_bytes", fatal=False)


def test_a_header_must_agree_with_its_jpeg(daemon, good):
    *refused, reply = daemon.exchange(sized(good.data, width=44, height=29), sized(good.data, height=30),
                                      sized(b"no JPEG"), sized(good.data, width=43))
    assert_matches(refused, [{"code": "bad_frame", "fatal": False}] * 3)
    assert_measured([reply], [good.picture])


def test_a_command_may_follow_a_padded_jpeg(daemon, odd):
    first, ok, second = daemon.exchange(odd.data + bytes(9000) + b"\r\n", {"op": "set", "block": 5}, odd.data)
    assert_measured([first], [odd.picture])
    assert_measured([second], [odd.picture], block=ok["settings"]["block"])
    assert len(second["block_sums"]) == 6


MULTIPART = {
    "no length": lambda data: part(data, "Content-Type: image/jpeg"),
    "too short a length": lambda data: part(data, "Content-Length: 100"),
    "too long a length": lambda data: part(data, "Content-Length: 100000"),
    "no boundary": lambda data: b"content-type: image/jpeg\n\n" + data,
    "a blank line first": lambda data: b"\r\n" + part(data),
    "event parts": lambda data: part(b'{"op":"status"}\n', "Content-Type: application/json") + part(data),
    "sound parts": lambda data: part(b"\x7f\xff\xd8\x7e" * 200, "Content-Type: audio/basic") + part(data),
}


@pytest.mark.parametrize("oddity", MULTIPART)
def test_multipart(daemon, odd, good, oddity):
    stream = MULTIPART[oddity](odd.data) + MULTIPART[oddity](good.data) + b"--frame--\r\n"
    assert_stream_holds(daemon, stream, [odd.picture, good.picture])


def test_long_skips_are_reported(daemon, good):
    replies = daemon.exchange(good.data, b"x" * 4096, good.data, b"x\0" * 4097, good.data, b"x" * 5000)
    assert_measured(replies[:3], [good.picture] * 3)
    assert [reply.get("skipped_bytes") for reply in replies[:3]] == [None, None, 4097]
    assert_error(replies[3], "bad_frame", 5000, fatal=False)


def test_a_frame_is_answered_before_the_next_boundary(client, good):
    assert_measured([client.ask(part(good.data)[:-2])], [good.picture])
