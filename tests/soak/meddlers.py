"""Senders, operators and watchers who all work on the same few streams at once. Their alarms depend on who
comes first, so only what holds in any order is checked."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

from alarms import LOW, too_low
from frames import raw_frame
from harness import Client
from sites import LIT

MEDDLERS = 6
NAMES = [f"shared-{number}" for number in range(3)]
SCENE = raw_frame(LIT)


def alarm_settings(rng):
    choices = {"checks": [None, [], [too_low()], [too_low("other", 0.01), too_low()]],
               "health": [None, False, True, {"offline": 0.01, "for": 0}]}
    return {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.7}


def send(client, rng):
    seq = 0
    for name in rng.sample(NAMES, 2):
        client.set(stream=name, stats=["mean"], **alarm_settings(rng))
        frame, count = rng.choice([LOW, SCENE]), rng.randint(1, 8)
        client.send(b"".join(frame.message(captured=second) for second in range(count)))
        for line in client.replies(count):
            assert (line["type"], line["stream"], line["seq"]) == ("frame", name, seq), line
            assert line.get("pass", not line.get("failed")) == (not line.get("failed")), line
            assert frame is SCENE or not line.get("pass"), line
            seq += 1


def operate(client, rng):
    name, op = rng.choice(NAMES), rng.choice(["tune", "tune", "learn", "forget"])
    keys = {"settings": alarm_settings(rng)} if op == "tune" else {}
    answer = client.ask({"op": op, "stream": name, **keys})
    assert answer["type"] == "ok" or "no stream has the name" in answer["message"], answer
    for stream in client.command("status", stream="shared-*", settings=True)["streams"].values():
        assert set(stream.get("alarms", [])) <= set(stream.get("alarm_names", [])), stream


def watch(client, rng):
    """However the changes fall, an alarm is told as active and inactive by turns."""
    client.command("watch", stream="shared-*", types=["alarm", rng.choice(["frame", "end"])],
                   every=rng.choice([0, 0.01]), fields=rng.choice([None, ["pass"]]))
    known, until = {}, time.monotonic() + 0.1
    while time.monotonic() < until and not client.silent(0.05):
        line = client.reply()
        assert line["stream"] in NAMES, line
        if line["type"] == "alarm":
            assert known.get((line["stream"], line["name"])) != line["active"], f"{line} came twice"
            known[line["stream"], line["name"]] = line["active"]


def run_meddler(path, number, deadline):
    turns, rng = 0, random.Random(number)
    while time.monotonic() < deadline:
        with Client(path) as client:
            rng.choice([send, send, send, operate, operate, watch])(client, rng)
        turns += 1
    return turns


def meddle(path, deadline):
    """Returns the turns taken."""
    with ThreadPoolExecutor(MEDDLERS) as pool:
        return sum(pool.map(lambda number: run_meddler(path, number, deadline), range(MEDDLERS)))
