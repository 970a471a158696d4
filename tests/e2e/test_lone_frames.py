"""A lone small frame is measured on its loop's thread, and `busy_poll_us` keeps that thread awake."""

import re
from pathlib import Path

import frames
import oracle
from expect import assert_matches
from faulty import HELD
from harness import need_plain_daemon, wait_until

FRAME = frames.random_frame(0)
REPLY = oracle.measure(FRAME)


def lane_sleeps(daemon):
    statuses = [path.read_text() for path in Path(f"/proc/{daemon.pid}/task").glob("*/status")]
    return sum(int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", status)[1])
               for status in statuses if status.startswith("Name:\tfs-lane"))


def test_only_a_costly_frame_wakes_a_lane(start_daemon):
    need_plain_daemon()
    daemon = start_daemon("--threads", 2)
    client = daemon.connect()

    def lane_wakeups(frame):
        client.ask(frame)
        before = lane_sleeps(daemon)
        for _ in range(30):
            assert client.ask(frame)["type"] == "frame"
        return lane_sleeps(daemon) - before

    assert lane_wakeups(FRAME) < 10
    client.set(stats=["block_sums"], block=1)
    assert lane_wakeups(frames.random_frame(0, 128, 128, "gray32f")) >= 10


def test_the_loop_goes_on_while_the_engine_keeps_its_thread(start_faulty):
    daemon = start_faulty("--threads", 1)
    held, other = daemon.connect(), daemon.connect()
    for client in held, other:
        client.command("status")
    for seq in range(0, 6, 2):
        daemon.gate.touch()
        daemon.hold(held)
        held.send(FRAME)
        wait_until(lambda: other.command("status")["pending"] == 2, "the second frame to be read")
        daemon.release()
        assert_matches(held.replies(2), [{**oracle.measure(HELD), "seq": seq}, {**REPLY, "seq": seq + 1}])
    assert_matches(other.ask(FRAME), REPLY)


def test_busy_polling_is_off_by_default_and_ends_by_itself(start_daemon):
    need_plain_daemon()
    daemon = start_daemon("--threads", 1, config={})
    client = daemon.connect()
    # On a GPU other threads may be busy in the driver.
    loop, = [path.parent.name for path in Path(f"/proc/{daemon.pid}/task").glob("*/comm")
             if path.read_text() == "fs-loop\n"]

    def polls_after_a_frame():
        assert_matches(client.ask(FRAME), REPLY)
        return daemon.cpu_seconds_during(0.4, loop) > 0.015

    assert not polls_after_a_frame()
    daemon.reload({"busy_poll_us": 500_000})
    wait_until(polls_after_a_frame, "the loop to poll")
    wait_until(lambda: daemon.cpu_seconds_during(0.2) == 0, "the loop to sleep again")
