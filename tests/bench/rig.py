"""The programs that the benchmarks drive."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

Figures = dict[str, Any]
STOPPING_SECONDS = 10


class Unavailable(Exception):
    """Says why a benchmark can't run here."""


class Gpu:
    """bench_gpu, which answers each command with a line of figures."""

    def __init__(self, build: Path) -> None:
        program = build / "tests/bench/gpu/bench_gpu"
        if not program.exists():
            raise Unavailable("this build has no CUDA back end")
        self.process = subprocess.Popen([str(program)], text=True, stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        try:
            self.ask("read")
        except RuntimeError as error:
            raise Unavailable(f"there is no usable GPU: {error}") from error

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()

    def ask(self, command: str) -> Figures:
        assert self.process.stdin and self.process.stdout and self.process.stderr
        print(command, file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            raise RuntimeError(self.process.stderr.read().strip())
        figures: Figures = json.loads(line)
        return figures

    def rate(self, command: str) -> float:
        return float(self.ask(command)["gb_per_second"])


@dataclass
class Daemon:
    build: Path
    socket: Path
    pid: int

    def start_load(self, flags: str) -> "subprocess.Popen[str]":
        return subprocess.Popen([str(self.build / "client/framestat"), "bench", "--json", "--socket",
                                 str(self.socket), "--pid", str(self.pid), *flags.split()],
                                stdout=subprocess.PIPE, text=True)

    def load(self, flags: str) -> Figures:
        return finish_load(self.start_load(flags))

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def resident_mb(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) * 1024 / 1e6


def settings_flag(**settings: Any) -> str:
    return f"--settings {json.dumps(settings, separators=(',', ':'))}"


def finish_load(load: "subprocess.Popen[str]") -> Figures:
    try:
        output = load.communicate()[0]
    finally:
        load.kill()
    if load.returncode:
        raise RuntimeError(f"framestat bench failed: {load.args!r}")
    figures: Figures = json.loads(output)
    return figures


def stop(process: "subprocess.Popen[str]") -> None:
    process.terminate()
    try:
        process.wait(STOPPING_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()


@contextmanager
def daemon(build: Path, backend: str, *flags: str, **configuration: Any) -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory() as folder:
        socket, file = Path(folder) / "socket", Path(folder) / "configuration.json"
        command = [str(build / "daemon/framestatd"), "--backend", backend, "--socket", str(socket), *flags]
        if configuration:
            file.write_text(json.dumps(configuration))
            command += ["--config", str(file)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr
            try:
                log = ""
                while "ready:" not in log:
                    if not (line := process.stderr.readline()):
                        raise RuntimeError(f"framestatd did not start: {log}")
                    log += line
                yield Daemon(build, socket, process.pid)
            except Exception:
                stop(process)
                print(process.stderr.read(), end="", file=sys.stderr)
                raise
            finally:
                stop(process)
