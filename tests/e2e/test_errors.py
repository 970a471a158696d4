"""Fatal errors: each comes after the earlier frames' answers, and ends only its own connection."""

import pytest

import frames
import oracle
from expect import assert_error, assert_matches

FRAME = frames.random_frame(0)
REPLY = oracle.measure(FRAME)


def fatal_error(daemon, *messages):
    neighbour = daemon.connect()
    *answers, error = daemon.exchange(FRAME, FRAME, *messages)
    assert_matches([*answers, neighbour.ask(FRAME)], [REPLY] * 3)
    return error


@pytest.mark.parametrize("fields, word", [
    ({"width": 0}, "width"), ({"width": -4}, "width"), ({"width": 1.5}, "width"),
    ({"height": "24"}, "height"), ({"format": "gray7"}, "gray7"), ({"format": 8}, "format"),
    ({"stride": 39}, "stride"),
    ({"size": 959}, "size"), ({"bayer": "rgbg"}, "bayer"), ({"bayer": "rggb", "format": "rgb24"}, "bayer"),
    ({"id": 2**64}, "id"), ({"id": -2**63 - 1}, "id"), ({"id": 1.5}, "id"), ({"id": "x" * 257}, "id"),
    ({"id": [1]}, "id"), ({"frames": -1}, "frames"), ({"frames": "some"}, "frames"), ({"Width": 40}, "Width"),
    ({"offset": 0}, "offset"), ({"format": "jpeg"}, "size"),
], ids=str)
def test_a_bad_header_that_bytes_follow(daemon, fields, word):
    error = fatal_error(daemon, FRAME.message(**fields), FRAME)
    assert_error(error, "bad_message", word, fatal=True)
    assert error["seq"] == 2


@pytest.mark.parametrize("message", [
    b"hello\n", b"[1]\n", b"{\n", b"{}\n", b'{"width":1}\n', b'{"op":"status"} junk\n', b"{'op':'status'}\n",
    b'{"width":1,"width":1,"height":1}\n\0', b'{"width":1,"height":1,"id":"\xff"}\n\0',
    b'{"op":"sta\0tus"}\n', b'{"a":' + b"[" * 30000 + b"\n",
], ids=lambda message: ascii(message[:30]))
def test_a_bad_message(daemon, message):
    assert_error(fatal_error(daemon, message, FRAME), "bad_message", fatal=True)


def test_input_that_ends_inside_a_frame(daemon):
    error = fatal_error(daemon, FRAME.message(id="cut")[:-60])
    assert_error(error, "truncated", 900, 960, fatal=True)
    assert_matches(error, {"seq": 2, "id": "cut"})
    assert error["stream"].isdigit()


def test_input_that_ends_after_a_header(daemon):
    assert_error(fatal_error(daemon, FRAME.header), "truncated", fatal=True)


@pytest.mark.parametrize("count, rest", [(3, b""), (3, b"x"), ("all", b"x")])
def test_input_that_ends_before_the_last_of_a_run(daemon, count, rest):
    *answers, error = daemon.exchange(FRAME.message(frames=count), FRAME.data, rest)
    assert_matches(answers, [REPLY] * 2)
    assert_error(error, "truncated", fatal=True)


def test_the_error_can_be_read_by_a_client_that_kept_writing(client):
    client.send_unread(FRAME.message() + b"?" * 5_000_000)
    answer, error = client.rest()
    assert_matches(answer, REPLY)
    assert_error(error, "bad_message", fatal=True)


def test_no_input_gets_no_reply(daemon):
    assert daemon.exchange() == daemon.exchange(b"\r\n \n") == []
