"""The set command, and commands that are refused."""

import pytest

import frames
import oracle
from expect import assert_error, assert_matches

FRAME = frames.random_frame(0)
DEFAULTS = {**oracle.DEFAULTS, "checks": [], "health": False, "replies": True,
            "max_pending": 256, "when_busy": "wait"}
REGION = {"name": "a", "x": 0, "y": 0, "width": 1, "height": 1}
TRIANGLE = {"name": "t", "polygon": [[0, 0], [10**9, 0], [0, -10**9]]}
BAD_NAMES = ["", "_a", ".", "a/b", "a b", "é", "x" * 65, 1, ["a"]]
CHANGED = {
    "stats": ["sum", "mean"], "threshold": [1, 2.5], "block": [3, 65535], "bins": 65536, "range": [-1.5, 9],
    "percentiles": [0, 99.999, 100], "motion_threshold": 0.1, "channels": "each", "stream": 'é "door"\n',
    "filters": [{"name": "subsample", "factor": 64}, {"name": "subtract_row_mean", "gain": 0.5},
                {"name": "correct", "dark": -1.5}, {"name": "correct", "dark": "d", "flat": "f", "gain": 0}],
    "regions": [REGION, {**REGION, "name": "b", "x": -9, "shape": "ellipse", "stats": [], "threshold": [1]},
                {**TRIANGLE, "stats": ["spots"], "threshold": 0}],
    "border": 65535, "labels": "0_a-Z." + "x" * 58, "min_area": 9, "max_spots": 0, "clip": False,
    "valid": [None, -0.5], "mask": "m", "max_pending": 1024, "when_busy": "drop",
}
BAD_VALUES = {
    "stats": [["nonsense"], "count", [1], {}],
    "threshold": ["1", True, [], [1] * 9, [1, "2"], [None]],
    "block": [0, -1, 65536, 1.5, "16", [1], [1, 2, 3], [0, 1], 2**32 + 16],
    "bins": [0, 65537, 2.5, [2]],
    "range": [[1, 1], [2, 1], [1], [1, 2, 3], 5, ["0", "1"]],
    "percentiles": [[-1], [100.001], [1.0005], [1] * 17, ["50"]],
    "motion_threshold": ["1", [1]],
    "channels": ["both", 1],
    "filters": [[{"name": "blur"}], [{}], [{"name": "median3"}] * 9, [{"name": "subsample", "factor": 1}],
                [{"name": "subsample", "factor": 65}], [{"name": "median3", "factor": 2}], [3],
                [{"name": "subtract_row_mean", "gain": "1"}], [{"name": "correct", "factor": 2}],
                [{"name": "correct", "dark": "../d"}], [{"name": "correct", "dark": [1]}],
                [{"name": "correct", "flat": 1}], [{"name": "correct", "gain": "g"}]],
    "border": [0, 65536, 1.5],
    "labels": BAD_NAMES,
    "min_area": [0, 2**32, 1.5],
    "max_spots": [-1, 4097, 1.5],
    "clip": [True, -1, "3"],
    "valid": [[2, 1], [], [1], [1, 2, 3], 5, ["0", None], [False, 1], {"low": 0, "high": 1}],
    "mask": BAD_NAMES,
    "regions": [[REGION, REGION], [{**REGION, "x": -2**31}], [{**REGION, "width": -1}],
                [{**REGION, "y": 0.5}], [{**TRIANGLE, "polygon": 3}],
                [{"name": "a"}], [{**REGION, "z": 0}], [{**REGION, "name": str(i)} for i in range(257)],
                [{**REGION, "shape": "circle"}], [{**REGION, "stats": ["image"]}], [{**REGION, "stats": 1}],
                [{**REGION, "threshold": []}], [{**REGION, **TRIANGLE}], [{**TRIANGLE, "shape": "ellipse"}],
                *([{"name": "t", "polygon": [[0, 0], [1, 1], *more]}]
                  for more in ([], [[0, 0]] * 63, [[0.5, 0]], [[0]], [7], [[10**9 + 1, 0]]))],
    "stream": [1, "x" * 257, "é" * 129],
    "replies": [0, "false"],
    "max_pending": [0, 1025, 1.5],
    "when_busy": ["block", True],
    "treshold": [1],
    "Block": [1],
}


def test_the_defaults(client):
    settings = client.set()
    assert settings.pop("stream") == client.ask(FRAME)["stream"]
    assert settings == DEFAULTS


def test_every_setting_is_echoed_and_restored(client):
    original = client.set()
    assert client.set(**CHANGED) == {**original, **CHANGED}
    assert client.set(**dict.fromkeys(CHANGED)) == original


def test_the_echo_can_be_sent_back(client):
    for settings in (client.set(), client.set(**CHANGED)):
        assert client.set(**settings) == settings


def test_settings_apply_from_their_place_in_the_input(daemon):
    messages, expected = [], []
    for threshold in range(0, 250, 10):
        messages += [{"op": "set", "threshold": threshold}, FRAME]
        expected += [{"type": "ok"}, {**oracle.measure(FRAME, threshold=threshold), "seq": threshold // 10}]
    assert_matches(daemon.exchange(*messages), expected)


def test_settings_belong_to_one_connection(daemon, client):
    client.set(**CHANGED)
    assert_matches(daemon.exchange(FRAME), [oracle.measure(FRAME)])


@pytest.mark.parametrize("key", BAD_VALUES)
def test_a_bad_setting_is_named_and_changes_nothing(client, key):
    original = client.set()
    for value in BAD_VALUES[key]:
        reply = client.ask({"op": "set", **CHANGED, key: value})
        assert_matches(reply, {"type": "error"}, value)
        assert_error(reply, "bad_request", key.removesuffix("s"), fatal=False)
        assert client.set() == original


@pytest.mark.parametrize("line, word", [
    (b'{"op":"reset"}', "reset"),
    (b'{"op":1}', "op"),
    (b'{"op":"set","block":1,"block":2}', "block"),
    (b'{"op":"set","threshold":1e999}', "threshold"),
    (b'{"op":"status","verbose":true}', "verbose"),
    (b'{"op":"watch","stream":7}', "stream"),
    (b'{"op":"watch","stream":"%s"}' % (b"*" * 257), "stream"),
    (b'{"op":"attach"}', "buffer"),
    (b'{"op":"detach","buffer":64}', "buffer"),
])
def test_a_bad_command_takes_no_seq_and_is_not_fatal(daemon, line, word):
    error, reply = daemon.exchange(line + b"\n", FRAME)
    assert_error(error, "bad_request", word, fatal=False)
    assert_matches(reply, {**oracle.measure(FRAME), "seq": 0})


def test_the_end_of_input_ends_a_command(daemon):
    assert_matches(daemon.exchange(b'{"op":"set","block":4}'), [{"type": "ok", "settings": {"block": 4}}])
