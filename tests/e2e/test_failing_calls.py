"""Each allocation and system call of an exchange, of recordings and of a reload fails in turn.

Every message gets its right answer or an `internal` error, unless the connection ends. The daemon then serves
the next client, and has leaked nothing.
"""

import collections
import copy
import functools
import os
import re
import signal
import socket

import numpy as np
import pytest

import bslz4
from arrays import spelled_out
from containers import jpeg
from expect import assert_matches
from failing_calls import FROM_THEN_ON, OFF, ONCE, Sweep, expect_internal, succeeds
from failing_operations import operations
from frames import json_line, random_frame
from harness import FRAMESTATD, WRAPPER, SharedBuffer, sanitizer, wait_until
from oracle import Oracle
from recordings import assert_same, fetch, kept, messages as joined, planes, record, values_of

FRAMES = [random_frame(seed) for seed in range(4)]
PLANES = planes(0, 3)
REGION = {"name": "left", "x": 0, "y": 0, "width": 9, "height": 9}
FIRST = {"stream": "first", "stats": ["row_means", "mean", "percentiles", "motion"], "regions": [REGION]}
LAST = {"stats": ["max", "image"], "regions": [], "filters": [{"name": "median3"}]}


class Message(collections.namedtuple("Message", "fields data picture", defaults=(b"", None))):
    def encode(self):
        return (json_line(self.fields) if self.fields else b"") + self.data


@functools.cache
def photo():
    return jpeg(0, width=40, height=24)


@functools.cache
def messages():
    chunk = bslz4.encode(FRAMES[1].picture.planes["y"])
    return [Message({"op": "set", **FIRST}),
            Message({**FRAMES[0].header, "id": "a"}, FRAMES[0].data, FRAMES[0].picture),
            Message(FRAMES[1].header, FRAMES[1].data, FRAMES[1].picture),
            Message({**FRAMES[1].header, "compression": "bslz4", "size": len(chunk)}, chunk,
                    FRAMES[1].picture),
            Message({}, photo().data, photo().picture),
            Message({"op": "set", "stream": "second"}),
            Message({}, b"P5 40 24 255\n" + FRAMES[2].data, FRAMES[2].picture),
            Message({"op": "attach", "buffer": 1}),
            Message({**FRAMES[3].header, "buffer": 1}, b"", FRAMES[3].picture),
            Message({**FRAMES[3].header, "buffer": 1, "arrays": {"buffer": 1, "offset": 1024, "size": 1024}},
                    b"", FRAMES[3].picture),
            Message({"format": "jpeg", "size": len(photo().data), "buffer": 1, "offset": 4096}, b"",
                    photo().picture),
            Message({"op": "set", **LAST}),
            Message({**FRAMES[3].header, "buffer": 1, "out": {"buffer": 1, "offset": 2048}}, b"",
                    FRAMES[3].picture),
            Message({"op": "detach", "buffer": 1}),
            Message({"op": "status"})]


class Judge:
    """Follows a connection's replies: what is right depends on which earlier messages failed."""

    def __init__(self, daemon, buffer):
        self.daemon, self.buffer, self.oracle, self.settings = daemon, buffer, Oracle(), {}
        self.attached, self.frames, self.after_error = False, [], False

    def judge(self, message, reply):
        if "arrays" in message.fields:
            reply = spelled_out(reply, bytes(self.buffer.memory), [])
        if message.picture and not reply.get("fatal"):
            assert reply.get("seq") == len(self.frames), f"a frame was skipped before {reply}"
            assert reply["stream"] == self.settings.get("stream", reply["stream"]), reply
            assert reply.get("id") == message.fields.get("id"), reply
            self.frames.append(reply)
        if reply["type"] == "error":
            self.error(message, reply)
        elif message.picture:
            self.frame(message, reply)
        else:
            self.command(message, reply)

    def error(self, message, reply):
        unattached = "buffer" in message.fields and message.fields.get("op") != "attach" and not self.attached
        unwanted = "out" in message.fields and "image" not in self.settings.get("stats", [])
        if not (reply["code"] == "bad_request" and (unattached or unwanted)):
            expect_internal(self.daemon, reply)
        self.after_error |= bool(message.picture)

    def frame(self, message, reply):
        # After a frame that failed, `motion` may start again or go on from the frame before that.
        if self.after_error and not reply.get("motion"):
            self.oracle.scene = None
        self.after_error = False
        if "out" in message.fields and "image" in reply:
            reply = copy.deepcopy(reply)
            start, size = reply["image"].pop("offset"), reply["image"].pop("size")
            reply["image"]["data"] = self.buffer.memory[start:start + size]
        assert_matches(reply, self.oracle.measure(message.picture))

    def command(self, message, reply):
        fields = dict(message.fields)
        op = fields.pop("op")
        if op == "set":
            self.settings.update(fields)
            self.oracle.set(**fields)
            if "stream" in fields:
                self.oracle.scene = None
            assert_matches(reply, {"type": "ok", "settings": {**self.oracle.settings, **self.settings}})
            assert reply["settings"].keys() >= {"stream", "replies", "max_pending", "when_busy"}, reply
        elif op == "status":
            assert reply.keys() >= {"connections", "pending", "memory_bytes", "frames", "streams"}, reply
        else:
            assert_matches(reply, {"type": "ok", "buffer": 1})
            self.attached = op == "attach"


def converse(daemon):
    """Returns the replies to the frames."""
    client = daemon.connect()
    with SharedBuffer(8192) as buffer:
        buffer.write(0, FRAMES[3].data)
        buffer.write(4096, photo().data)
        for message in messages():
            client.send(message.encode(), [buffer.fd] if message.fields.get("op") == "attach" else [])
        client.socket.shutdown(socket.SHUT_WR)
        replies, judge = list(client.lines()), Judge(daemon, buffer)
        for message, reply in zip(messages(), replies):
            judge.judge(message, reply)
    assert not any(reply.get("fatal") for reply in replies[:-1]), "a line follows a fatal error"
    assert len(replies) <= len(messages()) or replies[len(messages())].get("fatal"), replies[-1]
    if not daemon.control.failed:
        assert [reply["type"] != "error" for reply in replies] == [True] * len(messages()), replies
    return judge.frames


def serve_next_client(daemon):
    assert_matches(daemon.exchange(FRAMES[0], stream="next"), [Oracle().measure(FRAMES[0])])


def assert_watched(watcher, frames):
    """It gets the same lines and each stream's `end`, or a `gap` for them, unless it is closed."""
    lines = {reply["seq"]: {key: reply[key] for key in reply.keys() - {"image"}} for reply in frames}
    ends, missed = {"next", *(reply["stream"] for reply in frames)}, 0
    for line in watcher.lines():
        if line["type"] == "gap":
            missed += line["missed"]
        elif line["type"] == "end":
            ends.discard(line["stream"])
        elif line.get("stream", "next") != "next" and line["seq"] in lines:
            assert line == lines.pop(line["seq"]), f"the watcher got another line: {line}"
        if "next" not in ends and len(lines) + len(ends) <= missed:
            return
    assert watcher.control.failed, "the watcher was closed"


def subscribe(daemon, pattern):
    """The watcher, or None if that failed."""
    watcher = daemon.connect()
    watcher.send({"op": "watch", "stream": pattern})
    answer = next(watcher.lines(), None)
    if answer and answer["type"] != "ok":
        return expect_internal(daemon, answer)
    return answer and watcher


def exchange(daemon):
    watcher, bystander = subscribe(daemon, "*"), subscribe(daemon, "other*")
    assert watcher and bystander or daemon.control.failed
    frames = converse(daemon)
    daemon.stop_failing()
    serve_next_client(daemon)
    if watcher:
        assert_watched(watcher, frames)


def use_references(daemon):
    """Goes on until something fails. Returns what the shared reference may hold by then."""
    client, mean = daemon.connect(), kept("mean", PLANES[:2])
    ask = functools.partial(succeeds, daemon, client)
    if not all(map(ask, [record("dark", frames=2, shared=True), *PLANES[:2]])):
        return [None, mean] if client.ended else [None]
    settings = {"op": "set", "stream": "camera", "stats": ["sum"], "mask": "mask",
                "filters": [{"name": "correct", "dark": "dark"}]}
    mask = (PLANES[0] > 200).astype(np.uint8)
    if not all(map(ask, [record("mask", measure=False), mask, settings, record("own", filtered=True)])):
        return [mean]
    recorder = daemon.connect()
    recorder.send(joined({"op": "set"}, record("tapped", stream="camera", timeout=0.2)))
    tapping = next(recorder.lines(), {}).get("type") == "ok"
    if not (frame := ask(PLANES[2])) or not (fetched := ask({"op": "fetch", "name": "own"})):
        return [mean]
    corrected = np.where(mask, np.nan, PLANES[2] - mean)
    assert frame["sum"] == np.nansum(corrected)
    assert_same(values_of(fetched), corrected)
    if tapping and next(recorder.lines(), {}).get("type") == "ok":
        fetched = succeeds(daemon, recorder, {"op": "fetch", "name": "tapped"})
        assert not fetched or np.array_equal(values_of(fetched), PLANES[2])
    if ask({"op": "forget", "name": "dark"}):
        return [None]
    return [None, mean] if client.ended else [mean]


def recordings(daemon):
    """The state folder and the daemon agree with each other, and with the replies."""
    possible = use_references(daemon)
    daemon.stop_failing()
    daemon.assert_idle()
    client, file = daemon.connect(), daemon.state / "dark.npy"
    found = fetch(client, "dark")
    assert any(np.array_equal(found, values) for values in possible)
    assert np.array_equal(found, np.load(file) if file.exists() else None)
    assert set(os.listdir(daemon.state)) <= {"dark.npy"}
    if found is not None:
        client.command("forget", name="dark")


def configuration(number):
    settings = {"block": number, "threshold": [number, 200], "regions": [{**REGION, "x": number}]}
    return {"settings": settings, "limits": {"connections": 100 + number},
            "listeners": [{"path": "socket", "mode": "0600", "settings": {"bins": number}}]}


def reload(daemon):
    """All of the new file applies, or none of it, and the log says which."""
    def settings_number():
        with daemon.connect() as client:
            settings = client.set()
        number = settings["bins"]
        assert_matches(settings, configuration(number)["settings"])
        return number

    def outcome():
        assert daemon.process.poll() is None
        line = re.search("(reloaded|reload failed).*\n", daemon.log[logged:])
        return line[0] if line else daemon.control.failed == b"write" and "the line was lost"

    mode, daemon.control.mode = daemon.control.mode, OFF
    old, logged = settings_number(), len(daemon.log)
    daemon.assert_idle()
    daemon.write_config(configuration(3 - old))
    daemon.control.mode = mode
    daemon.signal(signal.SIGHUP)
    log = wait_until(outcome, "the reload's outcome in the log")
    daemon.stop_failing()
    if "reload failed" in log:
        assert "memory" in log or "open files" in log, f"the file is blamed: {log}"
        assert settings_number() == old
    else:
        wait_until(lambda: settings_number() != old, "the new settings")


@pytest.mark.parametrize("mode", [ONCE, FROM_THEN_ON], ids=["once", "from then on"])
@pytest.mark.parametrize("scenario, config, calls", [
    (exchange, None, {"accept4", "recvmsg", "mmap", "epoll_ctl"}),
    (recordings, {"limits": {"reference_total_bytes": 40 * PLANES[0].size}},
     {"openat64", "fsync", "renameat"}),
    (operations, None, {"openat64", "renameat"}),
    (reload, configuration(1), {"fopen"})], ids=["exchange", "recordings", "operations", "reload"])
def test_each_call_fails_in_turn(tmp_path, scenario, config, calls, mode):
    if WRAPPER or sanitizer() and b"libasan.so" not in FRAMESTATD.read_bytes():
        pytest.skip("of sanitizers and wrappers, only gcc's AddressSanitizer lets a library replace malloc")
    sweep = Sweep(tmp_path, scenario, mode, config)
    sweep.run()

    if sweep.findings:
        pytest.fail("\n".join(map(sweep.describe, sorted(sweep.findings))), pytrace=False)
    assert sweep.failed.count("malloc") > 20
    assert set(sweep.failed) >= calls
