"""Checks: a verdict for each frame."""

import math
import random

import numpy as np
import pytest

import frames
import oracle
from expect import assert_error
from harness import SharedBuffer, need_plain_daemon, wait_until
from measuring import region
from recordings import upload

FRAME = frames.random_frame(0)
MEAN = FRAME.picture.planes["y"].mean()
NOT_FIGURES = {"type", "stream", "image", "pass", "failed", "alarms", "warning"}


def check(name, figure, low=None, high=None):
    return {"name": name, "figure": figure, "min": low, "max": high}


def figures_in(value, path=()):
    """Each (path, value) of a number, boolean or null."""
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in NOT_FIGURES:
                yield from figures_in(item, (*path, key))
    else:
        yield path, value


def test_a_verdict_names_the_failed_checks_in_their_order(client):
    client.set(stream="verdicts", stats=["mean"], checks=[
        check('z "é"\n', "mean", high=MEAN - 1), check("fine", "mean", MEAN - 1, MEAN + 1),
        check("a", "mean", MEAN + 1), check("not asked for", "max", 0),
        check("none missed", "missed", high=0),
        check("none invalid", "invalid", high=0)])
    reply = client.ask(FRAME)
    assert (reply["pass"], reply["failed"]) == (False, ['z "é"\n', "a", "not asked for"])
    assert "alarms" not in reply
    client.set(checks=[check("fine", "mean", 0), check("none missed", "missed", high=0)])
    replies = [client.ask(FRAME.message(number=number)) for number in (1, 2, 4)]
    assert [(reply["pass"], reply["failed"]) for reply in replies] == [
        (True, []), (True, []), (False, ["none missed"])]
    client.set(checks=None)
    assert not client.ask(FRAME).keys() & {"pass", "failed"}
    assert client.command("status")["streams"]["verdicts"]["failed"] == 2


@pytest.mark.parametrize("format, settings", [
    ("gray8", {}), ("gray32f", {"threshold": [0.2, 0.7]}), ("gray16s", {"valid": [-20000, 20000]}),
    ("gray32", {"filters": ["subsample"]}), ("rgb24", {"channels": "each"}), ("gray8", {"valid": [0, 1]})])
def test_every_figure_is_judged_as_it_is_printed(client, format, settings):
    """With both bounds at the printed value a check passes, and one double further it fails."""
    before, frame = (frames.random_frame(seed, format=format) for seed in (1, 2))
    upload(client, "rings", np.arange(24 * 40, dtype=np.uint16).reshape(24, 40) % 7)
    client.set(stats=[*oracle.STATISTICS, "label_sums", "label_means"], labels="rings", bins=5, health=True,
               regions=[region("a.b", 3, 2, 20, 9), region("3", 0, 0, 40, 24, shape="ellipse")], **settings)

    def measure():
        client.ask(before)
        return client.ask(frame.message(id=-7, number=5, captured=-12.000345))

    kinds = {}
    for path, value in figures_in(measure()):
        if value is not None and path[0] not in ("seq", "time"):
            kinds.setdefault(tuple(key for key in path if isinstance(key, str)), []).append((path, value))
    chosen = [random.Random(0).choice(entries) for entries in kinds.values()]
    assert len(chosen) > 60
    for start in range(0, len(chosen), 80):
        checks = []
        for path, value in chosen[start:start + 80]:
            number = float(value)
            checks += [check(f"at {path}", path, number, number),
                       check(f"over {path}", path, math.nextafter(number, math.inf)),
                       check(f"under {path}", path, high=math.nextafter(number, -math.inf))]
        client.set(checks=checks)
        reply = measure()
        printed = dict(figures_in(reply))  # on a GPU, a float's last digit may differ between runs
        assert reply["failed"] == [
            item["name"] for item in checks
            if not (item["min"] is None or item["min"] <= float(printed[item["figure"]])) or
            not (item["max"] is None or float(printed[item["figure"]]) <= item["max"])]


def test_what_cannot_be_judged_fails(client):
    absent = ["regions.outside.count", "regions.outside.invalid", "regions.outside.width",
              "regions.unknown.count",
              "regions.bare.count", "channels.r.count", "count.0", "motion.change", "motion.box.0",
              "centroid.x",
              "percentiles.3", "row_means.24", "block_sums.0.3", "block_sums.2.0", "spots.list.0.x", "number",
              "captured", "id", "filtered.0", "health.focus", "revision", "skipped_bytes", "index"]
    client.set(stats=["count", "motion", "centroid", "percentiles", "row_means", "block_sums", "spots"],
               threshold=255, regions=[region("outside", 100, 0, 5, 5), region("bare", 0, 0, 5, 5, stats=[])],
               checks=[check(figure, figure, -1e300) for figure in ["count", "spots.count", *absent]])
    assert client.ask(FRAME.message(id="7"))["failed"] == absent
    client.set(threshold=[1], channels="each", checks=[check(figure, figure, 0) for figure in (
        "count", "channels.y.count", "channels.y.count.0", "channels.y.count.1", "channels.u.count.0")])
    assert client.ask(FRAME)["failed"] == ["count", "channels.y.count", "channels.y.count.1",
                                           "channels.u.count.0"]


def test_an_error_line_fails_but_an_upload_is_not_judged(client):
    client.set(stream="error lines", stats=["sharpness"], checks=[check("sharp", "sharpness", 0)])
    for message in (FRAME.message(bayer="rggb"), b'{"format":"jpeg","size":4}\n\xff\xd8\xff\xd9',
                    {"buffer": 3, "width": 1, "height": 1}):
        reply = client.ask(message)
        assert (reply["type"], reply["pass"]) == ("error", False)
    assert "pass" not in client.ask({"op": "nonsense"})
    client.command("record", name="dark", measure=False)
    assert "pass" not in client.ask(FRAME)
    assert client.command("status")["streams"]["error lines"]["failed"] == 3


def test_motion_is_judged_against_the_frame_before_in_a_burst(client):
    levels = random.Random(0).choices([0, 100], k=300)
    client.set(stats=["motion"], checks=[check("still", "motion.identical", 1)])
    client.send(b"".join(frames.raw_frame(np.full((32, 32), level, np.uint8)).message() for level in levels))
    assert [reply["pass"] for reply in client.replies(300)] == [a == b for a,
                                                                b in zip([None, *levels], levels)]


def test_checks_and_watchers_get_what_went_into_arrays(daemon):
    watcher, client = daemon.watch("with arrays"), daemon.connect()
    first = int(FRAME.picture.planes["y"][:16, :16].sum())
    client.set(stream="with arrays", checks=[check("first", "block_sums.0.0", first, first),
                                             check('{"offset":', "count", high=-1)])
    with SharedBuffer(4096) as buffer:
        client.attach(0, buffer)
        reply = client.ask(FRAME.message(arrays={"buffer": 0, "offset": 0, "size": 4096}))
    watched = watcher.reply()
    assert reply["failed"] == watched["failed"] == ['{"offset":']
    assert watched["block_sums"][0][0] == first


def test_the_most_checks_beside_the_most_regions(start_daemon):
    client = start_daemon(config={"limits": {"line_bytes": 1 << 21}}).connect()
    names = [f"{i:03}" + "\x01" * 253 for i in range(256)]
    checks = [{"name": name, "figure": ["regions", name, "count"], "max": -1, "for": 0} for name in names]
    client.set(stream="most", stats=["count"], checks=checks)
    settings = client.command("set", regions=[region(name, 0, 0, 4, 4) for name in names])["settings"]
    assert settings["checks"] == checks
    reply = client.ask(FRAME)
    assert reply["failed"] == reply["alarms"] == names
    stream = client.command("status")["streams"]["most"]
    assert stream["alarms"] == list(stream["last"]["regions"]) == names
    assert client.command("set", regions=None)["settings"]["checks"] == checks


def test_sets_behind_a_slow_frame_do_not_pile_up_their_checks(start_faulty):
    need_plain_daemon()
    daemon = start_faulty()
    client = daemon.connect()
    client.set(checks=[check(str(i), "mean", 0) for i in range(256)])
    daemon.hold(client)
    before = daemon.resident_bytes()
    client.send(b'{"op":"set","block":8}\n' * 300)
    wait_until(lambda: daemon.cpu_seconds_during(0.2) == 0)
    assert daemon.resident_bytes() - before < 16 << 20
    daemon.release()
    assert [reply["type"] for reply in client.replies(301)] == ["frame"] + ["ok"] * 300


@pytest.mark.parametrize("checks, words", [
    ([check("a", "mean")], ["min", "max"]), ([check("a", "mean", 2, 1)], ["above"]),
    ([check("a", "mean", 0)] * 2, ["two", "a"]), ([check("dark", "mean", 0)], ["dark", "health"]),
    ([{**check("a", "mean", 0), "for": -1}], ["for", "seconds"]),
    ([{"name": "a", "min": 0}], ["figure", "missing"]),
    ([{**check("a", "mean", 0), "above": 1}], ["above"]), ([check("a", "mean", "0")], ["min"]),
    ([check(str(i), "mean", 0) for i in range(257)], ["256"]),
    *(([check("a", figure, 0)], ["checks[0]", "figure", *words]) for figure, *words in [
        ("meen", "meen"), ("",), ([],), (5,), ([True],), ("mean.x", "single"), ("centroid", "sigma_x"),
        ("centroid.z", "sigma_x"), ("percentiles", "0 to 15"), ("percentiles.16", "0 to 15"),
        ("count.8", "0 to 7"),
        (["percentiles", -1],), (["percentiles", 0.5],), ("block_sums.1", "position"),
        ("image.size", "no figure"),
        ("regions", "region"), ("regions.a", "statistic"), ("regions.a.b.mean", "list of keys"),
        ("regions.a.missed", "missed"), ("channels.x.mean", "gr"), ("channels.r", "statistic"),
        ("pass", "no figure"),
        ("motion.box", "0 to 3"), ("spots.list.0", "area"), ("health.x", "focus"), ("mean" + ".0" * 20,),
        (["regions", "x" * 257, "mean"],)])])
def test_refusals(client, checks, words):
    client.set(checks=[check("kept", "count", high=-1)])
    assert_error(client.ask({"op": "set", "checks": checks}), "bad_request", *words, fatal=False)
    assert client.ask(FRAME)["failed"] == ["kept"]
