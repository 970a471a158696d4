"""The filters of framestat watch."""

import pytest

from commands import framestat, printed, running
from harness import FRAMESTAT, parse_line, wait_until
from observed import BROKEN, PICTURE

LOW = {"stats": ["mean", "max"], "checks": [{"name": "low", "figure": "mean", "min": 10, "for": 0}]}


def watched(daemon, *words):
    """The lines that the command prints while a camera keeps coming, failing and going."""
    with running(FRAMESTAT, "watch", "--socket", daemon.path, *words) as watcher:
        wait_until(lambda: daemon.exchange(PICTURE, BROKEN, stream="cam", **LOW) and
                   watcher.poll() is not None)
        assert watcher.returncode == 0, watcher.stderr.read()
        return [parse_line(line) for line in watcher.stdout]


def test_alarms_start_with_the_active_ones(start_daemon):
    daemon = start_daemon()
    for name in "other", "cam":
        daemon.exchange(PICTURE, stream=name, **LOW)
    line, = printed(framestat(daemon.path, "watch", "--alarms", "--count", 1, "c*"))
    assert line.items() >= {"type": "alarm", "stream": "cam", "name": "low", "active": True}.items()


def test_types_add_up(start_daemon):
    lines = watched(start_daemon(), "--types", "end", "--alarms", "--types", "error,end", "--count", 8)
    assert {line["type"] for line in lines} == {"alarm", "end", "error"}


def test_frames_are_thinned_and_cut(start_daemon):
    lines = watched(start_daemon(), "--every", 3600, "--fields", "max, pass",
                    "--types", "frame,end", "--count", 8)
    frame, = (line for line in lines if line["type"] == "frame")
    assert set(frame) == {"type", "stream", "seq", "time", "max", "pass"}


def test_the_first_releases_abbreviations_work(start_daemon):
    assert len(watched(start_daemon(), "--c", 2, "--r")) == 2


@pytest.mark.parametrize("option, value, cause", [
    ("--types", "frames", "types"), ("--every", "-1", "SECONDS"), ("--fields", ",", "LIST")])
def test_a_bad_filter_is_named(daemon, option, value, cause):
    assert cause in framestat(daemon.path, "watch", option, value, status=2).stderr.decode()
