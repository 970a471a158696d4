"""The Python package after a KeyboardInterrupt at each of its bytecodes in turn."""

import collections
import contextlib
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import TIMEOUT
from test_python import flat, framestat

PACKAGE = Path(framestat.__file__).parent
# These keep no state, so one interrupt as each function starts stands for all.
STATELESS = {"_chunks.py", "_digits.py", "_fields.py", "_frames.py", "_replies.py", "_samples.py"}
LARGER_THAN_THE_SOCKET = (700, 700)


class Interrupter:
    """Each `run` is interrupted at the first bytecode that hasn't had its turn; in a loop, twice."""

    def __init__(self):
        self.tried, self.passes = set(), collections.Counter()
        self.traced = {str(path): path.name not in STATELESS for path in PACKAGE.glob("*.py")}

    def trace(self, frame, event, _):
        opcodes = self.traced.get(frame.f_code.co_filename)
        if opcodes is None:
            return None
        frame.f_trace_opcodes, frame.f_trace_lines = opcodes, False
        if event in ("call", "opcode"):
            place = frame.f_code.co_filename, frame.f_code.co_firstlineno, frame.f_lasti
            self.passes[place] += 1
            if self.passes[place] <= 2 and (place, self.passes[place]) not in self.tried:
                self.tried.add((place, self.passes[place]))
                raise KeyboardInterrupt
        return self.trace

    def run(self, call):
        """Whether it was interrupted."""
        self.passes.clear()
        self.result = None  # freed untraced: Python swallows an exception from __del__
        tried = len(self.tried)
        with contextlib.suppress(KeyboardInterrupt):
            sys.settrace(self.trace)
            try:
                # Breaking into a handler's own bytecodes leaves sys.exc_info() set, unless in a generator.
                self.result = next(call() for _ in range(1))
            finally:
                sys.settrace(None)
        return len(self.tried) > tried


def maxima(results):
    return [result["max"] for result in results]


def close_watcher(client):
    with client.watch("nobody") as watcher:
        return watcher


def record_too_few(client):
    with contextlib.suppress(ValueError):
        client.record("dark", [flat(1), flat(2)], frames=3)


CALLS = {
    "measure": lambda client: client.measure(flat(1), id="a"),
    "measure in several writes": lambda client: client.measure(flat(1, LARGER_THAN_THE_SOCKET)),
    "map": lambda client: list(client.map([flat(1), flat(2), flat(3), flat(4, (99, 99))], depth=2)),
    "set": lambda client: client.set(block=4),
    "record too few": record_too_few,
    "status": lambda client: client.status(),
    "watch": close_watcher,
    "close": lambda client: client.close(),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_client_is_usable_or_closed(start_daemon, name):
    daemon, interrupter, outcomes = start_daemon(), Interrupter(), collections.Counter()
    interrupted = True
    while interrupted:
        with framestat.Client(daemon.path, timeout=TIMEOUT, stats=["max"]) as client:
            unfinished = client.map([flat(10), flat(11), flat(12)], depth=2)
            assert next(unfinished)["max"] == 10
            interrupted = interrupter.run(lambda: CALLS[name](client))
            try:
                assert client.measure(flat(20))["max"] == 20
            except ConnectionError as error:
                assert ("has closed" if name == "close" else "was interrupted") in str(error)
                with pytest.raises(ConnectionError):
                    client.status()
                outcomes["closed"] += 1
            else:
                assert maxima(client.map([flat(30), flat(31)])) == [30, 31] and maxima(unfinished) == [11, 12]
                assert client.set()["stats"] == ["max"]
                outcomes["usable"] += 1
    assert outcomes["usable"] and (outcomes["closed"] or name == "watch")


def test_an_interrupted_recording_is_whole_or_absent_and_takes_no_later_frame(start_daemon):
    daemon, interrupter, means = start_daemon(), Interrupter(), set()
    interrupted = True
    while interrupted:
        with framestat.Client(daemon.path, timeout=TIMEOUT, stats=["max"]) as client:
            client.record("dark", flat(7))
            unfinished = client.map([flat(10), flat(11), flat(12)], depth=1)
            assert next(unfinished)["max"] == 10
            interrupted = interrupter.run(lambda: client.record("dark", [flat(1), flat(2), flat(6)]))
            with contextlib.suppress(ConnectionError):
                assert [(result["seq"], result["max"]) for result in unfinished] == [(1, 11), (2, 12)]
                means.add(float(client.fetch("dark").mean()))
    assert means == {7, 3}


def test_an_interrupted_set_leaves_one_of_the_masks_in_force(start_daemon):
    daemon, interrupter, left_out = start_daemon(), Interrupter(), set()
    interrupted, old, new = True, np.eye(8), np.tri(8)
    while interrupted:
        with framestat.Client(daemon.path, timeout=TIMEOUT, mask=old) as client:
            interrupted = interrupter.run(lambda: client.set(mask=new))
            with contextlib.suppress(ConnectionError):
                client.set(**client.set())
                result = client.measure(flat(1))
                left_out.add((result["seq"], result["invalid"]))
    assert left_out == {(0, old.sum()), (0, new.sum())}


def test_a_watcher_loses_at_most_the_line_that_it_was_returning(start_daemon):
    daemon, interrupter, outcomes = start_daemon(), Interrupter(), set()
    with framestat.Client(daemon.path, timeout=TIMEOUT, stats=["max"]) as camera:
        interrupted = True
        while interrupted:
            with camera.watch() as watcher:
                for level in range(3):
                    camera.measure(flat(level))
                interrupted, seen = interrupter.run(lambda: next(watcher)), []
                camera.measure(flat(3))
                try:
                    while 3 not in seen:
                        seen.append(next(watcher)["max"])
                    assert seen in ([0, 1, 2, 3], [1, 2, 3])
                except ConnectionError as error:
                    assert "was interrupted" in str(error) and seen == list(range(len(seen)))
                outcomes.add(3 in seen)
    assert outcomes == {True, False}


def test_an_interrupted_wait_leaves_the_client_usable(daemon, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt
    with framestat.Client(daemon.path, timeout=TIMEOUT, stats=["max"]) as client:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("select.poll", interrupt)
            client.measure(flat(1))
        assert client.measure(flat(2))["max"] == 2
