"""The systemd units, without a running systemd. scripts/test-systemd runs them under one."""

import functools
import os
import re
import shlex
import shutil
import stat
from pathlib import Path

import pytest

import frames
from cameras import Bystanders
from capturing import CAPTURE, Capture, Network, Rtsp, Watcher, need_capture
from harness import BUILD, FRAMESTATD, ROOT, Daemon, need_plain_daemon, need_program, run
from troublemakers import TROUBLEMAKERS

INSTANCES = {"framestat": "framestat", "framestat@0": "framestat@"}


def values(unit, key):
    return re.findall(rf"^{key}=(.*)$", (BUILD / "systemd" / unit).read_text(), re.MULTILINE)


def analyze(*arguments):
    return run([need_program("systemd-analyze"), *arguments], text=True)


@pytest.fixture(params=INSTANCES)
def unit(request, tmp_path):
    """The path, less its suffix, of a service and its socket that start the built daemon."""
    if not Path("/lib/systemd/system/sysinit.target").exists():
        pytest.skip("systemd is not installed")
    for kind in ("service", "socket"):
        name = f"{INSTANCES[request.param]}.{kind}"
        text = (BUILD / "systemd" / name).read_text()
        (tmp_path / name).write_text(re.sub(r"=/\S*/framestatd ", f"={FRAMESTATD} ", text))
    shutil.copy(ROOT / "systemd/framestat-devices.service", tmp_path)
    return tmp_path / request.param


def test_verify_has_nothing_to_say(unit):
    result = analyze("verify", "--man=no", f"{unit}.service", f"{unit}.socket",
                     unit.with_name("framestat-devices.service"))
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def exposure(service):
    report = analyze("security", "--offline=true", service).stdout
    return float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1])


def test_exposure(unit):
    assert exposure(f"{unit}.service") <= 2.5


@pytest.mark.parametrize("name", INSTANCES.values())
def test_only_the_group_gets_in(name):
    assert values(f"{name}.socket", "SocketMode") == ["0660"]
    assert values(f"{name}.socket", "SocketGroup") == values(f"{name}.service", "Group") == ["framestat"]


@pytest.mark.parametrize("name", INSTANCES.values())
def test_the_daemon_takes_the_units_flags_and_the_shipped_file(name):
    command = shlex.split(values(f"{name}.service", "ExecStart")[0].replace("%i", "1"))
    command[command.index("--config") + 1] = ROOT / "config/framestat.json"
    run([FRAMESTATD, *command[1:], "--check-config"], check=True)


def test_each_gpu_has_its_own_socket():
    [path], [command] = values("framestat@.socket", "ListenStream"), values("framestat@.service", "ExecStart")
    assert "%i" in path and f"--socket {path}" in command and "--device %i" in command


def test_each_daemon_has_its_own_state_folder():
    folders = {name: values(f"{name}.service", "StateDirectory")[0] for name in INSTANCES.values()}
    assert "%i" in folders["framestat@"]
    for name, folder in folders.items():
        assert values(f"{name}.service", "ExecStart")[0].endswith(f" --state %S/{folder}")


def test_the_user_and_the_sockets_folder_are_created(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can give files to another user")
    (tmp_path / "etc").mkdir()
    run([need_program("systemd-sysusers"), f"--root={tmp_path}", ROOT / "systemd/sysusers.conf"], check=True)
    run([need_program("systemd-tmpfiles"), f"--root={tmp_path}", "--create", ROOT / "systemd/tmpfiles.conf"],
        check=True)
    owner = re.search(r"^framestat:x:(\d+):(\d+):", (tmp_path / "etc/passwd").read_text(), re.MULTILINE)
    folder = (tmp_path / "run/framestat").stat()
    assert (folder.st_uid, folder.st_gid, stat.S_IMODE(folder.st_mode)) == (*map(int, owner.groups()), 0o755)


@functools.cache
def system_calls(name):
    if not name.startswith("@"):
        return {name}
    members = re.findall(r"^ +([@\w-]+)$", analyze("syscall-filter", name).stdout, re.MULTILINE)
    return set().union(*map(system_calls, members))


def allowed_system_calls(unit):
    allowed = set()
    for line in values(unit, "SystemCallFilter"):
        named = set().union(*map(system_calls, line.lstrip("~").split()))
        allowed = allowed - named if line.startswith("~") else allowed | named
    return allowed


def need_strace():
    need_plain_daemon()
    if run([need_program("strace"), "true"]).returncode != 0:
        pytest.skip("tracing is not permitted here")
    return "strace"


def calls_in(trace):
    return set(re.findall(r"^\d+ +(\w+)\(", trace.read_text(), re.MULTILINE))


def test_the_filter_allows_every_call_that_the_daemon_makes(start_daemon, tmp_path):
    strace = need_strace()
    jpeg = run([need_program("cjpeg")], input=b"P5 40 24 255\n" + frames.random_frame(0).data).stdout
    config = {"state": str(tmp_path / "state")}
    daemon = start_daemon(prefix=[strace, "-f", "-o", tmp_path / "trace"], config=config)
    with Bystanders(daemon) as bystanders:
        for troublemaker in TROUBLEMAKERS:
            troublemaker(daemon.path, bystanders.wait_for_progress)
        daemon.reload(config)
        assert daemon.exchange(jpeg)[0]["type"] == "frame"
    daemon.stop()
    made = calls_in(tmp_path / "trace")
    assert {"recvmsg", "mmap", "fsync", "exit_group"} <= made
    assert made - allowed_system_calls("framestat.service") == set()


def test_the_capture_unit_is_sound_and_hardened(tmp_path):
    need_capture()
    unit = tmp_path / "framestat-capture.service"
    text = (BUILD / "systemd" / unit.name).read_text()
    unit.write_text(re.sub(r"=/\S*/framestat-capture --", f"={CAPTURE} --", text))
    result = analyze("verify", "--man=no", unit)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")
    assert exposure(unit) <= 2.5


def test_the_filter_allows_every_call_that_decoding_rtsp_makes(closing, tmp_path):
    """scripts/test-systemd runs the other sources in the unit itself."""
    need_capture()
    prefix = [need_strace(), "--daemonize", "-f", "-o", tmp_path / "trace"]
    network, daemon = closing(Network(tmp_path)), closing(Daemon("cpu"))
    camera, watcher = Rtsp(network).start(), closing(Watcher(daemon))
    with Capture(network, daemon.path, camera.entry("door"), prefix=prefix):
        watcher.next_frames("door")
    made = calls_in(tmp_path / "trace")
    assert "memfd_create" in made and made - allowed_system_calls("framestat-capture.service") == set()
