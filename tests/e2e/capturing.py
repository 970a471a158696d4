"""Runs framestat-capture and its cameras in a network namespace that has loopback alone."""

import contextlib
import functools
import json
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from harness import (BUILD, ROOT, SANITIZER_REPORT, TIMEOUT, Client, Closing, need_program, parse_line, run,
                     sanitizer, wait_until)

CAPTURE = BUILD / "capture/framestat-capture"
WIDTH, HEIGHT = 168, 120  # a decoder pads both
SETTINGS = {"stats": ["sum", "row_means"]}
ENVIRONMENT = {key: value for key, value in os.environ.items()
               if not key.lower().endswith("_proxy") and key not in ("NOTIFY_SOCKET", "JOURNAL_STREAM")}
ENVIRONMENT |= {"GST_PLUGIN_PATH": str(BUILD / "tests/capture"),
                "GST_REGISTRY": str(BUILD / "capture.registry"),
                "ASAN_OPTIONS": "detect_leaks=0"}  # GStreamer keeps what it loads


def need_capture():
    if not CAPTURE.exists():
        pytest.skip("framestat-capture was not built: it needs GStreamer's and Aravis's headers")
    if sanitizer() == "thread":
        pytest.skip("ThreadSanitizer can't see GLib's locks")
    need_elements("videotestsrc", "rtspsrc")


@functools.cache
def works(*command):
    return run(command, env=ENVIRONMENT).returncode == 0


def need_elements(*names):
    for name in names:
        if not works(need_program("gst-inspect-1.0"), "--exists", name):
            pytest.skip(f"GStreamer has no {name}")


def need_typelib(name, version):
    if not works(sys.executable, "-c", f"import gi; gi.require_version('{name}', '{version}')"):
        pytest.skip(f"python3-gi or gir1.2 for {name} {version} is not installed")


def together(*jobs):
    """Runs jobs that mostly wait."""
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result() for future in [pool.submit(job) for job in jobs]]


class Network(Closing):
    """The namespace. Closing it kills what was started in it."""

    def __init__(self, folder):
        self.folder, self.stack = folder, contextlib.ExitStack()
        self.ip = need_program("ip")
        unshare = need_program("unshare"), "--user", "--map-root-user", "--net"
        if not works(*unshare, self.ip, "link", "set", "lo", "up"):
            pytest.skip("network namespaces are not permitted here")
        self.prefix = []
        holder = self.start(*unshare, "sh", "-c", f"{self.ip} link set lo up && echo ready && exec cat")
        self.prefix = ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]

    def spawn(self, *command, **options):
        process = subprocess.Popen([str(word) for word in (*self.prefix, *command)],
                                   **{"env": ENVIRONMENT, "stdin": subprocess.PIPE, **options})
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def start(self, *command):
        """A process that prints a line when it is ready."""
        process = self.spawn(*command, stdout=subprocess.PIPE, bufsize=0)
        assert next_line(process) == b"ready\n", command
        return process

    def add_address(self, address):
        run([*self.prefix, self.ip, "address", "replace", f"{address}/8", "dev", "lo"], check=True)

    def close(self):
        self.stack.close()


def next_line(process):
    assert select.select([process.stdout], [], [], TIMEOUT)[0], f"no line from {process.args}"
    return process.stdout.readline()


def shows(reply, picture):
    return ((reply["height"], reply["width"]) == picture.shape and reply["sum"] == picture.sum() and
            np.allclose(reply["row_means"], picture.mean(axis=1), atol=0.01))


class StandIn:
    """A camera of tests/capture/stand_ins.py. Each start has a new picture, so no old frame passes."""

    def __init__(self, network, place, login=None, size=(WIDTH, HEIGHT)):
        self.network, self.place, self.starts = network, place, 0
        self.login, (self.width, self.height) = [login] if login else [], size
        self.file = network.folder / f"picture-{place}"

    def start(self):
        self.starts += 1
        blocks = np.random.default_rng([self.place, self.starts]).integers(16, 236, (15, 21), np.uint8)
        picture = np.asarray(Image.fromarray(blocks).resize((self.width, self.height), Image.BILINEAR))
        self.process = self.network.start(sys.executable, ROOT / "tests/capture/stand_ins.py",
                                          *self.prepare(picture))
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def entry(self, name, **keys):
        return {"name": name, "source": self.source, "settings": SETTINGS, **keys}

    def is_right(self, reply):
        return shows(reply, self.picture)


class Rtsp(StandIn):
    def __init__(self, network, port=8554, **options):
        need_typelib("GstRtspServer", "1.0")
        need_elements("x264enc", "avdec_h264")
        super().__init__(network, port, **options)
        self.source = f"rtsp://127.0.0.1:{port}/video"

    def prepare(self, picture):
        self.picture = picture
        self.file.write_bytes(picture.tobytes() + bytes([128]) * (picture.size // 2))
        return "rtsp", self.place, self.file, self.width, self.height, *self.login


class Http(StandIn):
    def __init__(self, network, port=8080, **options):
        super().__init__(network, port, **options)
        self.source = f"http://127.0.0.1:{port}/video"

    def prepare(self, picture):
        Image.fromarray(picture).save(self.file, "JPEG", quality=90)
        self.picture = np.asarray(Image.open(self.file))
        return "http", self.place, self.file, *self.login


def aravis_picture(counter, width, height):
    """What Aravis's camera draws in Mono8: a diagonal ramp that moves with its frame counter."""
    return (np.add.outer(np.arange(height), np.arange(width)) + counter) % 255


@functools.cache
def aravis_pictures(width, height):
    """All of them, by their sums."""
    pictures = defaultdict(list)
    for counter in range(255):
        picture = aravis_picture(counter, width, height).astype(np.uint8)
        pictures[picture.sum()].append(picture)
    return pictures


class GigE(StandIn):
    def __init__(self, network, host=1, loss=0, **options):
        need_typelib("Aravis", "0.8")
        super().__init__(network, host, **options)
        self.address, self.loss = f"127.0.0.{host}", loss
        self.source = f"genicam:{self.address}"
        network.add_address(self.address)

    def prepare(self, _):
        return "gige", self.address, self.loss

    def entry(self, name, features=None, **keys):
        usual = {"Width": self.width, "Height": self.height, "AcquisitionFrameRate": 10}
        return super().entry(name, features=usual | (features or {}), **keys)

    def trigger(self):
        self.process.stdin.write(b"\n")
        assert next_line(self.process) == b"sent\n"

    def is_right(self, reply):
        """Whether it shows any of the ramp's positions."""
        candidates = aravis_pictures(self.width, self.height)[reply["sum"]]
        return any(shows(reply, picture) for picture in candidates)


class Capture(Closing):
    """A framestat-capture. Closing it checks that it exits cleanly."""

    def __init__(self, network, socket, *cameras, program=CAPTURE, prefix=(), env=None):
        self.config_path, self.log_path = network.folder / "cameras.json", network.folder / "log"
        self.config_path.write_text(json.dumps({"cameras": cameras}))
        with self.log_path.open("wb") as log:
            self.process = network.spawn(*prefix, program, "--config", self.config_path, "--socket", socket,
                                         stdout=log, stderr=log, env=ENVIRONMENT | (env or {}))
        self.wait_for_log("ready:")

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for_log(self, text, times=1):
        def logged():
            assert self.process.poll() is None, self.log
            return self.log.count(text) >= times
        wait_until(logged, f"{text!r} in the log")

    def reload(self, *cameras, outcome="reloaded:"):
        seen = self.log.count(outcome)
        self.config_path.write_text(json.dumps({"cameras": cameras}))
        self.process.send_signal(signal.SIGHUP)
        self.wait_for_log(outcome, seen + 1)

    def close(self):
        self.process.terminate()
        if sys.exc_info()[0] or "PYTEST_CURRENT_TEST" in os.environ:  # pytest shows it only after a failure
            print(self.log[-8000:])
        assert self.process.wait(TIMEOUT) == 0, self.log[-4000:]
        log = self.log.replace("assertion 'seqnum != GST_SEQNUM_INVALID'", "")  # rtspsrc's own, and harmless
        assert not SANITIZER_REPORT.search(log) and "assertion" not in log, log[-4000:]


class Watcher(Closing):
    """Keeps each stream's lines as they come, for any thread to wait for."""

    def __init__(self, daemon):
        self.client, self.lines = Client(daemon.path), defaultdict(list)
        self.client.command("watch", stream="*")
        self.client.socket.setblocking(True)
        self.thread = threading.Thread(target=self.read)
        self.thread.start()

    def read(self):
        with contextlib.suppress(ConnectionError), self.client.socket.makefile("rb") as lines:
            for line in lines:
                reply = parse_line(self.client.unread + line)
                self.client.unread.clear()
                self.lines[reply.get("stream"), reply["type"]].append(reply)

    def frames(self, stream):
        return list(self.lines[stream, "frame"])

    def next_frames(self, stream, count=1, where=lambda reply: True, since=None):
        """The first frames, measured from now on or `since` a time, that meet the condition."""
        since = since or time.time()

        def found():
            fresh = [reply for reply in self.frames(stream) if reply["time"] > since and where(reply)]
            return len(fresh) >= count and fresh[:count]
        return wait_until(found, f"{count} frame(s) of {stream}")

    def close(self):
        with contextlib.suppress(OSError):
            self.client.socket.shutdown(2)
        self.thread.join()
        self.client.close()
