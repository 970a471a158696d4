"""Watchers, and the senders that never read and so need them."""

import socket
import subprocess

import numpy as np
import pytest

import frames
import oracle
from expect import assert_error, assert_matches
from harness import SharedBuffer, need_program, run, wait_until

FRAME = frames.random_frame(0, 64, 64)
REPLY = oracle.measure(FRAME)
CLOSED = {"type": "end", "reason": "closed"}
LISTENERS = [{"path": "main.sock"},
             {"path": "door.sock", "watch": False, "settings": {"stream": "door", "replies": False}}]


def test_watchers_get_the_senders_lines(daemon):
    watchers = [daemon.watch("copied") for _ in range(20)]
    lines = daemon.exchange(FRAME.message(id=7), FRAME.message(bayer="rggb"), {"op": "nonsense"}, FRAME,
                            stream="copied", stats=["sharpness"])
    assert [line["type"] for line in lines] == ["frame", "error", "error", "frame"]
    for watcher in watchers:
        assert watcher.replies(3) == lines[:2] + lines[3:]
        end = watcher.reply()
        assert_matches(end, {**CLOSED, "stream": "copied"})
        assert end["time"] >= lines[-1]["time"]


@pytest.mark.parametrize("pattern, seen", [
    ("cam*", ["cam", "cam1", "cam/2", "camé"]), ("cam?", ["cam1", "camé"]), ("cam[0-9]", ["cam1"]),
    ("cam", ["cam"]), ("*1", ["cam1", ".1"]),
])
def test_patterns(daemon, pattern, seen):
    watcher = daemon.watch(pattern)
    for name in ("cam", "cam1", "cam/2", "camé", ".1", "Cam2", seen[0]):
        daemon.exchange(FRAME, stream=name)
    lines = [line for line in watcher.replies(2 * len(seen) + 2) if line["type"] == "frame"]
    assert [line["stream"] for line in lines] == [*seen, seen[0]]


def test_the_default_pattern_and_a_half_close(start_daemon):
    daemon = start_daemon()
    watcher = daemon.connect()
    watcher.send(b'{"op":"watch"}')
    watcher.socket.shutdown(socket.SHUT_WR)
    assert watcher.reply()["type"] == "ok"
    assert watcher.silent()
    daemon.exchange({"op": "status"})
    daemon.exchange(FRAME)
    assert_matches(watcher.replies(2), [REPLY, CLOSED])
    watcher.close()
    wait_until(lambda: daemon.status()["connections"] == 1, "the watcher to be forgotten")


def test_watch_answers_after_the_connections_own_frames(client):
    client.send(FRAME.message() * 10 + b'{"op":"watch","stream":"nothing"}\n')
    assert_matches(client.replies(11), [REPLY] * 10 + [{"type": "ok"}])


@pytest.mark.parametrize("channels", ["luma", "each"])
def test_watchers_get_no_image(daemon, channels):
    watcher = daemon.watch("pictured")
    frame = frames.random_frame(1, format="rgb24")
    replies = daemon.exchange(frame, stream="pictured", stats=["image", "mean"], channels=channels)
    assert_matches(replies, [oracle.measure(frame, stats=["image", "mean"], channels=channels)])
    assert_matches(watcher.replies(2), [oracle.measure(frame, stats=["mean"], channels=channels), CLOSED])


def test_a_camera_that_dies_in_mid_frame(daemon):
    watcher = daemon.watch("dying")
    with daemon.connect() as camera:
        camera.set(stream="dying")
        camera.ask(FRAME)
        assert daemon.status()["streams"]["dying"]["connected"]
        camera.send(FRAME.message()[:-1])
    assert_matches(watcher.replies(3),
                   [REPLY, {"code": "truncated", "seq": 1}, {"type": "end", "reason": "truncated"}])
    assert_matches(daemon.status()["streams"]["dying"], {"frames": 1, "errors": 1, "connected": False})


def test_whole_frames_are_measured_after_their_sender_has_gone(daemon):
    watcher = daemon.watch("gone")
    with daemon.connect() as camera:
        camera.set(stream="gone", max_pending=1)
        assert camera.send_unread(FRAME.message() * 30, patience=10) == len(FRAME.message()) * 30
    assert_matches(watcher.replies(31), [*({**REPLY, "seq": seq} for seq in range(30)), CLOSED])


@pytest.mark.parametrize("limit", ["watcher_bytes", "watcher_total_bytes"])
def test_a_slow_watcher_gets_a_gap_that_accounts_for_every_line(start_daemon, limit):
    daemon = start_daemon(config={"limits": {limit: 200_000, "stall_seconds": 0.2}})
    slow, camera = daemon.watch(), daemon.connect()
    camera.set(block=1)
    camera.send(FRAME.message() * 300)
    assert [reply["seq"] for reply in camera.replies(300)] == list(range(300))
    accounted = gaps = 0
    while accounted < 300:
        line = slow.reply()
        assert line["type"] == "gap" or line["seq"] == accounted
        gaps += line["type"] == "gap"
        accounted += line.get("missed", 1)
    assert gaps and accounted == 300
    assert camera.ask(FRAME) == slow.reply()


def test_without_replies_only_commands_and_fatal_errors_are_answered(start_daemon):
    daemon = start_daemon()
    watcher = daemon.watch()
    answers = daemon.exchange(FRAME, FRAME.message(bayer="rggb"), {"op": "status"}, b"?",
                              replies=False, stats=["sharpness"])
    assert_matches(answers, [{"type": "status", "frames": 1}, {"code": "bad_message", "fatal": True}])
    assert_matches(watcher.replies(2), [oracle.measure(FRAME, stats=["sharpness"]), {"code": "bad_frame"}])
    daemon.wait_for_log("bad_frame")


@pytest.mark.parametrize("message", [
    {"op": "set", "block": 0}, {"op": "set", "stats": ["image"]}, {"op": "attach", "buffer": 1},
], ids=str)
def test_without_replies_a_failed_command_is_fatal(client, closing, message):
    client.set(replies=False)
    assert_error(client.ask(message, [closing(SharedBuffer(4096)).fd]), "bad_request", fatal=True)
    assert client.rest() == []


def test_without_replies_a_buffer_is_refused(daemon, client, closing):
    watcher = daemon.watch("unsafe")
    client.attach(0, closing(SharedBuffer(4096)))
    client.set(replies=False, stream="unsafe")
    client.send({**FRAME.header, "buffer": 0, "offset": 0})
    assert_matches(watcher.reply(), {"code": "bad_request", "seq": 0})


def test_replies_can_be_turned_on_again(daemon):
    answers = daemon.exchange(FRAME, {"op": "set", "replies": True}, FRAME, replies=False)
    assert_matches(answers, [{"type": "ok"}, {**REPLY, "seq": 1}])


def test_socat_that_never_reads(start_daemon):
    daemon = start_daemon(config={"listeners": LISTENERS, "limits": {"unread_bytes": 10_000}})
    watcher = daemon.watch("door")
    run([need_program("socat"), "-u", "-", f"UNIX-CONNECT:{daemon.folder}/door.sock"],
        input=FRAME.message() * 2000, check=True)
    lines = watcher.replies(2001)
    assert [line.get("seq") for line in lines[:-1]] == list(range(2000))
    assert_matches(lines[-2:], [REPLY, CLOSED])


@pytest.mark.parametrize("listener", ["door.sock", "main.sock"])
def test_ffmpegs_unix_output(start_daemon, listener):
    daemon = start_daemon(config={"listeners": LISTENERS})
    watcher = daemon.watch()
    source = [need_program("ffmpeg"), "-v", "error", "-f", "lavfi", "-i", "testsrc=size=64x48",
              "-frames:v", 25, "-pix_fmt", "gray"]
    pictures = np.frombuffer(run([*source, "-f", "rawvideo", "-"], check=True).stdout, np.uint8)
    run([*source, "-f", "yuv4mpegpipe", f"unix:{daemon.folder}/{listener}"], stdin=subprocess.DEVNULL,
        check=True)
    assert_matches(watcher.replies(26), [*map(oracle.measure, pictures.reshape(25, 48, 64)), CLOSED])
