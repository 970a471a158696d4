"""The engine fails, or is slow, in each of its calls for references."""

import signal

import numpy as np
import pytest

from expect import assert_error
from faulty import HELD, HOLDING, NO_MEMORY, troubled
from frames import raw_frame
from recordings import (assert_same, fetch, kept, kinds, messages, planes, record, tap, try_upload, upload,
                        values_of)

[A] = planes(0)
FALLIBLE = ["start_recording", "add", "finish_recording", "hold"]


@pytest.mark.parametrize("call", ["start_recording", "finish_recording", "hold"])
def test_no_memory_is_the_frames_error_and_ends_the_recording(start_faulty, call):
    plane = troubled(call, "no memory")
    client = start_faulty(config={"limits": {"reference_total_bytes": 4 * A.size + 8 * plane.size}}).connect()
    upload(client, "r", A)
    for _ in range(3):
        assert_error(try_upload(client, "r", plane), "internal", "injected", fatal=False)
        assert "count" in client.ask(raw_frame(plane))
    assert_same(fetch(client, "r"), A)


def test_frames_of_a_lost_batch_do_not_count(start_faulty):
    samples = planes(1, 4, (77, 100), np.uint8)
    for plane in samples:
        plane[0, 0] = 0
    client = start_faulty().connect()
    client.set(max_pending=1)
    lost = NO_MEMORY.message()
    client.send(messages(record("r", frames=3), lost, samples[0], lost, samples[1], lost, *samples[2:],
                         {"op": "fetch", "name": "r"}))
    replies = client.finish()
    assert kinds(replies) == ["ok", *["internal", "frame"] * 3, "frame", "ok"]
    assert_same(values_of(replies[-1]), kept("mean", samples[:3]))


@pytest.mark.parametrize("call", FALLIBLE)
def test_no_memory_for_a_recording_of_a_stream_leaves_the_camera_alone(start_faulty, call):
    daemon, plane = start_faulty("--threads", 1), troubled(call, "no memory")
    recorder = tap(daemon, "r", "camera", frames=2)
    replies = daemon.exchange(messages(plane, plane, plane), stream="camera", stats=["sum"])
    assert [reply["sum"] for reply in replies] == [plane.sum()] * 3
    assert_error(recorder.reply(), "bad_request", "injected", fatal=False)


@pytest.mark.parametrize("call", FALLIBLE)
def test_a_broken_engine_stops_the_daemon(start_faulty, tmp_path, call):
    daemon = start_faulty("--state", tmp_path / "state")
    client = daemon.connect()
    client.send(messages(record("r", shared=True), troubled(call, "broken")))
    assert kinds(client.rest()) == ["ok", "internal", "shutdown"]
    client.close()
    assert daemon.wait() == 1 and "injected" in daemon.log
    assert not list((tmp_path / "state").iterdir())


@pytest.mark.parametrize("call", [*FALLIBLE, "drop_recording", "release"])
def test_a_slow_call_holds_up_no_other_client(start_faulty, call):
    daemon, plane = start_faulty("--threads", 2), troubled(call, "held")
    client = daemon.connect()
    daemon.hold(client, messages(record("r"), plane, {"op": "fetch", "name": "r"},
                                 {"op": "forget", "name": "r"}))
    for other in [daemon.connect() for _ in range(4)]:
        assert other.ask(raw_frame(A))["type"] == "frame"
    daemon.release()
    replies = client.finish()
    assert kinds(replies) == ["ok", "frame", "ok", "ok"]
    assert_same(values_of(replies[2]), plane)


def fall_behind_with_freeing(start_faulty):
    """A daemon with no references, but with more than its limit of them still to be freed."""
    plane = troubled("drop_recording", "held")
    daemon = start_faulty("--threads", 1, config={"limits": {"reference_total_bytes": 16 * plane.size}})
    for _ in range(2):
        assert kinds(daemon.exchange(messages(record("r", frames=2), plane))) == ["ok", "frame"]
    daemon.wait_for_log(HOLDING)
    return daemon


@pytest.mark.parametrize("measure", [True, False])
def test_a_recording_waits_for_memory_that_is_being_freed(start_faulty, measure):
    daemon = fall_behind_with_freeing(start_faulty)
    client = daemon.connect()
    client.command(**record("r", measure=measure))
    client.send(raw_frame(A))
    assert kinds(daemon.exchange(raw_frame(A))) == ["frame"]
    assert client.silent()
    daemon.release()
    assert client.reply()["type"] == "frame"
    assert_same(fetch(client, "r"), A)


def test_a_camera_does_not_wait_for_memory_that_is_being_freed(start_faulty):
    daemon = fall_behind_with_freeing(start_faulty)
    recorder = tap(daemon, "r", "camera")
    assert kinds(daemon.exchange(raw_frame(A), stream="camera")) == ["frame"]
    assert_error(recorder.reply(), "bad_request", "being freed", "try again", fatal=False)


def test_a_camera_does_not_wait_for_the_reference(start_faulty):
    daemon, plane = start_faulty("--threads", 1), troubled("finish_recording", "held")
    recorder = tap(daemon, "r", "camera")
    assert kinds(daemon.exchange(messages(*[plane] * 5), stream="camera")) == ["frame"] * 5
    daemon.wait_for_log(HOLDING)
    assert recorder.silent()
    daemon.release()
    assert recorder.reply()["type"] == "ok"


def test_a_camera_drops_nothing_while_a_recording_of_it_is_set_up(start_faulty):
    daemon, plane = start_faulty("--threads", 1), troubled("start_recording", "held")
    recorder, camera = tap(daemon, "r", "camera"), daemon.connect()
    camera.set(stream="camera", when_busy="drop", max_pending=1)
    daemon.hold(camera, messages(*[plane] * 5))
    daemon.status()
    daemon.release()
    assert kinds(camera.replies(5)) == ["frame"] * 5
    assert recorder.reply()["type"] == "ok"


def test_frames_of_one_recording_run_on_several_lanes(start_faulty):
    daemon, held = start_faulty(), HELD.picture.planes["y"]
    client = daemon.connect()
    client.send(messages(record("r", frames=4, keep="sum"), np.zeros_like(held)))
    for _ in range(3):
        daemon.hold(client)
    daemon.release()
    assert kinds(client.replies(5)) == ["ok"] + ["frame"] * 4
    assert_same(fetch(client, "r"), 3.0 * held)


def test_a_frame_in_flight_keeps_the_reference_that_it_came_under(start_faulty):
    daemon, held = start_faulty(), HELD.picture.planes["y"]
    owner, camera, mask = daemon.connect(), daemon.connect(), (held > 100).astype(np.uint8)
    mask[0, 0] = 0
    upload(owner, "m", mask, shared=True)
    camera.set(mask="m", stats=["sum"])
    daemon.hold(camera)
    owner.command("forget", name="m")
    daemon.release()
    assert camera.reply()["sum"] == held[mask == 0].sum()


@pytest.mark.parametrize("call", ["start_recording", "finish_recording", "release"])
def test_a_stop_does_not_wait_for_a_call_that_hangs(start_faulty, call):
    daemon = start_faulty()
    client = daemon.connect()
    daemon.hold(client, messages(record("r"), troubled(call, "held"), {"op": "forget", "name": "r"}))
    daemon.signal(signal.SIGTERM)
    answers = ["frame", "ok"] if call == "release" else ["internal"]
    assert kinds(client.rest()) == ["ok", *answers, "shutdown"]
    client.close()
    assert daemon.wait() == 0
