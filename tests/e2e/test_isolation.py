"""No client takes another's memory or time, and neither a pause nor a blocked log stops the daemon."""

import fcntl
import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import containers
import frames
import oracle
from expect import assert_error, assert_matches
from faulty import HELD
from harness import SharedBuffer, need_plain_daemon, need_program, run, wait_until

MIB = 1 << 20
LIMITS = {"memory_bytes": 64 * MIB, "stall_seconds": 1000}
CAMERA = frames.random_frame(0, 640, 480)  # ten times a connection's own share of that memory
REPLY = oracle.measure(CAMERA)
WHITE = frames.raw_frame(np.full((600, 800), 255, np.uint8))
LARGEST = ({"width": 6000, "height": 5000}, bytes(30_000_000))
LONG_LINES = {"stats": ["block_sums"], "block": 1}


def assert_cameras_are_served(daemon):
    for when_busy in ("wait", "drop"):
        with daemon.connect() as camera:
            camera.set(when_busy=when_busy)
            assert_matches([camera.ask(CAMERA) for _ in range(5)], [REPLY] * 5)


def wait_until_held(daemon, least):
    wait_until(lambda: daemon.status()["memory_bytes"] >= least or "fair share" in daemon.log,
               f"{least} bytes to be held")


def queue_long_replies(daemon, buffer, count):
    """A client that has asked for `count` replies of 2 MB, and reads none."""
    client = daemon.connect()
    client.set(**LONG_LINES)
    client.attach(0, buffer)
    client.send({**WHITE.header, "buffer": 0, "frames": count})
    return client


def test_cameras_beside_batch_clients_that_wait_for_memory(start_faulty, closing):
    daemon, buffer = start_faulty(config={"limits": LIMITS}), closing(SharedBuffer(32 * MIB))
    for _ in range(2):
        batch = daemon.connect()
        batch.set(filters=["median3"], stats=["max"])
        batch.attach(0, buffer)
        daemon.hold(batch)
        batch.send(frames.json_line({"width": 2048, "height": 2048, "buffer": 0}) * 40)
    wait_until_held(daemon, 40 * MIB)
    assert_cameras_are_served(daemon)


def test_cameras_beside_clients_that_read_no_replies(start_daemon, closing):
    daemon, buffer = start_daemon(config={"limits": LIMITS}), closing(SharedBuffer(32 * MIB))
    for _ in range(8):
        queue_long_replies(daemon, buffer, 60)
    wait_until_held(daemon, 40 * MIB)
    assert_cameras_are_served(daemon)


@pytest.mark.parametrize("side", [1000, 2500, 5000])
def test_cameras_beside_any_number_of_stalled_senders(start_daemon, side):
    daemon = start_daemon(config={"limits": LIMITS})
    for _ in range(100):
        daemon.connect().send(frames.json_line({"width": side, "height": side}) + bytes(100))
    wait_until_held(daemon, 24 * MIB)
    assert_cameras_are_served(daemon)


def test_stalled_senders_give_way_to_a_frame_of_their_own_size(start_daemon):
    """Two fit at a time, and none of them gets all of `stall_seconds`."""
    daemon = start_daemon(config={"limits": LIMITS})
    header = {"width": 5000, "height": 4000}
    stalled = [daemon.connect() for _ in range(10)]
    for client in stalled:
        client.send(header)
    wait_until_held(daemon, 40_000_000)
    assert_matches(daemon.exchange(header, bytes(20_000_000), stats=["max"]), [{"max": 0}])
    errors = [client.reply() for client in stalled if not client.silent(0)]
    assert {error["code"] for error in errors} == {"timeout"}
    assert all("over its fair share" in error["message"] for error in errors)


def test_a_reload_that_lowers_memory_bytes_reaches_idle_clients(start_daemon):
    limits = {"memory_bytes": 1024 * MIB, "connections": 16, "stall_seconds": 1}
    daemon = start_daemon(config={"limits": limits})
    for _ in range(6):
        unread = daemon.connect()
        unread.set(**LONG_LINES)
        unread.send(WHITE)
    wait_until(lambda: daemon.status()["frames"] == 6, "the replies to be written")
    daemon.reload({"limits": {**limits, "memory_bytes": 8 * MIB}})
    assert_matches(daemon.exchange(CAMERA), [REPLY])


def test_a_slow_reader_pays_for_a_large_frame_and_a_light_one_does_not(start_daemon, closing):
    daemon = start_daemon(config={"limits": {**LIMITS, "stall_seconds": 2, "unread_bytes": 64 * MIB}})
    light = daemon.connect()
    light.set(**LONG_LINES)
    light.send(WHITE)
    heavy = queue_long_replies(daemon, closing(SharedBuffer(32 * MIB)), 14)
    wait_until(lambda: daemon.status()["frames"] == 15, "the replies to be written")
    with ThreadPoolExecutor(1) as pool:
        large = pool.submit(daemon.exchange, *LARGEST, stats=["max"])
        while not large.done():
            if not heavy.silent(0):
                heavy.socket.recv(5000)
            time.sleep(0.01)
    assert_matches(large.result(), [{"max": 0}])
    daemon.wait_for_log("reads too slowly")
    assert_matches(light.reply(), oracle.measure(WHITE, **LONG_LINES))


def test_stalled_watchers_hold_none_of_the_frames_memory(start_daemon):
    daemon = start_daemon(config={"limits": {**LIMITS, "watcher_total_bytes": 8 * MIB}})
    sender, keeping_up, stalled = daemon.connect(), daemon.watch("long*"), []
    for group in range(12):
        stalled += [daemon.watch(f"long{group}") for _ in range(4)]
        sender.set(stream=f"long{group}", **LONG_LINES)
        assert group == 0 or keeping_up.reply()["type"] == "end"
        sender.send(WHITE)
        assert sender.line() == keeping_up.line()
    assert daemon.status()["memory_bytes"] < 6 * MIB
    assert_cameras_are_served(daemon)
    daemon.wait_for_log("watcher_total_bytes")
    assert_matches(stalled[-1].reply(), oracle.measure(WHITE, **LONG_LINES))


def test_cameras_beside_as_many_stalled_watchers_as_may_connect(start_daemon):
    daemon = start_daemon(config={"limits": {**LIMITS, "memory_bytes": 16 * MIB, "connections": 256}})
    stalled = [daemon.watch("long") for _ in range(250)]
    daemon.exchange(WHITE, stream="long", **LONG_LINES)
    assert not any(watcher.silent(10) for watcher in stalled)
    assert_cameras_are_served(daemon)


def test_a_watcher_with_a_long_queue_of_tiny_lines_leaves(start_daemon):
    daemon = start_daemon()
    watcher = daemon.watch()
    daemon.exchange(b"P5 1 1 255 x" * 10_000, stats=["max"], replies=False)
    watcher.close()
    wait_until(lambda: daemon.status()["connections"] == 1, "the watcher to be forgotten")


def test_a_watcher_that_sends_in_mid_line_still_gets_whole_lines(daemon):
    watcher = daemon.watch("interrupted")
    [reply] = daemon.exchange(WHITE, stream="interrupted", **LONG_LINES)
    assert not watcher.silent(10)
    watcher.send({"op": "status"})
    line, *_, error = watcher.rest()
    assert line == reply
    assert_error(error, "bad_message", fatal=True)


def test_idle_motion_clients_make_no_frame_too_large(start_daemon):
    daemon = start_daemon(config={"limits": LIMITS})
    for _ in range(20):
        idle = daemon.connect()
        idle.set(stats=["motion"], block=1)
        idle.ask(WHITE)
    assert_matches(daemon.exchange(*LARGEST, stats=["max"]), [{"max": 0}])
    assert_cameras_are_served(daemon)


def test_light_frames_do_not_wait_for_lanes_that_heavy_ones_hold(start_faulty):
    daemon, heavy = start_faulty(), np.zeros((77, 65535), np.uint8)
    heavy[0, 0] = HELD.data[0]
    client = daemon.connect()
    client.set(stats=["stddev", "histogram"],
               regions=[{"name": str(i), "x": 0, "y": 0, "width": 65535, "height": 77} for i in range(64)])
    for _ in range(3):
        daemon.hold(client, frames.raw_frame(heavy))
    assert_cameras_are_served(daemon)
    daemon.release()
    assert_matches(client.finish(), [{"stddev": oracle.measure(heavy, stats=["stddev"])["stddev"]}] * 3)


def test_heavy_frames_are_measured_rightly_in_borrowed_memory(daemon):
    """On a GPU these go up in pieces, and their lanes pass the memory to each other."""
    pictures = [np.random.default_rng(seed).integers(0, 256, (7001, 7003), np.uint8) for seed in range(2)]
    settings = {"stats": ["sum", "max"], "filters": [{"name": "subsample", "factor": 3}]}
    replies = daemon.exchange(*[frames.raw_frame(picture) for picture in pictures] * 3, **settings)
    assert [reply["sum"] for reply in replies] == [picture[::3, ::3].sum() for picture in pictures] * 3


def noisy_jpeg(width, height):
    samples = containers.random_samples(0, (height, width))
    command = [need_program("cjpeg"), "-progressive"]
    return run(command, input=containers.netpbm(samples).data, check=True).stdout


def test_a_small_jpeg_does_not_wait_for_the_workers_of_huge_ones(start_daemon):
    daemon = start_daemon("--threads", 1)
    huge, small = noisy_jpeg(3000, 2000), containers.jpeg(1)
    batch, camera = daemon.connect(), daemon.connect()
    batch.set(stats=["max"])
    batch.send(huge * 3)
    wait_until(lambda: daemon.status()["pending"], "the huge frames to be in")
    replies = [camera.ask(small.data) for _ in range(5)]
    assert daemon.status()["pending"], "taking turns with them, the fifth would have come after the last"
    assert_matches(replies, [oracle.measure(small.picture)] * 5)


def test_a_pause_is_neither_a_hang_nor_a_stall(start_faulty):
    daemon = start_faulty(config={"limits": {"stall_seconds": 8}})
    held, sending = daemon.connect(), daemon.connect()
    daemon.hold(held)
    sending.send(CAMERA.message()[:1000])
    time.sleep(1)
    daemon.signal(signal.SIGSTOP)
    time.sleep(11)
    daemon.signal(signal.SIGCONT)
    time.sleep(1)
    daemon.release()
    assert_matches([held.reply(), sending.ask(CAMERA.message()[1000:])], [oracle.measure(HELD), REPLY])


def start_with_log(start_daemon, redirection, **options):
    daemon = start_daemon(prefix=["sh", "-c", f'exec "$@" {redirection}', "-"], wait=False, **options)

    def listens():
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(daemon.path)) == 0
    wait_until(listens, "the socket")
    return daemon


def test_a_blocked_log_blocks_nothing_else(start_daemon, closing):
    need_plain_daemon()
    unread, log = (closing(open(fd, mode, 0)) for fd, mode in zip(os.pipe(), ("rb", "wb")))
    log.write(bytes(fcntl.fcntl(log, fcntl.F_SETPIPE_SZ, 4096)))
    daemon = start_with_log(start_daemon, f"2>/dev/fd/{log.fileno()}", pass_fds=[log.fileno()])
    for _ in range(60):
        assert_error(daemon.exchange(b"junk\n")[0], "bad_message", fatal=True)
    daemon.signal(signal.SIGHUP)
    assert_cameras_are_served(daemon)
    daemon.stop()
    assert unread.read(8192) == bytes(4096)


def test_no_client_gets_the_log_when_standard_error_is_closed(start_daemon):
    need_plain_daemon()
    daemon = start_with_log(start_daemon, "<&- >&- 2>&-")
    assert_error(daemon.exchange(b"junk\n")[0], "bad_message", fatal=True)
    assert_cameras_are_served(daemon)
    assert os.readlink(f"/proc/{daemon.pid}/fd/2") == "/dev/null"
