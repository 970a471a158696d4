"""Clients with faults, for the tests and the soak. Each calls `meanwhile` while its fault lasts."""

import contextlib
import os
import subprocess
import time

import numpy as np

import frames
import oracle
from expect import assert_error, assert_matches
from harness import TIMEOUT, Client, SharedBuffer
from recordings import assert_same, fetch, kept, kinds, messages, planes, record, upload

LARGE = frames.random_frame(1, 1920, 1080)
LARGE_REPLY = oracle.measure(LARGE)
SMALL = frames.random_frame(2, 64, 64)
SMALL_REPLY = oracle.measure(SMALL)


def killed_in_mid_frame(path, meanwhile):
    with Client(path) as client:
        client.send(LARGE.message() + LARGE.message()[:1_000_000])
        owner = subprocess.Popen(["sleep", str(TIMEOUT)], pass_fds=[client.socket.fileno()])
    try:
        meanwhile()
    finally:
        owner.kill()
        owner.wait()


def vanishes_with_frames_in_flight(path, meanwhile):
    with Client(path) as client, SharedBuffer(8 * len(LARGE.data)) as buffer:
        client.attach(0, buffer)
        client.send({**LARGE.header, "buffer": 0, "offset": 0, "frames": 8})
    meanwhile()


def trickles_a_large_frame(path, meanwhile):
    message = LARGE.message()
    with Client(path) as client:
        for start in range(0, len(message), 100_000):
            client.send(message[start:start + 100_000])
            time.sleep(0.005)
            if start == 1_000_000:
                meanwhile()
        assert_matches(client.finish(), [LARGE_REPLY])


def never_reads(path, meanwhile):
    with Client(path) as client:
        client.set(block=1)
        client.send_unread(SMALL.message() * 2000, patience=0.2)
        meanwhile()


def sends_unasked_for_descriptors(path, meanwhile):
    with Client(path) as client, open(os.devnull) as unwanted:
        for count in (1, 3, 253, 253):
            client.send(SMALL, [unwanted.fileno()] * count)
        meanwhile()
        assert_matches(client.finish(), [SMALL_REPLY] * 4)


def watches_without_reading(path, meanwhile):
    with Client(path) as watcher, Client(path) as client:
        watcher.command("watch")
        client.set(block=1)
        client.send(SMALL.message(frames=100) + SMALL.data * 99)
        assert [reply["seq"] for reply in client.replies(100)] == list(range(100))
        meanwhile()


def sends_rubbish(path, meanwhile):
    with Client(path) as client:
        client.send(SMALL.message() + b"\x07rubbish" * 50_000)
        meanwhile()
        answer, error = client.rest()
        assert_matches(answer, SMALL_REPLY)
        assert_error(error, "bad_message", fatal=True)


def connects_and_says_nothing(path, meanwhile):
    with contextlib.ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(Client(path))
        meanwhile()


def vanishes_in_mid_recording(path, meanwhile):
    with Client(path) as client, Client(path) as recorder:
        recorder.send(record("never", stream="vanishing", frames=100, shared=True))
        client.set(stream="vanishing", stats=["sum"])
        upload(client, "kept", LARGE.picture.planes["y"])
        client.send(messages(record("never", frames=100, keep="variance"), LARGE.message() * 3))
        meanwhile()


def churns_references_and_leaves_a_fetch_unread(path, meanwhile):
    name, samples = f"churned-{os.getpid()}", planes(3, 3, (300, 400))
    with Client(path) as client:
        client.set(stats=["sum"])
        for i in range(100):
            upload(client, f"tiny{i}", samples[0][:1, :1])
        for keep in "min", "max", "sum":
            client.send(messages(record(name, frames=3, keep=keep, shared=True), *samples))
            assert kinds(client.replies(4)) == ["ok", "frame", "frame", "frame"]
            assert_same(fetch(client, name), kept(keep, samples))
        client.set(filters=[{"name": "correct", "dark": name}])
        assert client.ask(frames.raw_frame(samples[0]))["sum"] == -np.sum(samples[1:], dtype=int)
        client.command("forget", name=name)
        upload(client, "own", samples[0])
        client.send_unread(messages(*[{"op": "fetch", "name": "own"}] * 5))
        meanwhile()


TROUBLEMAKERS = [killed_in_mid_frame, vanishes_with_frames_in_flight, trickles_a_large_frame, never_reads,
                 sends_unasked_for_descriptors, watches_without_reading, sends_rubbish,
                 connects_and_says_nothing, vanishes_in_mid_recording,
                 churns_references_and_leaves_a_fetch_unread]
