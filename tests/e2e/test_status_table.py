"""The table of framestat status."""

import re

import pytest

from commands import framestat, printed
from observed import PICTURE, laser, pixel, plant


def table_of(daemon, *words):
    return framestat(daemon.path, "status", *words).stdout.decode()


def test_it_shows_streams_and_keeps_names_harmless(start_daemon):
    daemon = start_daemon()
    client = daemon.connect()
    client.set(stream="tür\x1b[2J\n", stats=["mean", "count"], threshold=[1, 2],
               checks=[{"name": "\x9blow", "figure": "mean", "min": 10, "for": 0}])
    client.ask(PICTURE)
    table = table_of(daemon)
    assert f"back end {daemon.backend}" in table
    row = r"^tür\?\[2J\? +\?low +connected +1 +0 +0 +0 +1 .* count 2  count 1  mean 3.5$"
    assert re.search(row, table, re.M), table


def test_it_shows_missed_frames_references_and_figures(start_daemon):
    daemon = start_daemon()
    _, samples, reply = laser(daemon)
    table = table_of(daemon)
    assert re.search(r"^dark +64 +48 +2$", table, re.M), table
    figures = re.search(r"^laser +connected +2 +0 +0 +7 +0 +\S+ \S+  (.*)", table, re.M)[1].split()
    expected = {"min": samples.min(), "net": reply["net"], "peak": samples.max(), "spots": 1, "beam_x": 40,
                "beam_y": 20, "major": reply["beam"]["major"], "minor": reply["beam"]["minor"]}
    assert dict(zip(figures[::2], map(float, figures[1::2]))) == pytest.approx(expected, rel=1e-3)


def test_streams_in_trouble_come_first(start_daemon):
    daemon = start_daemon()
    unnamed = daemon.exchange(PICTURE)[0]["stream"]
    plant(daemon)
    daemon.connect().command("tune", stream="due", settings={"threshold": 1})
    rows = [line.split()[:3] for line in table_of(daemon).splitlines()[5:]]
    assert rows == [["yard", "low", "connected"], ["door", "-", "ended"], ["due", "-", "waiting"],
                    *([name, "-", "connected"] for name in ("line", "fine-9", "fine-10")),
                    [unnamed, "-", "ended"]]


def test_a_pattern_picks_streams_and_adds_their_regions(start_daemon):
    daemon = start_daemon()
    regions = [pixel("cap\a", 1), pixel("out", 9)]
    for name in "line-1", "door":
        daemon.exchange(PICTURE, stream=name, stats=["max"], regions=regions)
    assert table_of(daemon, "line-*").splitlines()[6:] == ["  region cap?  max 5",
                                                           "  region out   outside the frame"]
    assert "region" not in table_of(daemon) and "No stream matches" in table_of(daemon, "line")
    assert list(printed(framestat(daemon.path, "status", "--json", "d*"))[0]["streams"]) == ["door"]
