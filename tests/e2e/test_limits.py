"""Each limit in the protocol's table, but for the watchers' and the buffers'."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import containers
import frames
import oracle
from cameras import Camera, Scene
from expect import assert_error, assert_matches
from harness import need_plain_daemon, wait_until

FRAME = frames.random_frame(0, 64, 64)
REPLY = oracle.measure(FRAME)
MIB = 1 << 20
WHOLE_FRAME_64_TIMES = [{"name": str(i), "x": 0, "y": 0, "width": 65535, "height": 65535} for i in range(64)]


@pytest.fixture
def limited(start_daemon):
    return lambda **limits: start_daemon(config={"limits": limits})


@pytest.mark.parametrize("header", [
    {"width": 65536, "height": 1}, {"width": 1, "height": 2**32 + 1}, {"width": 65535, "height": 65535},
    {"width": 1, "height": 1, "size": 256 * MIB + 1}, {"width": 1, "height": 4, "stride": 2**62},
    {"format": "jpeg", "size": 2**40},
], ids=str)
def test_a_frame_past_the_default_limit_is_refused_on_its_header(client, header):
    assert_error(client.ask(header), "too_large", fatal=True)
    assert client.rest() == []


def test_frame_bytes(limited):
    answer, error = limited(frame_bytes=4096).exchange(FRAME, FRAME.message(size=4097), b"\0")
    assert_matches(answer, REPLY)
    assert_error(error, "too_large", "frame_bytes", fatal=True)


def test_line_bytes(client):
    client.send(b'{"op":"status"' + b" " * 65_000 + b"}\n")
    assert client.reply()["type"] == "status"
    client.send(b'{"op":"status"' + b" " * 66_000)
    assert_error(client.reply(), "too_large", "line_bytes", fatal=True)


def test_reply_bytes(limited):
    daemon = limited(reply_bytes=8000)
    error, _, reply = daemon.exchange(FRAME, {"op": "set", "block": None}, FRAME, block=1)
    assert_error(error, "too_large", "reply_bytes", fatal=False)
    assert_matches([error, reply], [{"seq": 0}, {**REPLY, "seq": 1}])


def test_totals_that_can_never_fit_take_no_memory(start_daemon):
    daemon = start_daemon()
    client = daemon.connect()
    client.set(block=1, regions=WHOLE_FRAME_64_TIMES)
    client.send({"width": 8192, "height": 8192})
    error = client.ask(bytes(8192 * 8192))
    assert_error(error, "too_large", fatal=False)
    assert daemon.status()["memory_bytes"] < 32 * MIB
    client.set(block=None, regions=None)
    assert_matches(client.ask(FRAME), REPLY)


def test_a_one_byte_frame_is_charged_for_its_totals(limited):
    client = limited(memory_bytes=16 * MIB, connections=4).connect()
    client.set(stats=["histogram"], bins=65536, regions=WHOLE_FRAME_64_TIMES)
    assert_error(client.ask(frames.random_frame(0, 1, 1)), "too_large", "memory_bytes", fatal=False)


def test_senders_take_turns_within_memory_bytes(limited):
    daemon = limited(memory_bytes=16 * MIB, connections=16)
    frame = frames.random_frame(1, 2000, 1500)
    with ThreadPoolExecutor(8) as pool:
        runs = [pool.submit(daemon.exchange, *[frame] * 6) for _ in range(8)]
        while not all(run.done() for run in runs):
            assert daemon.status()["memory_bytes"] <= 16 * MIB
            time.sleep(0.005)
    assert_matches([run.result() for run in runs], [[oracle.measure(frame)] * 6] * 8)


def test_mixed_cameras_in_little_memory_all_get_their_answers(limited):
    """JPEGs grow as they arrive, and motion keeps totals between frames: neither may jam the others."""
    daemon = limited(memory_bytes=24 * MIB, connections=1024)
    cameras = [Camera(daemon.path, Scene(seed, largest=200, jpeg=seed % 3 == 0)) for seed in range(12)]
    large = containers.jpeg(0, "-quality", 100, width=1200, height=900)
    with ThreadPoolExecutor(len(cameras) + 6) as pool:
        streams = [pool.submit(daemon.exchange, large.data * 3) for _ in range(6)]
        for run in [pool.submit(camera.burst, 40) for camera in cameras]:
            run.result()
    assert_matches([stream.result() for stream in streams], [[oracle.measure(large.picture)] * 3] * 6)
    for camera in cameras:
        camera.close()
    wait_until(lambda: daemon.status()["memory_bytes"] == 0, "all memory to be given back")


def hog_memory(daemon):
    """A client that has begun a frame which takes most of what one connection can have of 32 MiB."""
    hog = daemon.connect()
    hog.send({"width": 4000, "height": 3000})
    hog.send(bytes(MIB))
    wait_until(lambda: daemon.status()["memory_bytes"] >= 12_000_000, "the frame to be charged")
    return hog


def test_a_connections_own_share_needs_no_waiting(limited):
    daemon = limited(memory_bytes=32 * MIB, connections=16, stall_seconds=1000)
    hog_memory(daemon)
    daemon.connect().send({"width": 4000, "height": 3000})
    assert_matches(daemon.exchange(*[FRAME] * 100), [REPLY] * 100)


def test_a_sender_that_trickles_loses_its_memory_only_to_those_who_wait(limited):
    daemon = limited(memory_bytes=32 * MIB, connections=16, stall_seconds=1)
    hog = hog_memory(daemon)
    for _ in range(15):
        assert hog.send(b"\0") and hog.silent(0.1)
    with ThreadPoolExecutor(1) as pool:
        waiter = pool.submit(daemon.exchange, {"width": 4000, "height": 3000}, bytes(12_000_000))
        wait_until(lambda: not (hog.send(b"\0") and hog.silent(0.1)), "the sender to be cut off")
    assert_error(hog.reply(), "timeout", fatal=True)
    assert_matches(waiter.result(), [{"type": "frame", "count": 0}])


def test_connections(limited):
    daemon = limited(connections=3)
    admitted = [daemon.connect() for _ in range(3)]
    for client in admitted:
        client.set()
    for _ in range(5):
        [refusal] = daemon.exchange(FRAME)
        assert_error(refusal, "busy", fatal=True)
    assert_matches([client.ask(FRAME) for client in admitted], [REPLY] * 3)
    admitted[0].close()
    wait_until(lambda: daemon.exchange(FRAME)[0]["type"] == "frame", "the freed place")


def test_unread_bytes_stop_the_reading_and_lose_nothing(limited):
    daemon = limited(unread_bytes=100_000)
    client = daemon.connect()
    client.set(block=1, stats=["block_sums"], max_pending=4)
    data = FRAME.message() * 600
    taken = client.send_unread(data)
    assert taken < len(data)
    assert_matches(daemon.exchange(FRAME), [REPLY])
    client.send(data[taken:])
    replies = client.finish()
    assert [reply["seq"] for reply in replies] == list(range(600))
    assert_matches(replies[-1], oracle.measure(FRAME, block=1, stats=["block_sums"]))


def test_unread_replies_to_commands_count_too(limited):
    need_plain_daemon()
    client = limited(unread_bytes=100_000).connect()
    commands = b'{"op":"status"}\n' * 300_000
    assert client.send_unread(commands) < len(commands)


@pytest.mark.parametrize("part", [FRAME.message()[:-1], b'{"width":', b"P5 4", b"\xff\xd8\xff"], ids=len)
def test_a_stall_inside_a_message(limited, part):
    daemon = limited(stall_seconds=0.5)
    client = daemon.connect()
    client.send(FRAME.message() + part)
    answer, error = client.rest()
    assert_matches(answer, REPLY)
    assert_error(error, "timeout", fatal=True)
    daemon.wait_for_log("timeout")


def test_a_stall_on_replies(limited):
    daemon = limited(stall_seconds=0.5, unread_bytes=100_000)
    watcher = daemon.watch()
    client = daemon.connect()
    client.set(block=1, max_pending=4)
    client.send_unread(FRAME.message() * 600, patience=0.2)
    while (line := watcher.reply())["type"] != "end":
        pass
    assert line["reason"] == "timeout"
    daemon.wait_for_log("timeout")


def test_pauses_between_frames_and_slow_progress_are_no_stall(limited):
    daemon = limited(stall_seconds=1)
    idle, between, slow = daemon.connect(), daemon.connect(), daemon.connect()
    between.ask(FRAME.message(frames=2))
    message = FRAME.message()
    for start in range(0, len(message), 400):
        slow.send(message[start:start + 400])
        time.sleep(0.2)
    assert_matches([idle.ask(FRAME), between.ask(FRAME.data), slow.reply()], [REPLY] * 3)


def test_pauses_between_a_containers_frames_are_no_stall(limited):
    daemon = limited(stall_seconds=0.3)
    jpeg, y4m = containers.jpeg(0).data, b"FRAME\n" + FRAME.data
    boundary = b"\r\n--frame\r\nContent-Type: image/jpeg\r\n"
    halves = [(b"YUV4MPEG2 W64 H64 Cmono\n", y4m * 2), (b"YUV4MPEG2 W64 H64 Cmono\n" + y4m, y4m),
              (jpeg + b"\0\0", jpeg), (boundary + b"\r\n" + jpeg + boundary, b"\r\n" + jpeg),
              (FRAME.message() + b"\r\n", FRAME.message())]
    clients = [daemon.connect() for _ in halves]
    for client, (first, _) in zip(clients, halves):
        client.send(first)
    time.sleep(1)
    for client, (_, second) in zip(clients, halves):
        client.send(second)
    assert_matches([client.finish() for client in clients], [[{"type": "frame"}] * 2] * len(halves))


def test_a_reload_that_lowers_memory_bytes_holds_for_old_connections(limited):
    daemon = limited(memory_bytes=64 * MIB, connections=2)
    under_way, idle, header = daemon.connect(), daemon.connect(), {"width": 4000, "height": 3000}
    idle.set()
    under_way.send(header)
    wait_until(lambda: idle.command("status")["memory_bytes"] >= 12_000_000, "the frame to be charged")
    daemon.reload({"limits": {"memory_bytes": 8 * MIB, "connections": 2}})
    assert "for old connections too" in daemon.log
    assert_matches(under_way.ask(bytes(12_000_000)), {"type": "frame", "count": 0})
    idle.send(header)
    assert_error(idle.ask(bytes(12_000_000)), "too_large", "memory_bytes", fatal=False)
    assert_matches(idle.ask(FRAME), REPLY)
