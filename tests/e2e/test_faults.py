"""Faults of clients, of the machine and of the engine. Meanwhile, other clients get every answer."""

import resource
import signal
import time
from pathlib import Path

import pytest

import containers
import frames
import oracle
from cameras import Bystanders
from expect import assert_error, assert_matches
from faulty import BROKEN, NO_MEMORY
from harness import WRAPPER, SharedBuffer, need_plain_daemon, wait_until
from troublemakers import TROUBLEMAKERS

FRAME = frames.random_frame(0)
REPLY = oracle.measure(FRAME)


@pytest.mark.parametrize("troublemaker", TROUBLEMAKERS, ids=lambda function: function.__name__)
def test_a_client_that(start_daemon, troublemaker):
    daemon = start_daemon(config={"limits": {"unread_bytes": 1 << 20, "watcher_bytes": 1 << 19}})
    watcher = daemon.watch("nothing")
    descriptors = daemon.descriptors()
    with Bystanders(daemon) as bystanders:
        troublemaker(daemon.path, bystanders.wait_for_progress)
        bystanders.wait_for_progress()
    wait_until(lambda: daemon.descriptors() == descriptors, "descriptors to be closed")
    wait_until(lambda: daemon.status()["memory_bytes"] == 0, "memory to be given back")
    assert watcher.silent(0)


def test_stray_descriptors_are_not_hoarded(start_daemon, closing):
    daemon = start_daemon()
    client, stray = daemon.connect(), closing(SharedBuffer(4096))
    client.set()
    descriptors = daemon.descriptors()
    client.send(FRAME.header)
    for byte in FRAME.data[:50]:
        client.send(bytes([byte]), [stray.fd] * 10)
    assert_matches(client.ask(FRAME.data[50:]), REPLY)
    assert daemon.descriptors() <= descriptors + 64


def test_connections_past_the_limit(start_daemon):
    daemon = start_daemon(config={"limits": {"connections": 2}})
    with Bystanders(daemon) as bystanders:
        for client in [daemon.connect() for _ in range(100)]:
            assert_matches(client.rest(), [{"code": "busy", "fatal": True}])
        bystanders.wait_for_progress()


def test_a_thousand_connections_despite_a_low_soft_limit(start_daemon):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 2048:
        pytest.skip("the hard limit on descriptors is too low")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    daemon = start_daemon(prefix=["prlimit", "--nofile=256:"])
    clients = [daemon.connect() for _ in range(1000)]
    for client in clients:
        client.send(FRAME)
    assert_matches([client.reply() for client in clients], [REPLY] * 1000)


def test_running_out_of_descriptors(start_daemon, closing):
    need_plain_daemon()
    daemon = start_daemon()
    early = daemon.connect()
    with Bystanders(daemon) as bystanders:
        limit = daemon.descriptors() + 3
        resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (limit, limit))
        crowd = [daemon.connect() for _ in range(20)]
        wait_until(lambda: daemon.descriptors() >= limit, "the last descriptor to be taken")
        error = early.ask({"op": "attach", "buffer": 0}, [closing(SharedBuffer(4096)).fd])
        assert_matches([error, early.ask(FRAME)], [{"type": "error", "fatal": False}, REPLY])
        bystanders.wait_for_progress()
    assert daemon.cpu_seconds_during(0.5) < 0.1, "a busy loop"
    for client in crowd:
        client.send(FRAME)
        [reply] = client.finish()
        assert_matches(reply, {"code": "busy"} if "code" in reply else REPLY)
        client.close()
    assert_matches(daemon.exchange(FRAME), [REPLY])


def limit_memory(daemon, spare_bytes):
    size = int(Path(f"/proc/{daemon.pid}/statm").read_text().split()[0]) * resource.getpagesize()
    resource.prlimit(daemon.pid, resource.RLIMIT_AS, (size + spare_bytes, resource.RLIM_INFINITY))


def test_running_out_of_memory(start_daemon):
    need_plain_daemon()
    daemon = start_daemon()
    client, large = daemon.connect(), [{"width": 16384, "height": 16000}, *[bytes(16384 * 1000)] * 16]
    with Bystanders(daemon) as bystanders:
        bystanders.wait_for_progress()
        limit_memory(daemon, 200 << 20)
        for message in large:
            client.send(message)
        assert_error(client.reply(), "internal", "memory", fatal=False)
        assert_matches(client.ask(FRAME), {**REPLY, "seq": 1})
        bystanders.wait_for_progress()
    limit_memory(daemon, 1 << 40)
    assert_matches(daemon.exchange(*large, stats=["max"]), [{"max": 0}])


def test_with_no_memory_at_all_each_request_is_answered_or_refused(start_daemon, closing):
    need_plain_daemon()
    daemon, buffer = start_daemon(), closing(SharedBuffer(4096))
    requests = [({"op": "attach", "buffer": 0}, [buffer.fd]), ({"op": "status"}, []), ({"op": "watch"}, []),
                ({"op": "set", "block": 2}, []), (FRAME, []), (containers.jpeg(0).data, [])]
    clients = [daemon.connect() for _ in requests]
    for client in clients:
        client.set()
    limit_memory(daemon, 64 << 10)
    for client, request in zip(clients + [daemon.connect() for _ in requests], requests * 2):
        reply = client.ask(*request)
        assert reply["type"] != "error" or reply["code"] == "internal", reply
    limit_memory(daemon, 1 << 40)
    assert_matches(daemon.exchange(FRAME), [REPLY])


def test_an_engine_without_memory_loses_only_that_batch(start_faulty):
    daemon = start_faulty()
    client = daemon.connect()
    error = client.ask(NO_MEMORY.message(id="lost"))
    assert_error(error, "internal", fatal=False)
    assert_matches([error, client.ask(FRAME)], [{"seq": 0, "id": "lost"}, {**REPLY, "seq": 1}])
    assert_matches(daemon.status(), {"frames": 1, "errors": 1, "backend": daemon.backend})


def assert_gives_up(daemon, victim, bystander, frames_sent):
    *failures, last = victim.rest()
    assert [reply["seq"] for reply in failures] == list(range(frames_sent))
    assert_error(failures[0], "internal", fatal=False)
    assert_error(last, "shutdown", fatal=True)
    assert_matches(bystander.rest(), [REPLY, {"code": "shutdown"}])
    assert daemon.wait() > 0, "a status for systemd to restart on, and no crash"


def test_an_engine_that_fails(start_faulty):
    daemon = start_faulty()
    victim, bystander = daemon.connect(), daemon.connect()
    bystander.send(FRAME)
    wait_until(lambda: daemon.status()["frames"] == 1, "the first answer")
    victim.send(BROKEN)
    assert_gives_up(daemon, victim, bystander, 1)
    assert "injected failure" in daemon.log


def test_an_engine_that_hangs(start_faulty):
    daemon = start_faulty()
    victim, bystander = daemon.connect(), daemon.connect()
    start = time.monotonic()
    daemon.hold(victim)
    victim.send(FRAME)
    bystander.send(FRAME)
    assert_gives_up(daemon, victim, bystander, 2)
    assert 10 <= time.monotonic() - start < (300 if WRAPPER else 30)


def test_sigterm_while_the_engine_hangs(start_faulty):
    daemon = start_faulty()
    victim = daemon.connect()
    daemon.hold(victim)
    start = time.monotonic()
    daemon.signal(signal.SIGTERM)
    assert_matches(victim.rest(), [{"code": "internal", "seq": 0}, {"code": "shutdown"}])
    assert daemon.wait() >= 0
    assert time.monotonic() - start < 5 or WRAPPER
    assert "the backlog of 1 frame(s)" in daemon.log and "1 frame(s) were not measured" in daemon.log


def test_an_engine_that_never_works_is_never_ready(start_faulty):
    daemon = start_faulty(fault="broken", wait=False)
    assert daemon.wait() > 0
    assert "injected failure" in daemon.log and "ready:" not in daemon.log
