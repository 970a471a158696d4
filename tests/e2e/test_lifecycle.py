"""Taking a socket, logging and stopping, without systemd."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from socket import AF_UNIX, socket

import pytest

import frames
import oracle
from cameras import Camera, Scene
from expect import assert_error, assert_matches
from faulty import HELD
from harness import WRAPPER, parse_line, wait_until

FRAME = frames.random_frame(0)
REPLY = oracle.measure(FRAME)


def test_a_stale_socket_is_replaced(start_daemon):
    killed = start_daemon()
    killed.kill()
    assert killed.path.is_socket()
    assert_matches(start_daemon(path=killed.path).exchange(FRAME), [REPLY])


def refusal(start_daemon, path):
    refused = start_daemon(path=path, wait=False)
    assert refused.wait() > 0
    assert str(path) in refused.log
    return refused.log


def test_another_daemons_socket_is_left_alone(daemon, start_daemon):
    for _ in range(2):
        refusal(start_daemon, daemon.path)
        assert_matches(daemon.exchange(FRAME), [REPLY])


def test_another_programs_socket_is_left_alone(daemon, start_daemon, closing):
    path, server = daemon.folder / "other.sock", closing(socket(AF_UNIX))
    server.bind(str(path))
    server.listen()
    inode = path.stat().st_ino
    refusal(start_daemon, path)
    assert path.stat().st_ino == inode


def test_a_path_that_is_no_socket_is_left_alone(daemon, start_daemon):
    path = daemon.folder / "notes.txt"
    path.write_text("keep")
    assert "not a socket" in refusal(start_daemon, path)
    assert path.read_text() == "keep"


def test_a_missing_folder_is_named_as_such(daemon, start_daemon):
    assert "ermission" not in refusal(start_daemon, daemon.folder / "absent/daemon.sock")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_stopping_tells_everyone_and_removes_the_socket(start_daemon, number):
    daemon = start_daemon()
    idle, halfway, watcher = daemon.connect(), daemon.connect(), daemon.watch("nothing")
    idle.set()
    halfway.ask(FRAME.message() + FRAME.message()[:500])
    daemon.signal(number)
    for client in (idle, halfway, watcher):
        [line] = client.rest()
        assert_error(line, "shutdown", fatal=True)
    assert daemon.wait() == 0
    assert not daemon.path.exists()


def test_stopping_answers_the_frames_in_hand(start_faulty):
    daemon = start_faulty()
    client, watcher = daemon.connect(), daemon.watch()
    daemon.hold(client)
    daemon.signal(signal.SIGTERM)
    assert client.silent()
    daemon.release()
    assert_matches(client.rest(), [oracle.measure(HELD), {"code": "shutdown"}])
    assert_matches(watcher.rest(),
                   [oracle.measure(HELD), {"type": "end", "reason": "shutdown"}, {"code": "shutdown"}])
    assert daemon.wait() == 0


def test_clients_that_never_read_do_not_hold_up_the_stop(start_daemon):
    daemon = start_daemon()
    daemon.watch()
    client = daemon.connect()
    client.set(block=1)
    client.send_unread(FRAME.message() * 1000)
    start = time.monotonic()
    daemon.stop()
    assert time.monotonic() - start < 5 or WRAPPER


def stream_until_stopped(camera):
    with camera:
        while camera.sent - camera.answered > 20 or camera.send():
            if camera.sent - camera.answered > 20:
                line = camera.client.line()
                if parse_line(line)["type"] == "error":
                    return [parse_line(line), *camera.client.rest()]
                camera.check(line)
        *lines, last = iter(camera.client.line, None)
        for line in lines:
            camera.check(line)
        return [parse_line(last)]


def test_sigterm_under_load(start_daemon):
    daemon = start_daemon()
    cameras = [Camera(daemon.path, Scene(seed)) for seed in range(8)]
    with ThreadPoolExecutor(len(cameras)) as pool:
        endings = [pool.submit(stream_until_stopped, camera) for camera in cameras]
        try:
            wait_until(lambda: all(camera.answered > 30 for camera in cameras), "load")
        finally:
            daemon.stop()
    assert_matches([ending.result() for ending in endings], [[{"code": "shutdown", "fatal": True}]] * 8)


def test_clients_text_is_escaped_in_the_log(start_daemon):
    daemon = start_daemon()
    daemon.exchange(FRAME.message(format="a\nready: \x1b[2J\x9b%n"), stream="b\r\nforged\x7f", replies=False)
    daemon.wait_for_log("forged")
    log = daemon.log_path.read_bytes().decode()
    assert log.replace("\n", "").isprintable()
    assert "\nforged" not in log and "\nready: \\" not in log


def test_the_log_is_rate_limited(start_daemon):
    daemon = start_daemon()
    daemon.exchange(FRAME.message(bayer="rggb") * 3000, replies=False, stats=["sharpness"])
    assert daemon.status()["errors"] == 3000
    assert 0 < daemon.log.count("bad_frame") < 300
