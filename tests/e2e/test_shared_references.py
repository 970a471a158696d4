"""Shared references, recordings of another connection's stream, and who has control."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from containers import jpeg
from expect import assert_error, assert_matches
from frames import json_line, raw_frame
from harness import Client, wait_until
from recordings import KEEPS, assert_same, fetch, kept, kinds, messages, planes, record, tap, upload

A, B, C = planes(0, 3)
NOBODY = 65534


@pytest.fixture
def daemon(start_daemon):
    return start_daemon("--threads", 1)


def test_a_shared_reference_outlives_its_maker_and_an_own_one_hides_it(daemon, client):
    assert daemon.status()["references"] == {}
    daemon.exchange(messages(record("r", shared=True, frames=2, keep="min"), A, B))
    assert daemon.status()["references"] == {"r": {"width": 40, "height": 24, "frames": 2}}
    client.set(stats=["sum"], filters=[{"name": "correct", "dark": "r"}])

    def dark_in_use():
        return int(C.sum()) - client.ask(raw_frame(C))["sum"]
    assert dark_in_use() == np.minimum(A, B).sum()
    upload(client, "r", A)
    upload(daemon.connect(), "r", B, shared=True)
    assert dark_in_use() == A.sum()
    client.command("forget", name="r")
    assert dark_in_use() == B.sum()
    client.command("forget", name="r")
    assert client.ask(raw_frame(C))["code"] == "bad_frame" and daemon.status()["references"] == {}


def test_an_unfinished_shared_recording_is_logged_and_changes_nothing(daemon, client):
    upload(client, "r", A, shared=True)
    replies = daemon.exchange(messages(record("r", shared=True, frames=3), B, C))
    assert kinds(replies) == ["ok", "frame", "frame"]
    daemon.wait_for_log("2 of 3 frames")
    assert_same(fetch(client, "r"), A)


def controls(client):
    answers = [client.ask(command) for command in (
        record("x", shared=True), record("x", stream="none", timeout=0.001),
        {"op": "forget", "name": "kept"})]
    [refused] = {"needs control" in answer.get("message", "") for answer in answers}
    assert not refused or kinds(answers) == ["bad_request"] * 3
    return not refused


@pytest.mark.parametrize("keys, owner, stranger", [
    ({}, True, False), ({"watch": False}, False, False), ({"control": False}, False, False),
    ({"control": True, "watch": False}, True, True)], ids=str)
@pytest.mark.parametrize("is_owner", [True, False], ids=["owner", "stranger"])
def test_control(start_daemon, keys, owner, stranger, is_owner):
    if not is_owner and os.geteuid() != 0:
        pytest.skip("only root can connect as another user")
    daemon = start_daemon(config={"listeners": [{"path": "main"}, {"path": "tried", "mode": "0666", **keys}]})
    upload(daemon.connect(), "kept", A, shared=True)
    daemon.folder.chmod(0o755)
    user = os.geteuid()
    os.seteuid(user if is_owner else NOBODY)
    try:
        client = daemon.connect("tried")
    finally:
        os.seteuid(user)
    assert_same(fetch(client, "kept"), A)
    upload(client, "own", B)
    client.command("forget", name="own")
    assert controls(client) == (owner if is_owner else stranger)
    assert ("kept" in daemon.status()["references"]) != (owner if is_owner else stranger)


def test_several_recordings_take_a_streams_next_frames(daemon, client):
    samples = planes(1, 200)
    client.set(stream="camera", stats=["sum"], valid=[10, None])
    client.ask(raw_frame(A))
    recorders = {keep: tap(daemon, "r", "camera", frames=150, keep=keep) for keep in KEEPS}
    filtered = tap(daemon, "f", "camera", frames=2, filtered=True, shared=True)
    daemon.exchange(raw_frame(B), stream="another")
    client.send(messages(record("own", measure=False), C, *samples))
    assert [reply["sum"] for reply in client.finish()[2:]] == [plane[plane >= 10].sum() for plane in samples]
    for keep, recorder in recorders.items():
        assert recorder.reply()["type"] == "ok"
        assert_same(fetch(recorder, "r"), kept(keep, samples[:150]))
    assert filtered.reply()["type"] == "ok"
    seen = [np.where(plane < 10, np.nan, plane) for plane in samples[:2]]
    assert_same(fetch(daemon.connect(), "f"), kept("mean", seen))


def test_a_recording_follows_the_name_over_reconnections_and_damaged_frames(daemon):
    photos = [jpeg(seed, "-grayscale") for seed in range(3)]
    cut = json_line({"format": "jpeg", "size": len(photos[0].data) - 200}) + photos[0].data[:-200]
    recorder = tap(daemon, "r", "camera", frames=2)
    daemon.exchange(cut, photos[0].data, stream="camera")
    daemon.exchange(cut + photos[1].data + photos[2].data, stream="camera")
    assert recorder.reply()["type"] == "ok"
    assert_same(fetch(recorder, "r"), kept("mean", [photo.picture.planes["y"] for photo in photos[:2]]))


@pytest.mark.parametrize("keys, settings, second, word", [
    ({}, {}, B[1:], "40x23"), ({"timeout": 2, "frames": 3}, {}, B, "2 of 3"),
    ({"filtered": True}, {"filters": ["median3"]}, B.T.copy(), "24x40"),
    ({"filtered": True}, {"filters": [{"name": "subsample", "factor": 2}]}, B, "subsample"),
    ({"keep": "variance"}, {}, B, "reference_total_bytes")],
    ids=["size", "timeout", "filtered size", "subsample", "limit"])
def test_what_ends_the_recording_leaves_the_camera_alone(start_daemon, keys, settings, second, word):
    daemon = start_daemon("--threads", 1, config={"limits": {"reference_total_bytes": 16 * A.size}})
    recorder = tap(daemon, "r", "camera", **{"frames": 2, **keys})
    replies = daemon.exchange(messages(A, second), stream="camera", **settings)
    assert_matches(replies, [{key: reply[key] for key in ("type", "count", "block_sums")}
                             for reply in daemon.exchange(messages(A, second), **settings)])
    assert_error(recorder.reply(), "bad_request", "camera", word, fatal=False)
    assert fetch(recorder, "r") is None


def test_recordings_of_one_stream_are_bounded_and_end_with_their_connections(daemon):
    recorders = [tap(daemon, "gone", "camera", shared=True, timeout=1000) for _ in range(8)]
    assert_error(tap(daemon, "r", "camera").reply(), "bad_request", "8 recordings", fatal=False)
    for recorder in recorders:
        recorder.close()
    wait_until(lambda: daemon.status()["connections"] == 2, "the recorders to go")
    half_closed = tap(daemon, "r", "camera", shared=True)
    half_closed.socket.shutdown(1)
    daemon.exchange(raw_frame(A), stream="camera")
    assert kinds(half_closed.rest()) == ["ok"]
    assert list(daemon.status()["references"]) == ["r"]


def test_a_stop_in_mid_recording(daemon, client):
    recorder = tap(daemon, "r", "camera", frames=5, timeout=1000)
    client.send(messages({"op": "set", "stream": "camera"}, record("own", frames=5, shared=True), A))
    client.replies(3)
    daemon.signal(signal.SIGTERM)
    assert kinds(client.rest()) == ["shutdown"]
    error, last = recorder.rest()
    assert_error(error, "bad_request", "stopping", fatal=False)
    assert last["code"] == "shutdown"
    daemon.close_clients()
    assert daemon.wait() == 0


def test_cameras_never_see_half_of_a_reference_that_others_keep_replacing(start_daemon, tmp_path):
    daemon = start_daemon("--threads", 4, "--state", tmp_path / "state")
    shape, stopping = (120, 160), threading.Event()
    upload(daemon.connect(), "dark", np.zeros(shape, np.uint8), shared=True)

    def camera():
        with Client(daemon.path) as client:
            client.set(stream="camera", stats=["min", "max"], filters=[{"name": "correct", "dark": "dark"}])
            while not stopping.is_set():
                client.send(messages(*[np.full(shape, 100, np.uint8)] * 8))
                assert all(reply["min"] == reply["max"] for reply in client.replies(8))

    def operator(level):
        with Client(daemon.path) as client:
            for _ in range(20):
                upload(client, "dark", np.full(shape, level, np.uint8), shared=True)
                client.command(**record("sum", stream="camera", frames=7, keep="sum", timeout=60))
                assert_same(fetch(client, "sum"), np.full(shape, 700))

    with ThreadPoolExecutor(6) as pool:
        cameras = [pool.submit(camera) for _ in range(3)]
        try:
            list(pool.map(operator, (1, 2, 3)))
        finally:
            stopping.set()
        for finished in cameras:
            finished.result()
