"""The daemon under systemd's protocols, with the test in systemd's place."""

import re
import signal
import socket
import tempfile
import time
from pathlib import Path

import pytest

import frames
import oracle
from expect import assert_matches
from faulty import HOLDING
from harness import TIMEOUT, WRAPPER, Client, Closing, need_program, wait_until

FRAME = frames.random_frame(0)
REPLY = oracle.measure(FRAME)


class Supervisor(Closing):
    """Holds listening sockets and takes notifications."""

    def __init__(self, folder):
        self.folder, self.listeners = folder, []
        self.notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.notices.bind(str(folder / "notify"))
        self.env = {"NOTIFY_SOCKET": str(folder / "notify")}

    def listen(self, name):
        self.listeners.append(socket.socket(socket.AF_UNIX))
        self.listeners[-1].bind(str(self.folder / name))
        self.listeners[-1].listen()
        return self.folder / name

    def handover(self):
        """Options for a Daemon, which gets the sockets as descriptors 3 and up."""
        fds = [listener.fileno() for listener in self.listeners]
        moves = " ".join(f"{3 + index}<&{fd}" for index, fd in enumerate(fds))
        script = f'LISTEN_PID=$$ LISTEN_FDS={len(fds)} exec "$@" {moves}'
        return {"prefix": ["bash", "-c", script, "-"], "pass_fds": fds, "env": self.env,
                "path": self.listeners[0].getsockname()}

    def hears(self, notice, seconds=TIMEOUT):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.notices.settimeout(left)
            try:
                if notice in self.notices.recv(4096).decode().split("\n"):
                    return True
            except TimeoutError:
                pass
        return False

    def close(self):
        for held in [self.notices, *self.listeners]:
            held.close()


@pytest.fixture
def supervisor(closing):
    if WRAPPER:
        pytest.skip("systemd's variables name one process, and a wrapper starts another")
    return closing(Supervisor(Path(closing(tempfile.TemporaryDirectory(prefix="framestat-")))))


def test_systemd_socket_activate(start_daemon, supervisor, closing):
    path = supervisor.folder / "a.sock"
    daemon = start_daemon(prefix=[need_program("systemd-socket-activate"), "--listen", path], path=path,
                          wait=False)
    daemon.wait_for_log("Listening on")
    assert_matches(daemon.exchange(FRAME), [REPLY])
    daemon.stop()
    assert path.is_socket(), "the socket is systemd's to remove"


def test_a_handed_socket_takes_the_listener_with_its_path(start_daemon, supervisor):
    unnamed, door = supervisor.listen("unnamed.sock"), supervisor.listen("door.sock")
    own = supervisor.folder / "own.sock"
    listeners = [{"path": str(own)}, {"path": str(door), "watch": False, "settings": {"stream": "door"}}]
    daemon = start_daemon(config={"settings": {"block": 4}, "listeners": listeners}, **supervisor.handover())
    assert_matches(daemon.connect(door).ask(FRAME), {**oracle.measure(FRAME, block=4), "stream": "door"})
    assert daemon.connect(door).ask({"op": "status"})["code"] == "bad_request"
    for path in (unnamed, own):
        assert_matches(daemon.connect(path).ask(FRAME), oracle.measure(FRAME, block=4))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_connections_wait_through_a_restart(start_daemon, supervisor, closing, number):
    path = supervisor.listen("a.sock")
    first = start_daemon(**supervisor.handover())
    assert_matches(first.exchange(FRAME), [REPLY])
    first.signal(number)
    assert first.wait() == (0 if number == signal.SIGTERM else -number)
    waiting = [closing(Client(path)) for _ in range(5)]
    for client in waiting:
        client.send(FRAME)
    assert waiting[0].silent()
    start_daemon(**supervisor.handover())
    assert_matches([client.finish() for client in waiting], [[REPLY]] * 5)


def test_connections_wait_while_the_old_daemon_stops(start_faulty, start_daemon, supervisor, closing):
    path = supervisor.listen("a.sock")
    first = start_faulty(**supervisor.handover())
    first.hold(first.connect())
    first.signal(signal.SIGTERM)
    assert supervisor.hears("STOPPING=1")
    waiting = closing(Client(path))
    waiting.send(FRAME)
    assert waiting.silent()
    first.release()
    assert first.wait() == 0
    start_daemon(**supervisor.handover())
    assert_matches(waiting.finish(), [REPLY])


def test_ready_only_once_the_engine_has_measured_a_frame(start_faulty, supervisor):
    daemon = start_faulty(fault="held", env=supervisor.env, wait=False)
    daemon.wait_for_log(HOLDING)
    early = daemon.connect()
    early.send(FRAME)
    assert not supervisor.hears("READY=1", 0.3)
    daemon.release()
    assert supervisor.hears("READY=1")
    assert_matches(early.reply(), REPLY)


def test_the_watchdog_is_fed_while_idle(start_daemon, supervisor):
    start_daemon(env={**supervisor.env, "WATCHDOG_USEC": "200000"})
    for _ in range(5):
        assert supervisor.hears("WATCHDOG=1")


def test_the_watchdog_starves_while_the_engine_hangs(start_faulty, supervisor):
    daemon = start_faulty(env={**supervisor.env, "WATCHDOG_USEC": "200000"})
    assert supervisor.hears("WATCHDOG=1")
    daemon.hold(daemon.connect())
    wait_until(lambda: not supervisor.hears("WATCHDOG=1", 1), "the feeding to stop", timeout=7)
    daemon.release()
    assert supervisor.hears("WATCHDOG=1")


def test_the_journal_gets_priorities(start_daemon, supervisor):
    script = 'JOURNAL_STREAM=$(stat -L -c %d:%i /proc/$$/fd/2) exec "$@"'
    daemon = start_daemon(prefix=["sh", "-c", script, "-"], config={})
    daemon.reload(b"{", "reload failed")
    assert re.search("^<[56]>ready:", daemon.log, re.MULTILINE)
    assert re.search("^<[34]>reload failed", daemon.log, re.MULTILINE)
