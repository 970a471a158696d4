"""The daemon's flags, its file, its listeners and reloading."""

import json
import re
import stat

import pytest

import frames
import harness
import oracle
from cameras import Bystanders
from expect import assert_error, assert_matches
from harness import FRAMESTATD, run, wait_until

FRAME = frames.random_frame(0)
BAD_FILES = [
    (b'{\n"settings": {},\n"limits": {,}\n}', r"(line |:)3\b"),
    (b'/* one\ntwo */ {\n// three\n"backend" "cpu"}', r"(line |:)4\b"),
    (b'{"backend": "cpu"}\njunk', r"(line |:)2\b"),
    (b'{"setings": {}}', "setings"),
    (b'{"backend": "opencl"}', "backend"),
    (b'{"settings": {"block": 0}}', "block"),
    (b'{"limits": {"connections": -1}}', "connections"),
    (b'{"limits": {"stall_seconds": "30"}}', "stall_seconds"),
    (b'{"limits": {"memory": 1}}', "memory"),
    (b'{"limits": {}, "limits": {}}', "limits"),
    (b'{"listeners": [{"mode": "0660"}]}', "path"),
    (b'{"listeners": [{"path": "a.sock", "mode": "rw"}]}', "mode"),
    (b'{"listeners": [{"path": "%s"}]}' % (b"x" * 108), "path"),
]


def test_help_names_every_flag_and_statistic():
    result = run([FRAMESTATD, "--help"], text=True, check=True)
    flags = "socket config backend device cuda-streams threads threshold block stats check-config version"
    for word in [*(f"--{flag}" for flag in flags.split()), *oracle.STATISTICS]:
        assert word in result.stdout


@pytest.mark.parametrize("flags", [
    "--nonsense", "stray", "--backend opencl", "--threads 0", "--threads 2x", "--cuda-streams 0",
    "--device -1", "--block 0", "--block", "--threshold high", "--threshold nan", "--stats count,nonsense",
    "--config absent.json", "--socket " + "x" * 108,
], ids=lambda flags: flags[:24])
def test_a_bad_flag_exits_2_and_is_named(flags, tmp_path):
    result = run([FRAMESTATD, "--socket", "daemon.sock", *flags.split()], text=True, cwd=tmp_path)
    assert result.returncode == 2
    assert any(word in result.stderr for word in flags.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("content, cause", BAD_FILES, ids=range(len(BAD_FILES)))
def test_a_bad_file_exits_2_and_its_line_or_key_is_named(content, cause, tmp_path):
    (tmp_path / "bad.json").write_bytes(content)
    for action in ("--check-config", "--socket=daemon.sock"):
        result = run([FRAMESTATD, "--config", "bad.json", action], text=True, cwd=tmp_path)
        assert result.returncode == 2
        assert "bad.json" in result.stderr and re.search(cause, result.stderr), result.stderr


def test_check_config_opens_no_socket(tmp_path):
    (tmp_path / "good.json").write_text(json.dumps({"listeners": [{"path": str(tmp_path / "a.sock")}]}))
    run([FRAMESTATD, "--check-config", "--config", tmp_path / "good.json"], check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["good.json"]


def test_a_file_from_a_windows_editor(start_daemon):
    text = '\ufeff// door\r\n{"settings": /* bright */ {"threshold": 200,\r\n"stream": "a//b /*c*/"}}\r\n'
    replies = start_daemon(config=text.encode()).exchange(FRAME)
    assert_matches(replies, [{**oracle.measure(FRAME, threshold=200), "stream": "a//b /*c*/"}])


def test_flags_win_over_the_file(start_daemon):
    config = {"settings": {"threshold": 9, "block": 2, "bins": 4},
              "listeners": [{"path": "a.sock", "settings": {"block": 3}}]}
    daemon = start_daemon("--threshold", 200.5, "--block", 5, "--stats", "count,block_sums,histogram",
                          "--threads", 1, "--cuda-streams", 1, config=config)
    stats = ["count", "block_sums", "histogram"]
    expected = oracle.measure(FRAME, threshold=200.5, block=5, bins=4, stats=stats)
    assert_matches(daemon.exchange(FRAME), [expected])


def test_the_socket_flag_replaces_the_files_listeners(start_daemon, tmp_path):
    daemon = start_daemon(config=json.dumps({"listeners": [{"path": "unused.sock"}]}).encode(), cwd=tmp_path)
    assert daemon.status()["connections"] == 1
    assert not list(tmp_path.iterdir())


def test_each_listener_has_its_mode_and_settings(start_daemon):
    daemon = start_daemon(umask=0o077, config={"settings": {"threshold": 9, "block": 2}, "listeners": [
        {"path": "a.sock"}, {"path": "b.sock", "mode": "0606", "watch": False, "settings": {"block": 3}}]})
    modes = [stat.S_IMODE((daemon.folder / name).stat().st_mode) for name in ("a.sock", "b.sock")]
    assert modes == [0o660, 0o606]
    assert_matches(daemon.exchange(FRAME), [oracle.measure(FRAME, threshold=9, block=2)])
    client = daemon.connect("b.sock")
    client.set(block=7, threshold=1)
    assert_matches(client.set(block=None, threshold=None), {"block": 3, "threshold": 9})
    for op in ("watch", "status"):
        assert_error(client.ask({"op": op}), "bad_request", op, fatal=False)
    assert_matches(client.ask(FRAME), oracle.measure(FRAME, threshold=9, block=3))


def test_cuda_exits_where_auto_says_why_it_uses_the_cpu(closing):
    hidden = {"CUDA_VISIBLE_DEVICES": "-1"}
    strict = closing(harness.Daemon("cuda", env=hidden, wait=False))
    assert strict.wait() not in (0, 2) and "ready:" not in strict.log
    lenient = closing(harness.Daemon("auto", env=hidden))
    assert lenient.status()["backend"] == "cpu"
    assert re.search("CUDA|GPU", lenient.log)


def test_reloading_changes_new_connections_and_drops_none(start_daemon, closing):
    daemon = start_daemon("--block", 4, config={"listeners": [{"path": "a.sock"}], "settings": {"bins": 9}})
    bystanders = closing(Bystanders(daemon))
    old = daemon.connect()
    old.send(FRAME.message()[:500])
    wait_until(lambda: daemon.status()["connections"] == 4, "the connection")
    for threshold in range(10, 15):
        daemon.reload({"listeners": [{"path": "a.sock", "settings": {"threshold": threshold, "block": 9}}],
                       "limits": {"frame_bytes": 2000}})
        answer, error = daemon.exchange(FRAME, {"width": 50, "height": 50})
        assert_matches(answer, oracle.measure(FRAME, threshold=threshold, block=4))
        assert_error(error, "too_large", fatal=True)
    assert_matches(old.ask(FRAME.message()[500:]), oracle.measure(FRAME, block=4))
    assert_matches(old.set(threshold=None, bins=None), {"threshold": None, "bins": 9})
    assert old.ask(frames.random_frame(0, 50, 50))["type"] == "frame"
    bystanders.wait_for_progress()


def test_reloading_a_lower_connection_limit_drops_nobody(start_daemon):
    daemon = start_daemon(config={})
    clients = [daemon.connect() for _ in range(4)]
    for client in clients:
        client.set()
    daemon.reload({"limits": {"connections": 2}})
    assert_error(daemon.connect().reply(), "busy", fatal=True)
    assert_matches([client.ask(FRAME) for client in clients], [oracle.measure(FRAME)] * 4)


def test_reloading_a_bad_file_changes_nothing(start_daemon):
    daemon = start_daemon(config={"settings": {"threshold": 9}})
    daemon.reload({"settings": {"threshold": 200}, "limits": {"conections": 1}}, "reload failed")
    check = run([FRAMESTATD, "--check-config", "--config", daemon.config_path], text=True)
    assert "conections" in check.stderr
    assert "reload failed: " + check.stderr.removeprefix("framestatd: ").strip() in daemon.log
    assert_matches(daemon.exchange(FRAME), [oracle.measure(FRAME, threshold=9)])
