"""What a stream keeps between frames, and what becomes of it when a connection changes the stream's name."""

import frames
import oracle
from expect import assert_matches
from faulty import HELD, NO_FAULT, marked

FIRST, SECOND, THIRD = (marked(NO_FAULT, seed) for seed in range(1, 4))
MOTION = {"stats": ["motion"]}


def rename(name):
    return {"op": "set", "stream": name}


def test_motion_never_compares_two_streams(daemon):
    judge = oracle.Oracle(**MOTION)
    judge.measure(SECOND)
    replies = daemon.exchange(FIRST, rename("b"), SECOND, rename("b"), THIRD, rename("c"), rename("b"), FIRST,
                              rename(None), SECOND, stream="a", **MOTION)
    assert_matches([reply["motion"] for reply in replies if reply["type"] == "frame"],
                   [None, None, judge.measure(THIRD)["motion"], None, None])


def test_each_stream_that_a_connection_fed_gets_its_end(start_faulty):
    daemon = start_faulty()
    watcher, only_b, camera = daemon.watch(), daemon.watch("b"), daemon.connect()
    camera.set(stream="a")
    daemon.hold(camera, HELD)
    for message in (rename("unfed"), rename("b"), FIRST, rename("a"), SECOND, b"?"):
        camera.send(message)
    assert watcher.silent()
    daemon.release()
    assert [(line["type"], line["stream"], line.get("reason")) for line in watcher.replies(6)] == [
        ("frame", "a", None), ("end", "a", "closed"), ("frame", "b", None), ("end", "b", "closed"),
        ("frame", "a", None), ("end", "a", "bad_message")]
    assert [line["type"] for line in only_b.replies(2)] == ["frame", "end"]
    assert watcher.silent() and only_b.silent(0)


def test_a_stream_is_not_connected_once_its_sender_has_another_name(client):
    client.set(stream="left")
    client.ask(FIRST)
    client.set(stream="joined")
    assert not client.command("status")["streams"]["left"]["connected"]


def test_a_watcher_that_comes_late_gets_a_running_stream(daemon, client):
    client.set(stream="running")
    for _ in range(3):
        client.ask(FIRST)
        with daemon.watch("run*") as watcher, daemon.watch("walk*") as other:
            assert client.ask(SECOND) == watcher.reply()
            assert other.silent(0)


def test_past_history_bytes_the_largest_history_pays_and_says_so(start_daemon):
    daemon = start_daemon(config={"limits": {"history_bytes": 300_000}})
    large, small = daemon.connect(), daemon.connect()
    cameras = {large: frames.random_frame(1, 256, 240), small: frames.random_frame(2, 128, 128)}
    still = {"motion": {"change": 0, "identical": True}}
    for camera, frame in cameras.items():
        camera.set(block=1, **MOTION)
        assert_matches([camera.ask(frame), camera.ask(frame)], [{"motion": None}, still])
    daemon.wait_for_log("history_bytes")
    for _ in range(2):
        reply = large.ask(cameras[large])
        assert reply["motion"] is None and "history_bytes" in reply["warning"]
        assert_matches(small.ask(cameras[small]), still)
    assert small.finish() == []
    large.ask(cameras[large])
    reply = large.ask(cameras[large])
    assert_matches(reply, still)
    assert "warning" not in reply
