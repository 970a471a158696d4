"""Alarms: checks with `for`, and `offline`. test_health.py has those that look at the picture."""

import random
import time

import pytest

from alarms import HIGH, LOW, camera, changes, leave, too_low, watch
from expect import assert_error, assert_matches

ONLY_OFFLINE = ["dark", "bright", "blurred", "scene_change", "frozen"]


def expected_states(frames, wait):
    """The contract, for (microseconds, fails) of each frame."""
    active, run, last = False, None, None
    for now, fails in frames:
        if fails == active:
            run = None
        elif run is None or now < last:
            run = now
        if run is not None and now - run >= wait:
            active, run = fails, None
        last = now
        yield active


@pytest.mark.parametrize("wait", [0, 100000, 300000])
def test_alarms_follow_runs_of_frames(daemon, wait):
    rng, name, now, fails, sent = random.Random(wait), f"runs {wait}", 1798193980_000000, False, []
    watcher, client = watch(daemon, name), camera(daemon, name, too_low(seconds=wait / 1e6))
    for _ in range(400):
        now += rng.choice([100000] * 8 + [99999, 0, -1, -5000000])
        fails ^= rng.random() < 0.2
        sent.append((now, fails))
        client.send((LOW if fails else HIGH).message(captured=now / 1e6))
        client.send({"buffer": 1, "width": 1, "height": 1, "captured": 0})
    states = list(expected_states(sent, wait))
    replies = client.replies(800)
    assert [reply["alarms"] for reply in replies[::2]] == [["low"] if active else [] for active in states]
    turns = [now for before, now in zip([False, *states], states) if now != before]
    assert len(turns) > 10
    for line, active in zip(watcher.replies(len(turns)), turns):
        assert_matches(line, {"type": "alarm", "stream": name, "name": "low", "active": active,
                              "value": 10 if active else 200})
        assert abs(line["time"] - time.time()) < 600
    assert watcher.silent(0.05)


def test_without_captured_the_daemons_time_counts_across_senders(daemon):
    senders = [camera(daemon, "two senders", too_low(seconds=0.2)) for _ in range(2)]
    assert senders[0].ask(LOW.message(captured=1))["alarms"] == []
    replies = [senders[1].ask(LOW)]
    while not replies[-1]["alarms"]:
        replies.append(senders[len(replies) % 2].ask(LOW))
    before, at = (round(reply["time"] - replies[0]["time"], 6) for reply in replies[-2:])
    assert before < 0.2 <= at


def test_alarms_outlast_connections_and_their_first_set(daemon):
    watcher, first = watch(daemon, "back"), camera(daemon, "back", too_low(seconds=1))
    assert [first.ask(LOW.message(captured=second))["alarms"] for second in (0, 1)] == [[], ["low"]]
    leave(first)
    assert_matches(daemon.status()["streams"]["back"],
                   {"senders": 0, "alarms": ["low"], "alarm_names": ["low"]})
    second = camera(daemon, "back")
    second.set(checks=[too_low("other", 9), too_low(seconds=1)])
    assert [second.ask(HIGH.message(captured=at))["alarms"] for at in (5, 6)] == [["low"], []]
    assert changes(watcher, 2) == [("back", "low", True), ("back", "low", False)]
    assert watcher.silent(0.05)


@pytest.mark.parametrize("way", ["set", "tune", "frame", "forget", "no longer an alarm"])
def test_an_alarm_ends_with_its_check(daemon, way):
    name = f"ended by {way}"
    watcher, client = watch(daemon, name), camera(daemon, name, too_low())
    client.send(LOW.message() * 50)
    if way == "set":
        client.send({"op": "set", "checks": []})
    elif way == "no longer an alarm":
        client.send({"op": "set", "checks": [{**too_low(), "for": None}]})
    assert client.replies(50)[-1]["alarms"] == ["low"]
    if way == "tune":
        daemon.connect().command("tune", stream=name, settings={"checks": []})
    elif way == "frame":
        assert "alarms" not in camera(daemon, name).ask(LOW)
    elif way == "forget":
        daemon.connect().command("forget", stream=name)
    assert changes(watcher, 2) == [(name, "low", True), (name, "low", False)]
    assert "alarms" not in daemon.status()["streams"][name]


def test_an_unnamed_streams_alarms_end_with_it(start_daemon):
    daemon = start_daemon()
    watcher, client = watch(daemon), daemon.connect()
    client.set(stats=["mean"], checks=[too_low()], health={"offline": 0.01, "ignore": ONLY_OFFLINE})
    name = client.ask(LOW)["stream"]
    time.sleep(0.1)
    leave(client)
    assert changes(watcher, 2) == [(name, "low", True), (name, "low", False)]
    assert watcher.silent(0.1)


def test_a_new_watcher_first_gets_the_active_alarms(start_daemon):
    daemon = start_daemon()
    client, names = daemon.connect(), [f"cam{i:03}" for i in range(300)]
    checks = [too_low("x" * 200), too_low("later", 99), too_low("y")]
    for name in [*names, "door"]:
        client.set(stream=name, stats=["mean"], checks=checks)
        client.ask(LOW)
    client.set(stream="cam000")
    client.send(LOW.message() * 200)
    watcher = daemon.watch("cam*")
    assert changes(watcher, 600) == [(name, alarm, True) for name in names for alarm in ("x" * 200, "y")]
    assert watch(daemon, types=["end"]).silent(0.05)


def test_a_change_during_that_first_list_is_told_once_and_in_order(start_daemon):
    daemon = start_daemon()
    client = daemon.connect()
    for i in range(16):  # more than a socket holds
        client.set(stream=f"cam{i}", stats=["mean"], checks=[too_low(f"{k:0180}") for k in range(256)])
        client.ask(LOW)
    watcher, last = watch(daemon), camera(daemon, "last", too_low())
    for frame in (LOW, HIGH, LOW):
        last.ask(frame)
    assert changes(watcher, 16 * 256 + 3)[-3:] == [("last", "low", active) for active in (True, False, True)]
    assert watcher.silent(0.05)


def test_after_a_gap_a_watcher_gets_the_state_of_each(start_daemon):
    daemon = start_daemon(config={"limits": {"watcher_bytes": 4096}})
    watcher, quiet = daemon.watch(), camera(daemon, "quiet", too_low())
    client = camera(daemon, "busy", too_low(), too_low("later", 99))
    client.send((LOW.message() + HIGH.message()) * 5000 + LOW.message())
    client.replies(10001)
    quiet.ask(LOW)
    known, gaps = {}, 0
    while not watcher.silent(0.3) or len(known) < 3:
        line = watcher.reply()
        if line["type"] == "gap":
            known, gaps = {}, gaps + 1
        elif line["type"] == "alarm":
            known[line["stream"], line["name"]] = line["active"]
    assert gaps and known == {("busy", "low"): True, ("busy", "later"): False, ("quiet", "low"): True}


def test_offline_counts_from_health_and_from_each_measured_frame(daemon):
    watcher = watch(daemon, "comes and goes")
    client = camera(daemon, "comes and goes", health={"offline": 0.3, "ignore": ONLY_OFFLINE})
    line = watcher.reply()
    assert (line["name"], line["active"]) == ("offline", True) and line["value"] >= 0.3
    client.ask({"buffer": 1, "width": 1, "height": 1})
    assert daemon.status()["streams"]["comes and goes"]["alarms"] == ["offline"]
    reply = client.ask(HIGH)
    assert reply["alarms"] == [] and "pass" not in reply
    leave(client)
    ended, again = watcher.replies(2)
    assert (ended["active"], again["active"]) == (False, True) and again["time"] - reply["time"] >= 0.299


def test_a_tiny_offline_is_looked_at_twenty_times_a_second(daemon):
    watcher, start = watch(daemon, "flickers"), time.monotonic()
    client = camera(daemon, "flickers", health={"offline": 1e-6, "ignore": ONLY_OFFLINE})
    for _ in range(300):
        client.ask(HIGH)
        time.sleep(0.001)
    daemon.connect().command("forget", stream="flickers")
    seconds, raised = time.monotonic() - start, 0
    while not watcher.silent(0.05):
        raised += watcher.reply()["active"]
    assert raised <= 20 * seconds + 2


def test_a_listeners_camera_that_never_comes_is_offline(start_daemon):
    def config(health):
        return {"listeners": [{"path": "main.sock"},
                              {"path": "door.sock", "settings": {"stream": "door", "health": health}}]}

    daemon = start_daemon(config=config({"offline": 0.1}))
    watcher = watch(daemon)
    assert changes(watcher, 1) == [("door", "offline", True)]
    assert_matches(daemon.status()["streams"]["door"], {"senders": 0, "frames": 0, "alarms": ["offline"]})
    daemon.reload(config({"offline": 0.2}))
    assert watcher.silent(0.05)
    daemon.reload(config(False))
    assert changes(watcher, 1) == [("door", "offline", False)]


def test_streams_with_alarms_are_listed_however_many_come_later(start_daemon):
    daemon = start_daemon()
    client = camera(daemon, "dead", too_low())
    client.ask(LOW)
    client.set(stream="next", checks=None)
    client.send(b"".join(b'{"op":"set","stream":"%d."}\n' % i + HIGH.message() for i in range(1100)))
    client.replies(2200)
    streams = client.command("status")["streams"]
    assert len(streams) == 1025 and streams["dead"]["alarms"] == ["low"]
    client.command("forget", stream="dead")
    assert client.command("status", stream="d*")["streams"] == {}


def test_heavy_streams_that_have_left_do_not_push_out_a_dead_camera(start_daemon):
    daemon = start_daemon()
    client = camera(daemon, "dead", too_low())
    client.ask(LOW)
    client.set(stream="heavy", checks=[too_low(str(i)) for i in range(256)])
    for i in range(600):
        client.send({"op": "set", "stream": f"heavy{i}"})
        client.line()
    daemon.wait_for_log('"heavy" is forgotten')
    assert client.command("status", stream="dead")["streams"]["dead"]["alarms"] == ["low"]


def test_a_connection_does_not_take_the_number_that_a_camera_has_as_its_name(start_daemon):
    daemon = start_daemon()
    client = daemon.connect()
    for name in "234":
        client.set(stream=name, stats=["mean"], checks=[too_low()])
        client.ask(LOW)
    assert daemon.connect().ask(HIGH)["stream"] == "5"
    assert [stream.get("alarms") for stream in daemon.status()["streams"].values()] == [None] + [["low"]] * 3


@pytest.mark.parametrize("health, words", [
    (1, ["true"]), ({"for": -1}, ["for"]), ({"offline": 0}, ["offline", "ignore"]), ({"frozn": 1}, ["frozn"]),
    ({"ignore": ["covered"]}, ["covered", "scene_change"]), ({"ignore": "dark"}, ["list"])])
def test_refusals(client, health, words):
    assert_error(client.ask({"op": "set", "health": health}), "bad_request", "health", *words, fatal=False)
