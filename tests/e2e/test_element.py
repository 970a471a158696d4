"""The element in real pipelines. tests/gstreamer/test_element.c has what needs a harness."""

import os
import re
import signal
import socket
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import ROOT, need_program, run, wait_until
from pipelines import Pipeline, launch_environment, load, need_elements

GRAY = "video/x-raw,format=GRAY8,width=8,height=4"
MEAN = {"stats": ["mean"]}
FED = f"appsrc name=source caps={GRAY} ! framestat ! fakesink"
LIVE = f"videotestsrc is-live=true pattern=white ! {GRAY},framerate=200/1 ! framestat ! fakesink"
WHITE = 235


def flat(value):
    return bytes([value] * 32)


def pick(results, *keys):
    return [tuple(map(result.get, keys)) for result in results]


def frames_of(count):
    return f"videotestsrc num-buffers={count} pattern=white ! {GRAY},framerate=10/1 ! framestat ! fakesink"


def test_a_live_pipeline_outlasts_every_fault_and_counts_what_was_missed(start_daemon):
    first = start_daemon()
    path = first.path
    first.stop()
    with Pipeline(LIVE, path, stream="door", settings=MEAN) as pipeline:
        passed = pipeline.spy(lambda buffer: buffer.offset)
        pipeline.go()

        def recover(times, action):
            pipeline.until(lambda: len(pipeline.warnings) == times)
            goal = len(passed) + 20
            pipeline.until(lambda: len(passed) > goal)
            daemon = action()
            pipeline.until(lambda: pipeline.results and pipeline.results[-1]["number"] > goal)
            return daemon

        recover(1, lambda: start_daemon(path=path)).kill()
        recover(2, lambda: start_daemon(path=path)).stop()
        last = recover(3, lambda: start_daemon(path=path))
        last.signal(signal.SIGSTOP)
        try:
            recover(4, lambda: last.signal(signal.SIGCONT))
        finally:
            last.signal(signal.SIGCONT)
    assert len(pipeline.infos) == len(pipeline.warnings) == 4 and "not answering" in pipeline.warnings[3]
    assert all(str(path) in warning for warning in pipeline.warnings)
    assert {(result["stream"], result["mean"]) for result in pipeline.results} == {("door", WHITE)}
    assert sum(pipeline.counts()) == len(passed) == passed[-1] + 1
    # A connection that ends just ahead of a gap leaves no frame for the daemon to count it from.
    for before, result in zip(pipeline.results, pipeline.results[1:]):
        assert result["seq"] == 0 or result.get("missed", 0) == result["number"] - before["number"] - 1
    assert sum(result.get("missed", 0) > 0 for result in pipeline.results) >= 4


def test_without_a_daemon_the_stream_ends_as_usual(tmp_path):
    with Pipeline(frames_of(30), tmp_path / "none") as pipeline:
        assert pipeline.finish() == []
        pipeline.until(lambda: pipeline.warnings)
    assert pipeline.counts() == (0, 0, 30) and len(pipeline.warnings) == 1


def test_a_socket_that_accepts_nobody_holds_up_no_state_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as first:
        listener.bind("full")
        listener.listen(0)
        first.connect("full")
        with Pipeline(frames_of(3), "full") as pipeline:
            pipeline.go().until(lambda: pipeline.ended and pipeline.warnings)
    assert "not answering" in pipeline.warnings[0]


@pytest.fixture
def listener(tmp_path, monkeypatch):
    """For a test that plays the daemon itself."""
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("daemon")
        listener.listen()
        listener.settimeout(60)
        yield listener


def test_a_frame_that_ends_every_connection_is_given_up(listener):
    with Pipeline(frames_of(1), listener.getsockname(), wait=True) as pipeline:
        pipeline.go()
        for _ in range(3):
            with listener.accept()[0] as connection, connection.makefile("rb") as lines:
                while b'"op"' in lines.readline():
                    connection.sendall(b'{"type":"ok"}\n')
        assert "connection ended each time" in pipeline.failure()
        assert [result["code"] for result in pipeline.results] == ["lost"]


def test_settings_that_met_a_want_of_memory_are_sent_again(listener):
    with Pipeline(LIVE, listener.getsockname(), settings=MEAN) as pipeline:
        pipeline.go()
        for _ in range(2):
            with listener.accept()[0] as connection, connection.makefile("rb") as lines:
                assert b'"mean"' in lines.readline()
                connection.sendall(b'{"type":"error","code":"internal","message":"out of memory"}\n')
        pipeline.until(lambda: pipeline.warnings)
        assert "out of memory" in pipeline.warnings[0] and "settings" not in pipeline.warnings[0]


def test_with_wait_every_frame_is_measured_though_the_daemon_comes_late(start_daemon):
    first = start_daemon()
    first.stop()
    with Pipeline(frames_of(300), first.path, settings=MEAN, wait=True) as pipeline:
        pipeline.go().until(lambda: pipeline.warnings)
        start_daemon(path=first.path)
        results = pipeline.finish()
    assert pick(results, "number", "captured", "timestamp") == [(n, n / 10, n * 10**8) for n in range(300)]
    assert pipeline.counts() == (300, 0, 0)


def test_a_full_daemon_is_tried_again(start_daemon):
    daemon = start_daemon(config={"limits": {"connections": 1}})
    other = daemon.connect()
    other.command("status")
    with Pipeline(frames_of(2), daemon.path, wait=True) as pipeline:
        pipeline.go().until(lambda: pipeline.warnings)
        other.close()
        assert len(pipeline.finish()) == 2
    assert len(pipeline.warnings) == 1 and "connections" in pipeline.warnings[0]


def test_frames_go_through_the_socket_if_the_daemon_attaches_no_more(start_daemon):
    daemon = start_daemon(config={"limits": {"attached_bytes": 4096}})
    with Pipeline(frames_of(20), daemon.path, settings=MEAN, wait=True) as pipeline:
        assert [result["mean"] for result in pipeline.finish()] == [WHITE] * 20


def test_a_stream_is_named_before_its_first_frame_and_stays_through_ready(start_daemon):
    daemon = start_daemon()
    watcher = daemon.watch()
    settings = {"health": {"offline": 0.1}}
    with Pipeline(frames_of(2), daemon.path, stream='tür "1"', settings=settings, wait=True) as pipeline:
        pipeline.go("READY")
        alarm = watcher.reply()
        assert (alarm["stream"], alarm["name"], alarm["active"]) == ('tür "1"', "offline", True)
        for _ in range(2):
            pipeline.ended = False
            pipeline.finish()
            pipeline.go("READY")
    assert pick(pipeline.results, "seq", "number") == [(n, n) for n in range(4)]


def test_a_seek_is_no_loss(daemon):
    Gst, _ = load()
    with Pipeline(frames_of(-1), daemon.path, wait=True) as pipeline:
        pipeline.go("PAUSED").settle()
        for start in (50, 20):
            assert pipeline.bin.seek(1, Gst.Format.TIME, Gst.SeekFlags.FLUSH, Gst.SeekType.SET,
                                     start * Gst.SECOND, Gst.SeekType.SET, (start + 0.25) * Gst.SECOND)
            pipeline.settle()
        results = pipeline.finish()
    assert pick(results, "number", "captured") == list(enumerate([0, 50, 20, 20.1, 20.2]))
    assert pipeline.counts() == (5, 0, 0)


def test_new_settings_replace_the_old_from_the_next_frame(daemon):
    settings = {"stats": ["count"], "threshold": 5, "replies": False, "stream": "other"}
    with Pipeline(FED, daemon.path, wait=True, stream="one", settings=settings) as pipeline:
        for times, change in enumerate([{}, {"settings": {"stats": ["count", "max"]}}, {"stream": "two"}], 1):
            pipeline.go().set(**change)
            pipeline.push(flat(9))
            pipeline.until(lambda: len(pipeline.results) == times)
    assert pick(pipeline.results, "stream", "count", "max") == [
        ("one", 32, None), ("one", 0, 9), ("two", 0, 9)]


@pytest.mark.parametrize("settings, cause",
                         [({"treshold": 5}, "treshold"), ("[1]", "JSON object"), ("{} x", "JSON object")])
def test_nothing_is_measured_with_wrong_settings(daemon, settings, cause):
    with Pipeline(FED, daemon.path, settings=settings) as pipeline:
        for _ in range(20):
            pipeline.go().push(flat(1))
        pipeline.until(lambda: pipeline.counts() == (0, 0, 20))
        pipeline.set(settings=MEAN, wait=True)
        pipeline.push(flat(2))
        assert [result["mean"] for result in pipeline.finish()] == [2]
        assert len(pipeline.warnings) == 1 and cause in pipeline.warnings[0]
    with Pipeline(frames_of(1), daemon.path, settings=settings, wait=True) as pipeline:
        assert cause in pipeline.failure()


def test_a_buffer_that_is_too_small_fails_alone(daemon):
    with Pipeline(FED, daemon.path, settings=MEAN) as pipeline:
        for data in (flat(1)[:9], flat(2)[:9], flat(3)):
            pipeline.go().push(data)
        pipeline.until(lambda: len(pipeline.results) == 3)
        assert [result.get("mean") for result in pipeline.finish()] == [None, None, 3]
    assert len(pipeline.warnings) == 1


def test_alarms_are_posted_when_they_change(daemon):
    checks = [{"name": '"alarms":[', "figure": "mean", "min": 10, "for": 0},
              {"name": "b", "figure": "mean", "max": 100, "for": 0}]
    settings = MEAN | {"checks": checks,
                       "regions": [{"name": "alarms", "x": 0, "y": 0, "width": 2, "height": 2}]}
    with Pipeline(FED, daemon.path, settings=settings, wait=True) as pipeline:
        for value in (50, 0, 0, 200, 50):
            pipeline.go().push(flat(value))
        pipeline.finish()
    assert [alarm[:3] for alarm in pipeline.alarms] == [
        ('"alarms":[', True, 1), ('"alarms":[', False, 3), ("b", True, 3), ("b", False, 4)]


def test_without_messages_watchers_still_get_the_frames(daemon):
    watcher = daemon.watch("quiet")
    with Pipeline(frames_of(3), daemon.path, stream="quiet", settings=MEAN, wait=True) as pipeline:
        pipeline.set(post_messages=False)
        assert pipeline.finish() == []
    assert [line["mean"] for line in watcher.replies(3)] == [WHITE] * 3


def arenas(pid):
    return {line.split()[4] for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
            if "framestat-slots" in line}


def test_outgrown_memory_is_given_back_and_a_stopped_element_keeps_none(daemon):
    load()
    before = arenas(os.getpid()) | arenas(daemon.pid)
    with Pipeline(FED, daemon.path, settings=MEAN, wait=True) as pipeline:
        for step in range(5):
            pipeline.go().push(np.full(1 << 16 << step, step, "u1"),
                               f"video/x-raw,format=GRAY8,width=256,height={256 << step}")
            pipeline.until(lambda: pipeline.counts()[0] > step)
        assert [result["mean"] for result in pipeline.finish()] == list(range(5))
        assert len(arenas(os.getpid()) - before) == 1
        wait_until(lambda: len(arenas(daemon.pid) - before) == 1, "the daemon to unmap the old memory")
    assert arenas(os.getpid()) <= before


def test_the_manuals_examples(start_daemon, tmp_path):
    need_program("gst-launch-1.0")
    clip = ("videotestsrc num-buffers=7 pattern=white ! video/x-raw,format=I420 ! matroskamux ! "
            f"filesink location={tmp_path}/clip.mkv")
    need_elements("decodebin")
    with Pipeline(clip) as pipeline:
        pipeline.finish()
    daemon, page = start_daemon(), (ROOT / "docs/gstreamer.md").read_text()
    options = {"env": launch_environment(daemon, tmp_path), "cwd": tmp_path, "text": True}
    live, file = (run(["sh", "-c", example], **options)
                  for example in re.findall(r"^```sh\n(.*?)^```", page, re.M | re.S))
    assert (live.returncode, file.returncode) == (0, 0) and "WARNING" not in live.stderr + file.stderr
    assert daemon.status()["streams"]["door"]["last"]["mean"] > 0
    assert re.findall(r'mean\\":(\d+)', file.stdout) == [str(WHITE)] * 7

    code, shown = re.search(r"^```python\n(.*?)^```\n```\n(.*?)^```", page, re.M | re.S).groups()
    assert run([sys.executable, "-c", code], **options).stdout == shown
