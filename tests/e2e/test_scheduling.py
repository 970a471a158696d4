"""Order, max_pending, drop and fairness, made certain by holding batches in the engine."""

import socket
import time

import frames
import oracle
from expect import assert_error, assert_matches
from faulty import HELD, NO_FAULT, NO_MEMORY, marked
from harness import SharedBuffer, wait_until

FRAME = frames.random_frame(0)
REPLY = oracle.measure(FRAME)
HELD_REPLY = oracle.measure(HELD)


def wait_for_pending(daemon, count):
    wait_until(lambda: daemon.status()["pending"] == count, f"{count} pending frames")


def test_motion_while_batches_finish_out_of_order(start_faulty):
    daemon = start_faulty()
    client, judge = daemon.connect(), oracle.Oracle(stats=["motion", "sum"])
    client.set(stats=["motion", "sum"])
    before, *after = (marked(NO_FAULT, seed) for seed in range(1, 7))
    first = client.ask(before)
    daemon.hold(client, HELD)
    for frame in after:
        client.send(frame)
    assert_matches(daemon.exchange(FRAME), [REPLY])
    assert client.silent()
    daemon.release()
    assert_matches([first, *client.finish()], [judge.measure(frame) for frame in [before, HELD, *after]])


def test_wait_stops_reading_at_max_pending(start_faulty):
    daemon = start_faulty(config={"limits": {"stall_seconds": 0.3}})
    client = daemon.connect()
    client.set(max_pending=2)
    daemon.hold(client)
    daemon.hold(client)
    data = FRAME.message() * 3000
    taken = client.send_unread(data, patience=1)
    assert taken < len(data)
    assert daemon.status()["pending"] == 2
    daemon.release()
    client.send(data[taken:])
    replies = client.finish()
    assert [reply.get("seq") for reply in replies] == list(range(3002)), "waiting for the daemon is no stall"
    assert_matches(replies[:3] + replies[-1:], [HELD_REPLY, HELD_REPLY, REPLY, REPLY])


def test_drop_answers_frames_that_find_no_room(start_faulty):
    daemon = start_faulty()
    client = daemon.connect()
    client.set(max_pending=1, when_busy="drop", stream="cam")
    daemon.hold(client)
    large = frames.random_frame(1, 1000, 1000)
    for id in range(5):
        client.send(large.message(id=id))
    daemon.release()
    assert_matches(client.reply(), HELD_REPLY)
    for id, reply in enumerate(client.replies(5)):
        assert_error(reply, "dropped", fatal=False)
        assert_matches(reply, {"stream": "cam", "seq": id + 1, "id": id})
    assert_matches(client.ask(FRAME), {**REPLY, "seq": 6})
    totals = {"frames": 2, "dropped": 5, "errors": 0}
    assert_matches(client.command("status"), {**totals, "streams": {"cam": totals}})


def test_drop_when_memory_is_short(start_faulty):
    daemon = start_faulty(config={"limits": {"memory_bytes": 32 << 20, "connections": 16}})
    client = daemon.connect()
    client.set(when_busy="drop")
    daemon.hold(client, HELD.message(size=12_000_000) + bytes(12_000_000 - len(HELD.data)))
    client.send({"width": 4000, "height": 3000})
    client.send(bytes(12_000_000))
    daemon.release()
    assert_matches(client.finish(), [HELD_REPLY, {"code": "dropped", "seq": 1}])


def test_drop_drops_nothing_while_there_is_room(daemon):
    assert_matches(daemon.exchange(*[FRAME] * 200, when_busy="drop"), [REPLY] * 200)


def test_frames_that_wait_share_batches(start_faulty):
    daemon = start_faulty()
    for _ in range(3):
        daemon.hold(daemon.connect())
    sent = [frames.random_frame(seed, 20 + seed, 30, format) for seed, format in enumerate(frames.FORMATS)]
    clients = [daemon.connect() for _ in sent]
    for client, frame in zip(clients, sent):
        client.set(block=frame.header["width"] // 4)
        client.send(frame)
    wait_for_pending(daemon, 3 + len(sent))
    daemon.release()
    for client, frame in zip(clients, sent):
        assert_matches(client.reply(), oracle.measure(frame, block=frame.header["width"] // 4))
    assert daemon.status()["batches"] < len(sent) / 2


def test_a_long_queue_does_not_crowd_out_another_client(start_faulty, closing):
    """The other client's frame fails its whole batch, which shows where it stood."""
    daemon = start_faulty("--threads", 1, "--cuda-streams", 1)
    queued, other = daemon.connect(), daemon.connect()
    queued.set(stats=["count"])
    queued.attach(0, closing(SharedBuffer(1024 * 1024)))
    daemon.hold(daemon.connect())
    for _ in range(60):
        queued.send({"width": 1024, "height": 1024, "buffer": 0, "offset": 0})
    wait_for_pending(daemon, 61)
    other.send(NO_MEMORY)
    wait_for_pending(daemon, 62)
    daemon.release()
    failed = [reply["seq"] for reply in queued.replies(60) if reply["type"] == "error"]
    assert failed[0] == 0 and failed[-1] < 30


def test_a_daemon_that_only_waits_uses_no_cpu(start_faulty):
    daemon = start_faulty(config={"limits": {"unread_bytes": 100_000}})
    daemon.watch()
    daemon.watch("nothing").socket.shutdown(socket.SHUT_WR)
    assert_matches(daemon.connect().ask(FRAME), REPLY)
    daemon.connect().send(FRAME.message()[:100])
    deaf = daemon.connect()
    deaf.set(block=1)
    deaf.send_unread(FRAME.message() * 2000)
    with daemon.connect() as gone:
        gone.set(max_pending=1)
        daemon.hold(gone, HELD.message() + FRAME.message())

    wait_until(lambda: daemon.cpu_seconds_during(1) <= 0.03, "a second without work", timeout=6)


def test_frames_are_measured_after_the_engine_has_rested(start_daemon):
    client = start_daemon("--threads", 4).connect()
    settings = {"stats": oracle.STATISTICS, "filters": [{"name": "median3"}]}
    judge = oracle.Oracle(**settings)
    client.set(**settings)
    assert_matches(client.ask(FRAME), judge.measure(FRAME))
    time.sleep(6)  # idle lanes and unused frame memory are given back after five
    assert_matches(client.ask(FRAME), judge.measure(FRAME))
