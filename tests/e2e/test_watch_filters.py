"""The filters of `watch` and `status`."""

import time

import pytest

import frames
import oracle
from alarms import HIGH, LOW, camera, leave, too_low, watch
from expect import assert_error, assert_matches
from measuring import region

ALWAYS = ["type", "stream", "seq", "time"]


def test_types(daemon):
    kinds = ["alarm", "frame", "error", "end"]
    watchers = {kind: watch(daemon, "types", [kind]) for kind in kinds}
    both, everything = watch(daemon, "types", ["end", "error"]), daemon.watch("types")
    daemon.exchange(LOW, {"buffer": 1, "width": 1, "height": 1}, stream="types", stats=["mean"],
                    checks=[too_low()])
    lines = everything.replies(4)
    assert [line["type"] for line in lines] == kinds
    assert [watchers[kind].reply() for kind in kinds] == lines
    assert both.replies(2) == lines[2:]
    assert all(watcher.silent(0.02) for watcher in watchers.values())


def test_every_holds_for_each_stream_over_its_connections(daemon):
    watcher = watch(daemon, "every?", ["frame", "error", "end"], every=0.15)
    sent, until = [], time.time() + 0.5
    while time.time() < until:
        for name in ("every1", "every2"):
            sent += daemon.exchange(HIGH, HIGH, stream=name)
    lines = []
    while sum(line["type"] == "end" for line in lines) < len(sent) / 2:
        lines.append(watcher.reply())
    for name in ("every1", "every2"):
        expected = []
        for line in sent:
            if line["stream"] == name and (not expected or round(line["time"] - expected[-1]["time"],
                                                                 6) >= 0.15):
                expected.append(line)
        assert [line for line in lines if line["stream"] == name and line["type"] != "end"] == expected


def test_every_holds_when_one_sender_lags_behind_another(start_faulty):
    daemon = start_faulty()
    watcher = watch(daemon, "*", ["frame"], every=0.3)
    slow, quick = (camera(daemon, "two") for _ in range(2))
    daemon.hold(slow)
    time.sleep(0.3)
    first = quick.ask(HIGH)
    daemon.release()
    slow.reply()
    second = quick.ask(HIGH)
    due = [first, second] if second["time"] - first["time"] >= 0.3 else [first]
    assert watcher.replies(len(due)) == due and watcher.silent(0.05)


@pytest.mark.parametrize("size, channels", [(40, "luma"), (40, "each"), (600, "luma")])
def test_fields(daemon, size, channels):
    """Names that look like JSON, and lines that are longer than one write, confuse nothing."""
    name, odd = f'fields {size} {channels}",{{"mean":', '"},"mean":{["\\'
    choices = [[], ["mean"], ["block_sums", "alarms", "id"], ["regions", "channels", "spots"],
               ["pass", "health"]]
    watchers = [watch(daemon, name, ["frame", "error"], fields=fields) for fields in choices]
    frame = frames.random_frame(0, size, size, "rgb24")
    reply, error = daemon.exchange(
        frame.message(id=odd), {"buffer": 1, "width": 1, "height": 1}, stream=name, stats=oracle.STATISTICS,
        block=1,
        channels=channels, checks=[{**too_low(odd), "min": 999}], health=True,
        regions=[region(odd, 0, 0, 9, 9), region("mean", 0, 0, 9, 9, stats=[]), region("", 999, 0, 1, 1)])
    for channel in reply.get("channels", {}).values():
        del channel["image"]
    for watcher, fields in zip(watchers, choices):
        assert watcher.replies(2) == [{key: reply[key] for key in reply if key in ALWAYS + fields}, error]


@pytest.mark.parametrize("keys, words", [
    ({"types": ["gap"]}, ["types", "alarm"]), ({"types": "alarm"}, ["list"]), ({"every": -1}, ["every"]),
    ({"fields": ["meen"]}, ["meen"]), ({"fields": ["regions.a.mean"]}, ["top"]),
    ({"fields": [1]}, ["fields"]),
    ({"field": []}, ["field"])])
def test_refusals(client, keys, words):
    assert_error(client.ask({"op": "watch", **keys}), "bad_request", *words, fatal=False)
    assert client.ask(HIGH)["type"] == "frame"


def test_status_lists_a_stream_from_its_set_with_its_senders_and_regions(daemon):
    def streams():
        return daemon.connect().command("status", stream="listed-[ab]")["streams"]

    first, second, _ = (camera(daemon, name, regions=[region("in", 0, 0, 2, 2, stats=["max", "row_means"]),
                                                      region("out", 9, 9, 1, 1)])
                        for name in ("listed-a", "listed-a", "listed-c"))
    assert list(streams()) == ["listed-a"]
    assert_matches(streams()["listed-a"], {"senders": 2, "connected": True, "frames": 0, "last": None})
    first.ask(HIGH)
    second.set(stream="listed-b")
    leave(first)
    assert {name: stream["senders"] for name, stream in streams().items()} == {"listed-a": 0, "listed-b": 1}
    assert streams()["listed-a"]["last"] == {"mean": 200, "regions": {"in": {"max": 200}, "out": None}}


def test_status_omits_the_longest_figures_and_settings_past_its_limit(start_daemon):
    daemon = start_daemon(config={"limits": {"line_bytes": 1 << 20}})
    client = camera(daemon, "light")
    client.ask(HIGH)
    client.set(stream="heavy", regions=[region(f"{i:\1>256}", 0, 0, 1, 1) for i in range(256)])
    for i in range(30):
        client.send(b'{"op":"set","stream":"heavy%d"}\n' % i + HIGH.message())
        client.line(), client.line()
    streams = client.command("status", settings=True)["streams"]
    omitted = [name for name, stream in streams.items() if stream["last"] == {"omitted": True}]
    assert 0 < len(omitted) < 10 and streams["light"]["last"] == {"mean": 200}
    assert streams[omitted[0]]["settings"] == {"omitted": True}
    alone = client.command("status", stream=omitted[0], settings=True)["streams"][omitted[0]]
    assert len(alone["last"]["regions"]) == len(alone["settings"]["regions"]) == 256


def test_status_lists_an_old_stream_again_from_its_set(start_daemon):
    daemon = start_daemon()
    old, client = camera(daemon, "old"), daemon.connect()
    client.send(b"".join(b'{"op":"set","stream":"%d."}\n' % i for i in range(1030)))
    client.replies(1030)
    assert "old" not in old.command("status")["streams"]
    assert camera(daemon, "old").command("status")["streams"]["old"]["senders"] == 2
