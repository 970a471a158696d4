"""Starts daemons and talks to them. Every wait has a time-out."""

import array
import contextlib
import ctypes
import fcntl
import functools
import json
import mmap
import os
import re
import select
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from frames import json_line

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FRAMESTAT_BUILD", ROOT / "build")).resolve()
SHARED = Path(os.environ.get("FRAMESTAT_SHARED", ROOT.parent / "shared")).resolve()
WRAPPER = shlex.split(os.environ.get("FRAMESTAT_WRAPPER", ""))
FRAMESTATD = BUILD / "daemon/framestatd"
FRAMESTAT = BUILD / "client/framestat"
TIMEOUT = 300 if WRAPPER else 60
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|runtime error:|ERROR SUMMARY: [1-9]")


def need_program(name):
    """The path of an outside program; skips the test without it."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@contextlib.contextmanager
def keeping_tiny_floats():
    """Loading a library that was linked with -ffast-math, as Debian's bitshuffle and its plug-ins for HDF5
    were, makes this process flush them to 0."""
    libm, saved = ctypes.CDLL("libm.so.6"), ctypes.create_string_buffer(256)
    libm.fegetenv(saved)
    try:
        yield
    finally:
        libm.fesetenv(saved)


def need_bitshuffle(module="bitshuffle"):
    with keeping_tiny_floats():
        pytest.importorskip(module)


def need_shared(path=""):
    """A path in the folder of outside samples; skips the test without it."""
    if not (SHARED / path).exists():
        pytest.skip(f"{SHARED / path} is absent (set FRAMESTAT_SHARED)")
    return SHARED / path


@functools.cache
def sanitizer():
    """"address" or "thread" if the daemon was built with that sanitizer."""
    program = FRAMESTATD.read_bytes()
    return "address" if b"__asan_init" in program else "thread" if b"__tsan_init" in program else None


def instrumented():
    return bool(WRAPPER or sanitizer())


def need_plain_daemon():
    if instrumented():
        pytest.skip("a sanitizer or wrapper changes the daemon's memory, threads and system calls")


def run(command, **options):
    """subprocess.run with captured output and a time-out."""
    options = {"capture_output": True, "timeout": TIMEOUT, **options}
    return subprocess.run([str(word) for word in command], **options)


def wait_until(condition, what="the condition", timeout=TIMEOUT):
    """Returns the condition's first true value."""
    deadline, pause = time.monotonic() + timeout, 0.002
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    return value


def parse_line(line):
    """Strict JSON, unlike Python's: no NaN, and no repeated keys."""
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    def unique(pairs):
        assert len(dict(pairs)) == len(pairs), f"repeated keys in {[key for key, _ in pairs]}"
        return dict(pairs)
    return json.loads(line.decode(), parse_constant=refuse, object_pairs_hook=unique)


class Closing:
    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class SharedBuffer(Closing):
    """A memfd to attach; `memory` maps it."""

    def __init__(self, size, seals=fcntl.F_SEAL_SHRINK):
        self.fd = os.memfd_create("frames", os.MFD_ALLOW_SEALING)
        os.ftruncate(self.fd, size)
        self.memory = mmap.mmap(self.fd, size)
        fcntl.fcntl(self.fd, fcntl.F_ADD_SEALS, seals)

    def write(self, offset, data):
        self.memory[offset:offset + len(data)] = data

    def close(self):
        self.memory.close()
        os.close(self.fd)


class Client(Closing):
    """One connection. `send` takes in replies while it writes, so sending far ahead can't deadlock."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.socket.setblocking(False)
        self.unread, self.ended = bytearray(), False

    def close(self):
        self.socket.close()

    def wait(self, events, timeout=TIMEOUT):
        poller = select.poll()
        poller.register(self.socket, events)
        ready = poller.poll(timeout * 1000)
        return ready[0][1] if ready else 0

    def take_in(self):
        try:
            data = self.socket.recv(1 << 20)
        except ConnectionResetError:
            data = b""
        self.unread += data
        self.ended = not data

    def send(self, message, fds=()):
        """Bytes, a Frame, or a dict as a JSON line. Returns False if the daemon stopped listening first."""
        if isinstance(message, dict):
            message = json_line(message)
        rest = memoryview(message.message() if hasattr(message, "message") else message)
        control = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", fds))] if fds else []
        while rest:
            events = self.wait(select.POLLOUT | (0 if self.ended else select.POLLIN))
            assert events, f"the daemon took no bytes for {TIMEOUT} s"
            if events & select.POLLIN and not self.ended:
                self.take_in()
            try:
                rest, control = rest[self.socket.sendmsg([rest], control):], []
            except BlockingIOError:
                pass
            except (BrokenPipeError, ConnectionResetError):
                return False
        return True

    def send_unread(self, data, patience=0.5):
        """Writes without reading until the daemon takes nothing for `patience` seconds; returns how much."""
        rest = memoryview(data)
        while rest and self.wait(select.POLLOUT, patience) == select.POLLOUT:
            rest = rest[self.socket.send(rest):]
        return len(data) - len(rest)

    def line(self):
        """The next line as bytes, or None once the daemon has closed."""
        searched = 0
        while (end := self.unread.find(b"\n", searched)) < 0:
            if self.ended:
                assert not self.unread, f"the connection ended inside a line: {bytes(self.unread[:200])}"
                return None
            searched = len(self.unread)
            assert self.wait(select.POLLIN), f"no reply for {TIMEOUT} s"
            self.take_in()
        line = bytes(self.unread[:end + 1])
        del self.unread[:end + 1]
        return line

    def reply(self):
        line = self.line()
        assert line, "the daemon closed the connection"
        return parse_line(line)

    def replies(self, count):
        return [self.reply() for _ in range(count)]

    def rest(self):
        """Every reply until the daemon closes."""
        return [parse_line(line) for line in iter(self.line, None)]

    def finish(self):
        """Half-closes, and returns the replies that are left."""
        self.socket.shutdown(socket.SHUT_WR)
        return self.rest()

    def silent(self, seconds=0.2):
        """Whether nothing arrives for that long, not even the end."""
        return not self.unread and not self.wait(select.POLLIN, seconds)

    def ask(self, message, fds=()):
        self.send(message, fds)
        return self.reply()

    def command(self, op, fds=(), **fields):
        """Sends a command that must succeed."""
        reply = self.ask({"op": op, **fields}, fds)
        assert reply["type"] == ("status" if op == "status" else "ok"), reply
        return reply

    def set(self, **settings):
        return self.command("set", **settings)["settings"]

    def attach(self, number, buffer):
        return self.command("attach", [buffer.fd], buffer=number)


class Daemon(Closing):
    """A framestatd with a folder of its own, listening on `path`. Closing it checks that it exits cleanly.

    `config` is a dict, or the file's bytes. If a dict has listeners, relative paths lie in the folder, and
    `path` is the first; otherwise `--socket` is passed, unless `socket_flag` is false. `prefix` goes before
    the command, and other options go to Popen.
    """

    def __init__(self, backend, *flags, config=None, program=FRAMESTATD, path=None, socket_flag=True,
                 prefix=(), env=None, wait=True, **options):
        self.backend, self.program, self.clients, self.checked = backend, Path(program), [], False
        self.folder = Path(tempfile.mkdtemp(prefix="framestat-"))  # pytest's paths are too long for a socket
        self.path = Path(path or self.folder / "daemon.sock")
        self.config_path, self.log_path = self.folder / "framestat.json", self.folder / "log"
        if isinstance(config, dict) and "listeners" in config:
            self.path, socket_flag = self.folder / config["listeners"][0]["path"], False
        command = [*prefix, *WRAPPER, program, *(["--backend", backend] if backend else []), *flags]
        if socket_flag:
            command += ["--socket", self.path]
        if config is not None:
            self.write_config(config)
            command += ["--config", self.config_path]
        inherited = {key: value for key, value in os.environ.items()
                     if key not in ("NOTIFY_SOCKET", "JOURNAL_STREAM", "WATCHDOG_USEC", "WATCHDOG_PID")}
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log, env=inherited | (env or {}), **options)
        try:
            if wait:
                self.wait_for_log("ready:")
        except BaseException:
            self.kill()
            self.close()
            raise

    def write_config(self, config):
        if isinstance(config, dict):
            listeners = [{**entry, "path": str(self.folder / entry["path"])}
                         for entry in config.get("listeners", [])]
            config = json.dumps({**config, "listeners": listeners} if listeners else config).encode()
        self.config_path.write_bytes(config)

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for_log(self, text, times=1):
        def logged():
            running = self.process.poll() is None
            found = self.log.count(text) >= times
            assert found or running, f"the daemon exited with {self.process.returncode}:\n{self.log}"
            return found
        wait_until(logged, f"{text!r} in the log")

    @functools.cached_property
    def pid(self):
        """The daemon's own process, which under a wrapper may be a descendant of the one started."""
        return wait_until(lambda: descendant_running(self.process.pid, self.program), "the daemon's process")

    def connect(self, listener=None):
        """A client, closed with the daemon at the latest."""
        client = Client(self.folder / listener if listener else self.path)
        self.clients = [other for other in self.clients if other.socket.fileno() >= 0] + [client]
        return client

    def watch(self, pattern="*", listener=None):
        watcher = self.connect(listener)
        watcher.command("watch", stream=pattern)
        return watcher

    def exchange(self, *messages, **settings):
        """Sends the messages on a new connection, and returns every reply up to its end."""
        with Client(self.path) as client:
            if settings:
                client.set(**settings)
            for message in messages:
                client.send(message)
            return client.finish()

    def status(self):
        with Client(self.path) as client:
            return client.command("status")

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.pid}/fd"))

    def resident_bytes(self):
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * mmap.PAGESIZE

    def cpu_seconds(self, thread=None):
        fields = process_fields(f"{self.pid}/task/{thread}" if thread else self.pid)
        return sum(map(int, fields[11:13])) / os.sysconf("SC_CLK_TCK")

    def cpu_seconds_during(self, seconds, thread=None):
        before = self.cpu_seconds(thread)
        time.sleep(seconds)
        return self.cpu_seconds(thread) - before

    def signal(self, number):
        os.kill(self.pid, number)

    def reload(self, config, outcome="reloaded"):
        seen = self.log.count(outcome)
        self.write_config(config)
        self.signal(signal.SIGHUP)
        self.wait_for_log(outcome, seen + 1)

    def wait(self):
        """The exit status of a daemon that ends by itself, which is then the caller's to judge."""
        self.checked = True
        try:
            return self.process.wait(TIMEOUT)
        finally:
            self.kill()

    def kill(self):
        self.checked = True
        if self.process.poll() is None:
            os.kill(descendant_running(self.process.pid, self.program) or self.process.pid, signal.SIGKILL)
            self.process.kill()
            self.process.wait()

    def stop(self):
        if self.process.poll() is None:
            self.signal(signal.SIGTERM)
        status = self.wait()
        assert status == 0, f"the daemon exited with {status}:\n{self.log[-8000:]}"

    def close_clients(self):
        for client in self.clients:
            client.close()

    def close(self):
        try:
            self.close_clients()
            if not self.checked:
                self.stop()
            assert not SANITIZER_REPORT.search(self.log), self.log[-8000:]
        finally:
            shutil.rmtree(self.folder)


def process_fields(pid):
    """The fields of /proc/PID/stat after the name."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def descendant_running(ancestor, program):
    """The process, `ancestor` or one below it, that runs `program`."""
    for pid in [ancestor, *(int(name) for name in os.listdir("/proc") if name.isdigit())]:
        try:
            line = pid if os.path.samefile(f"/proc/{pid}/exe", program) else 0
            while line not in (0, ancestor):
                line = int(process_fields(line)[1])
        except OSError:
            continue
        if line:
            return pid
    return None


@functools.cache
def backends():
    """Those named in FRAMESTAT_BACKENDS, or all that work here."""
    named = os.environ.get("FRAMESTAT_BACKENDS", "").replace(",", " ").split()
    if named:
        return named
    with Daemon("auto") as daemon:
        return sorted({"cpu", daemon.status()["backend"]})
