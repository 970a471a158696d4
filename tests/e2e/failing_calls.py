"""Runs a scenario once for each call of the C library that it makes the daemon do, with that call failing.

failing_calls.c is the other half.
"""

import contextlib
import ctypes
import mmap
import os
import resource
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

from harness import BUILD, FRAMESTATD, SANITIZER_REPORT, TIMEOUT, Client, Daemon, run, sanitizer, wait_until
from recordings import messages

OFF, ONCE, FROM_THEN_ON, KILL = range(4)
STACKS = 8192
MOST_FINDINGS = 30
# Some calls are made only by a new daemon, or with a certain timing. A sweep ends once this many new daemons
# in a row have had no call left to fail.
QUIET_DAEMONS = 8
# Lasting failures end once a client has waited this long: the daemon may rightly be waiting them out.
PATIENCE = 0.05
# Heap blocks are counted at exit. Set this to 1 to find the call that leaks one.
RUNS_PER_DAEMON = int(os.environ.get("FRAMESTAT_RUNS_PER_DAEMON", 100))


class Control(ctypes.Structure):
    _fields_ = [("blocks", ctypes.c_long), ("mapped_pages", ctypes.c_long), ("mode", ctypes.c_int),
                ("failed", ctypes.c_char * 20), ("stack", ctypes.c_char * 2048),
                ("hashes", ctypes.c_uint32 * STACKS),
                ("calls", ctypes.c_uint8 * STACKS), ("tried", ctypes.c_uint8 * STACKS)]


class PatientClient(Client):
    def __init__(self, path, control):
        super().__init__(path)
        self.control = control

    def wait(self, events, timeout=TIMEOUT):
        deadline = time.monotonic() + timeout
        while not (ready := super().wait(events, PATIENCE)) and time.monotonic() < deadline:
            if self.control.failed:
                self.control.mode = OFF
        return ready

    def lines(self):
        """The replies until the daemon closes, which it may do inside a line."""
        while b"\n" in self.unread or not self.ended:
            if b"\n" in self.unread:
                yield self.reply()
            else:
                assert self.wait(select.POLLIN), "the daemon neither answers nor closes"
                self.take_in()


class FailingDaemon(Daemon):
    """On the CPU back end alone: the CUDA driver must never see a failure."""

    def __init__(self, control, control_path, config):
        self.control, self.complaints, self.state = control, [], control_path.with_name("state")
        control.mode = control.blocks = control.mapped_pages = 0
        super().__init__("cpu", "--threads", 2, "--state", self.state, config=config, env={
            "LD_PRELOAD": str(BUILD / "tests/e2e/libfailing_calls.so"),
            "FRAMESTAT_FAILING_CALLS": str(control_path),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"})
        resource.prlimit(self.pid, resource.RLIMIT_CORE, (0, 0))
        self.idle = wait_until(self.holdings)

    def connect(self):
        self.clients.append(PatientClient(self.path, self.control))
        return self.clients[-1]

    def stop_failing(self):
        self.control.mode = OFF

    def holdings(self):
        """What the daemon holds for clients; None until it has closed their connections."""
        with Client(self.path) as client:
            status = client.command("status")
            return status["connections"] == 1 and {
                "pending": status["pending"], "memory_bytes": status["memory_bytes"],
                "descriptors": self.descriptors(),
                "buffers": Path(f"/proc/{self.pid}/maps").read_text().count("memfd:")} or None

    def assert_idle(self):
        self.close_clients()
        self.clients = []
        try:
            wait_until(lambda: self.holdings() == self.idle)
        except AssertionError:
            raise AssertionError(f"the daemon holds {self.holdings()}, not {self.idle}") from None

    def sanitizer_report(self):
        report = SANITIZER_REPORT.search(log := self.log)
        return report and log[log.rfind("\n", 0, report.start()) + 1:][:2000]

    def left_at_exit(self):
        """AddressSanitizer allocates behind the library's back, and finds leaks itself."""
        self.stop()
        assert not self.sanitizer_report()
        return None if sanitizer() else {"blocks": self.control.blocks, "pages": self.control.mapped_pages}

    def death(self):
        """Why it has gone, if it has. Its sockets close a moment before it can be waited for."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            if code := self.process.wait(5):
                return f"the daemon died of {signal.Signals(-code).name if code < 0 else code}"
        return None

    def close(self):
        self.close_clients()
        self.kill()
        shutil.rmtree(self.folder)


def function_at(file, offset):
    if file != str(FRAMESTATD) or not shutil.which("addr2line"):
        return f"{Path(file).name}+{offset}"
    return run(["addr2line", "-fe", file, offset], text=True).stdout.split()[0]


def expect_internal(daemon, error):
    if error["code"] != "internal":
        daemon.complaints.append(f"the client is blamed: {error['code']}: {error['message']}")


def succeeds(daemon, client, message):
    """The reply, or None for an error or a closed connection."""
    client.send(messages(message))
    reply = next(client.lines(), None)
    if reply and reply["type"] == "error":
        return expect_internal(daemon, reply)
    return reply


class Sweep:
    """`scenario(daemon)` asserts what must hold, or adds to `daemon.complaints` and goes on.

    `findings` has a stack for each "CALL in CALLER: SYMPTOM".
    """

    def __init__(self, folder, scenario, mode, config):
        self.path, self.scenario, self.mode, self.config = folder / "control", scenario, mode, config
        self.path.write_bytes(bytes(ctypes.sizeof(Control)))
        with self.path.open("r+b") as file:
            self.control = Control.from_buffer(mmap.mmap(file.fileno(), 0))
        self.failed, self.findings = [], {}

    def start(self):
        return FailingDaemon(self.control, self.path, self.config)

    def note(self, symptom):
        stack = [line.rsplit(" ", 1) for line in self.control.stack.decode().splitlines()
                 if "libasan" not in line]
        caller = Path(stack[0][0]).name.partition(".")[0] if stack else "nothing"
        self.findings.setdefault(f"{self.control.failed.decode() or 'no call'} in {caller}: {symptom}", stack)

    def describe(self, finding):
        return f"{finding}\n    " + ", ".join(function_at(*caller) for caller in self.findings[finding])

    def arm(self, mode):
        ctypes.memset(self.control.calls, 0, STACKS)
        self.control.failed, self.control.stack, self.control.mode = b"", b"", mode

    def run_once(self, daemon, mode):
        self.arm(mode)
        try:
            self.scenario(daemon)
        finally:
            daemon.stop_failing()
            self.failed += [self.control.failed.decode()] if self.control.failed else []
            while daemon.complaints:
                self.note(daemon.complaints.pop())
        daemon.assert_idle()

    def use_daemon(self, daemon, clean_exit):
        try:
            for _ in range(RUNS_PER_DAEMON):
                self.run_once(daemon, self.mode)
                if not self.control.failed:
                    break
            left = daemon.left_at_exit()
            assert left == clean_exit, f"this run or an earlier one left {left}, not {clean_exit}"
        except (AssertionError, OSError) as error:
            death = daemon.death()
            self.note(daemon.sanitizer_report() or death or str(error))

    def run(self):
        with self.start() as daemon:
            self.run_once(daemon, OFF)
            clean_exit = daemon.left_at_exit()
        quiet = 0
        while quiet < QUIET_DAEMONS and len(self.findings) < MOST_FINDINGS:
            done = len(self.failed)
            with self.start() as daemon:
                self.use_daemon(daemon, clean_exit)
            quiet = quiet + 1 if done == len(self.failed) else 0
