"""`tune`, `learn` and `forget`, and what they keep in the state folder."""

import json
import os
import threading

import numpy as np
import pytest

import footage
import frames
import oracle
from alarms import HIGH, LOW, camera, changes, leave, too_low, watch
from expect import assert_error, assert_matches
from harness import wait_until
from measuring import region
from recordings import upload

FRAME = frames.random_frame(0)
SAMPLES = FRAME.picture.planes["y"]


def tune(client, stream, **settings):
    reply = client.command("tune", stream=stream, settings=settings)
    return reply["revision"], reply["settings"]


def test_tuned_settings_lie_over_the_senders_key_by_key(daemon):
    operator, name = daemon.connect(), "laid over"
    assert operator.command("tune", stream=name) == {"type": "ok", "revision": 0, "settings": {}}
    assert name not in daemon.status()["streams"]
    assert tune(operator, name, threshold=9, stats=["max"]) == (1, {"stats": ["max"], "threshold": 9})
    assert_matches(daemon.status()["streams"][name], {"senders": 0, "revision": 1, "last": None})
    client = daemon.connect()
    own = client.command("set", stream=name, stats=["count", "block_sums"], threshold=200,
                         block=8)["settings"]
    assert own["threshold"] == 200
    assert_matches(client.ask(FRAME), {
        **oracle.measure(FRAME, stats=["count", "block_sums", "max"], threshold=9, block=8), "revision": 1})
    assert tune(operator, name, stats=None, block=4) == (2, {"threshold": 9, "block": 4})
    assert tune(operator, name, block=4, bins=None)[0] == 2
    assert client.ask({"buffer": 1, "width": 1, "height": 1})["revision"] == 2
    in_force = operator.command("status", stream=name, settings=True)["streams"][name]["settings"]
    assert in_force == {**own, "threshold": 9, "block": 4}
    assert tune(operator, name, threshold=None, block=None) == (3, {})
    reply = client.ask(FRAME)
    assert reply["count"] == (SAMPLES > 200).sum() and "revision" not in reply
    assert tune(operator, name, threshold=1)[0] == 4
    client.set(stream="another")
    assert "revision" not in client.ask(FRAME)


@pytest.mark.parametrize("start, frame", [
    (b"", FRAME.message()), (frames.json_line({**FRAME.header, "frames": "all"}), FRAME.data),
    (b"YUV4MPEG2 W40 H24 Cmono\n", b"FRAME\n" + FRAME.data)], ids=["headers", "frames all", "y4m"])
def test_the_frame_sent_after_the_answer_has_the_new_settings(start_daemon, start, frame):
    daemon = start_daemon()
    operator, client = daemon.connect(), daemon.connect()
    client.set(stream="cam")
    client.send(start)
    for threshold in range(1, 20):
        tune(operator, "cam", threshold=threshold)
        assert_matches(client.ask(frame), {"revision": threshold, "count": int((SAMPLES > threshold).sum())})


def test_no_frame_is_lost_or_measured_with_a_mixture(daemon):
    operator, client, stop = daemon.connect(), daemon.connect(), threading.Event()

    def settings_of(revision):
        return {"threshold": revision % 250, "regions": [region("r", 0, 0, 1 + revision % 40, 24)],
                "checks": [{"name": str(revision), "figure": "count", "max": -1, "for": 0}]}

    def keep_tuning():
        revision = 1
        while not stop.is_set():
            revision += 1
            tune(operator, "mixture", **settings_of(revision))

    tune(operator, "mixture", **settings_of(1))
    client.set(stream="mixture", stats=["count"])
    tuner = threading.Thread(target=keep_tuning)
    tuner.start()
    replies = []
    try:
        while len({reply["revision"] for reply in replies}) < 50:
            client.send(FRAME.message() * 100)
            replies += client.replies(100)
    finally:
        stop.set()
        tuner.join()
    assert [reply["seq"] for reply in replies] == list(range(len(replies)))
    for reply in replies:
        revision = reply["revision"]
        above = SAMPLES > revision % 250
        assert (reply["count"], reply["regions"]["r"]["count"], reply["failed"]) == (
            above.sum(), above[:, :1 + revision % 40].sum(), [str(revision)])
    last = operator.command("tune", stream="mixture")["revision"]
    assert daemon.status()["streams"]["mixture"]["alarm_names"] == [str(last)]


def test_tuned_names_mean_shared_references(start_daemon):
    daemon = start_daemon()
    operator, client = daemon.connect(), daemon.connect()
    left = np.tile(np.arange(40) < 10, (24, 1)).astype(np.uint8)
    upload(client, "plane", 1 - left)
    client.set(stream="cam", stats=["sum"], filters=[{"name": "correct", "dark": "plane"}])
    tune(operator, "cam", mask="plane")
    assert_error(client.ask(FRAME), "bad_frame", "plane", "missing", fatal=False)
    upload(operator, "plane", left, shared=True)
    assert_matches(client.ask(FRAME), {"invalid": 240, "sum": int(SAMPLES[:, 10:].sum()) - 720})


def test_tuned_alarms_need_no_sender_and_give_way_to_the_senders(daemon):
    name = "tuned alarms"
    operator, watcher = daemon.connect(), watch(daemon, name)
    tune(operator, name, health={"offline": 0.05})
    assert changes(watcher, 1) == [(name, "offline", True)]
    tune(operator, name, health=None, checks=[too_low("tuned")])
    assert changes(watcher, 1) == [(name, "offline", False)]
    client = camera(daemon, name, too_low("own"))
    assert client.ask(LOW)["alarms"] == ["tuned"]
    tune(operator, name, checks=None)
    assert_matches(daemon.status()["streams"][name], {"alarms": [], "alarm_names": ["own"]})
    assert changes(watcher, 2) == [(name, "tuned", True), (name, "tuned", False)]


def test_a_camera_that_is_named_by_a_number_goes_offline_too(start_daemon, tmp_path):
    daemon = start_daemon("--state", tmp_path)
    watcher, unnamed = watch(daemon), daemon.connect()
    for name in (unnamed.ask(HIGH)["stream"], "77"):
        tune(unnamed, name, health={"offline": 0.05})
    assert changes(watcher, 1) == [("77", "offline", True)] and watcher.silent(0.1)
    daemon.kill()
    assert changes(watch(start_daemon("--state", tmp_path), "77"), 1) == [("77", "offline", True)]


def test_forget_takes_the_tuning_from_a_running_camera(daemon):
    operator, client = daemon.connect(), camera(daemon, "retired")
    tune(operator, "retired", stats=["max"])
    assert "max" in client.ask(HIGH)
    operator.command("forget", stream="retired")
    assert not client.ask(HIGH).keys() & {"max", "revision"}
    assert tune(operator, "retired", block=2) == (1, {"block": 2})
    leave(client)
    operator.command("forget", stream="retired")
    assert "retired" not in daemon.status()["streams"]


@pytest.mark.parametrize("command, words", [
    *(({"op": "tune", "stream": "x", "settings": {"block": 2, key: value}}, [key, "tuned"]) for key,
      value in (
        ("stream", "y"), ("replies", True), ("max_pending", None), ("when_busy", "drop"))),
    ({"op": "tune", "stream": "x", "settings": {"stats": ["image"]}}, ["image"]),
    ({"op": "tune", "stream": "x", "settings": {"op": "set"}}, ["op"]),
    ({"op": "tune", "stream": "x", "settings": {"block": 0}}, ["block"]),
    ({"op": "tune", "stream": "x", "settings": []}, ["object"]),
    ({"op": "tune", "stream": "x", "block": 2}, ["block", "settings"]),
    ({"op": "tune"}, ["stream", "missing"]),
    ({"op": "tune", "stream": "x" * 257}, ["256"]), ({"op": "tune", "stream": "x\0"}, ["u0000"]),
    ({"op": "learn", "stream": "x"}, ["no stream", "x"]), ({"op": "forget", "stream": "x"}, ["no stream"]),
    ({"op": "forget", "stream": "x", "name": "x"}, ["not both"])])
def test_refusals(client, command, words):
    assert_error(client.ask(command), "bad_request", *words, fatal=False)
    assert client.command("tune", stream="x")["revision"] == 0


def test_they_need_control(start_daemon):
    client = start_daemon(config={"listeners": [{"path": "main.sock", "control": False}]}).connect()
    client.set(stream="cam")
    for op in ("tune", "learn", "forget"):
        assert_error(client.ask({"op": op, "stream": "cam"}), "bad_request", "control", fatal=False)


def test_what_was_confirmed_survives_a_kill(start_daemon, tmp_path):
    names = ["../a/b", "", "é\n" * 85, "lifted", "forgotten"]
    settings = {"threshold": 0.1 + 0.2, "valid": [None, 1 / 3], "regions": [region('"\n', -1, 0, 9, 9)],
                "checks": [{"name": "n", "figure": ["percentiles", 2], "min": 1e-300}],
                "health": {"for": 1, "frozen": 2, "offline": 0.05, "ignore": ["dark"]}}
    daemon = start_daemon("--state", tmp_path)
    operator = daemon.connect()
    for name in names:
        tune(operator, name, block=2)
        assert tune(operator, name, **settings, block=None) == (2, settings)
    tune(operator, "lifted", **dict.fromkeys(settings))
    operator.command("forget", stream="forgotten")
    daemon.kill()

    assert sorted(os.listdir(tmp_path)) == [f"stream-{number}.json" for number in range(1, 5)]
    daemon = start_daemon("--state", tmp_path)
    operator = daemon.connect()
    assert [tune(operator, name) for name in names] == [(2, settings)] * 3 + [(3, {}), (0, {})]
    assert changes(watch(daemon, "../*"), 1) == [("../a/b", "offline", True)]
    assert camera(daemon, names[2]).ask(HIGH)["revision"] == 2


def test_a_file_that_cannot_be_read_is_left_as_it_is(start_daemon, tmp_path):
    good = {"version": 1, "stream": "cam", "revision": 7, "settings": {"block": 4}}
    files = {"stream-1.json": b"\xef\xbb\xbf" + json.dumps(good, indent=2).replace("\n", "\r\n").encode(),
             "stream-2.json": json.dumps(good).encode(), "stream-3.json": b"",
             "stream-4.json": json.dumps({**good, "stream": "new", "version": 2}).encode(),
             "stream-5.json": json.dumps({**good, "stream": "bad", "settings": {"block": 0}}).encode(),
             "stream-6.scene": b'{"version":1,"stream":"cam"}\nnonsense', "stream-07.json": b"{}"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    daemon = start_daemon("--state", tmp_path)
    assert [name for name in files if f"{name} is left" not in daemon.log] == ["stream-1.json"]
    assert list(daemon.status()["streams"]) == ["cam"]
    operator = daemon.connect()
    assert tune(operator, "cam") == (7, {"block": 4})
    tune(operator, "new", block=2)
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


def test_a_tune_that_cannot_be_stored_changes_nothing(start_daemon, tmp_path):
    daemon = start_daemon("--state", tmp_path)
    client = camera(daemon, "cam")
    tune(client, "cam", stats=["max"])
    (tmp_path / ".unfinished").mkdir()
    assert_error(client.ask({"op": "tune", "stream": "cam", "settings": {"stats": ["min"]}}), "internal",
                 "state folder", fatal=False)
    assert_matches(client.ask(HIGH), {"revision": 1, "max": 200})
    assert json.loads((tmp_path / "stream-1.json").read_text())["settings"] == {"stats": ["max"]}


def test_scenes_wait_for_a_slow_disk_in_a_short_queue_of_their_own(start_daemon, tmp_path):
    def show(names, seconds):
        for name in names:
            client.send({"op": "set", "stream": f"cam{name}"})
            client.send(b"".join(picture.message(captured=second) for second in seconds))
            line = client.replies(1 + len(seconds))[-1]
        assert line["health"]["match"] is not None

    def scenes():
        return len(list(tmp_path.glob("*.scene")))

    daemon = start_daemon("--state", tmp_path)
    picture = frames.raw_frame(footage.Signal(96, 64).samples(footage.drawn_scene(96, 64)))
    client, operator = camera(daemon, "first", health=True), daemon.connect()
    os.mkfifo(tmp_path / ".unfinished")  # the first write waits for a reader, and then fails
    try:
        show(range(300), range(4))
        operator.send({"op": "tune", "stream": "other", "settings": {"block": 2}})
        assert operator.silent(0.3)
    finally:
        with open(tmp_path / ".unfinished", "rb") as pipe:
            pipe.read()
    assert operator.reply()["revision"] == 1
    assert int(next(tmp_path.glob("*.json")).stem.partition("-")[2]) < 256
    wait_until(lambda: scenes() == 256)
    show(range(257, 300), [4])
    wait_until(lambda: scenes() == 299)
