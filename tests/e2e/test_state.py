"""The state folder."""

import io
import os
import signal

import numpy as np
import pytest

from expect import assert_error
from failing_calls import KILL, Sweep
from harness import Daemon, need_plain_daemon, need_program, run
from recordings import assert_same, fetch, kept, kinds, messages, planes, record, try_upload, upload

A, B, C = planes(0, 3)
[LARGE] = planes(1, 1, (300, 300))


@pytest.fixture
def state(tmp_path):
    (tmp_path / "state").mkdir()
    return tmp_path / "state"


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def test_what_was_confirmed_survives_a_kill(start_daemon, tmp_path):
    state = tmp_path / "made"
    daemon = start_daemon(config={"state": str(state)})
    client = daemon.connect()
    upload(client, "own", A)
    upload(client, "forgotten", A, shared=True)
    upload(client, "a.b-c_D", A, shared=True)
    client.command("forget", name="forgotten")
    client.send(messages(record("a.b-c_D", shared=True, frames=3, keep="variance"), A, B, C))
    assert kinds(client.replies(4)) == ["ok", "frame", "frame", "frame"]
    daemon.kill()

    assert os.listdir(state) == ["a.b-c_D.npy"]
    stored = np.load(state / "a.b-c_D.npy", mmap_mode="r")
    assert stored.dtype == np.float32
    assert_same(stored, kept("variance", [A, B, C]))
    daemon = start_daemon("--state", state, config={"state": str(tmp_path / "overruled")})
    assert daemon.status()["references"] == {"a.b-c_D": {"width": 40, "height": 24, "frames": 3}}
    assert np.array_equal(fetch(daemon.connect(), "a.b-c_D"), stored)


def test_files_put_there_by_hand(start_daemon, state):
    rng, arrays = np.random.default_rng(0), {}
    for kind in "b1 u1 u2 u4 u8 i1 i2 i4 i8 f2 f4 f8".split():
        for ending, order, version in zip("<>><", "CFCF", [(1, 0), (2, 0), (3, 0), None]):
            dtype = np.dtype(ending + kind)
            bits = rng.integers(0, 2 if kind == "b1" else 256, (131, 157 * dtype.itemsize), np.uint8)
            name = f"{kind}-{order}-{len(arrays)}"
            arrays[name] = np.asarray(bits.view(dtype), order=order)
            (state / f"{name}.npy").write_bytes(npy(arrays[name], version))
    daemon = start_daemon("--state", state)
    assert daemon.status()["references"] == dict.fromkeys(arrays, {"width": 157, "height": 131, "frames": 1})
    client = daemon.connect()
    for name, array in arrays.items():
        with np.errstate(all="ignore"):
            assert np.array_equal(fetch(client, name), array.astype(np.float32), equal_nan=True), name


def test_files_that_cannot_be_used_are_named_and_left(start_daemon, state):
    first = start_daemon("--state", state)
    upload(first.connect(), "good", A, shared=True)
    first.stop()
    good = (state / "good.npy").read_bytes()
    bad = {"empty": (b"", "not a .npy"), "text": (b"1,2,3\n" * 9, "not a .npy"),
           "cut": (good[:-1], "cut short"), "cube": (npy(np.ones((2, 2, 2))), "has 3"),
           "header": (good.replace(b"shape", b"shope"), "damaged"),
           "void": (npy(np.ones((0, 2))), "a side"), "wide": (npy(np.ones((1, 65536), bool)), "a side"),
           "complex": (npy(np.ones((2, 2), complex)), "<c16"), "a space": (good, "a name"),
           "records": (npy(np.ones((2, 2), "u1,f4")), "structure"), "n" * 70: (good, "a name"),
           "newer": (good.replace(b"framestat 1", b"framestat 2"), "version 2"),
           "large": (npy(LARGE), "reference_total_bytes")}
    for name, (data, _) in bad.items():
        (state / f"{name}.npy").write_bytes(data)
    (state / "notes.txt").write_text("not ours")
    os.mkfifo(state / "pipe.npy")

    daemon = start_daemon("--state", state, config={"limits": {"reference_total_bytes": 100_000}})
    assert list(daemon.status()["references"]) == ["good"]
    for name, (data, cause) in bad.items():
        [line] = [line for line in daemon.log.splitlines() if f"/{name}.npy" in line]
        assert cause in line and (state / f"{name}.npy").read_bytes() == data
    assert "pipe.npy" in daemon.log and "notes.txt" not in daemon.log


def test_a_folder_that_cannot_be_had_stops_the_start(start_daemon, state):
    first = start_daemon("--state", state)
    for folder, cause in (state, "another daemon"), (state / "a/b", "No such file"):
        second = start_daemon("--state", folder, wait=False)
        assert second.wait() == 1 and cause in second.log and str(folder) in second.log
    upload(first.connect(), "r", A, shared=True)


def small_disk(state):
    """The daemon alone sees the mount."""
    prefix = [need_program("unshare"), "-rm", "sh", "-c",
              'mount -t tmpfs -o size=64k none "$0" && exec "$@"', state]
    if run([*prefix, "true"]).returncode != 0:
        pytest.skip("mounting is not permitted here")
    return prefix


@pytest.mark.parametrize("limit, cause", [(small_disk, "No space"),
                                          (lambda _: ["prlimit", "--fsize=65536"], "too large")],
                         ids=["full disk", "file size"])
def test_a_write_that_finds_no_room_loses_nothing(start_daemon, state, limit, cause):
    need_plain_daemon()
    daemon = start_daemon("--state", state, prefix=limit(state))
    seen_by_daemon = f"/proc/{daemon.pid}/root{state}"
    client = daemon.connect()
    upload(client, "r", A, shared=True)
    for name in "r", "new":
        error = try_upload(client, name, LARGE, shared=True)
        assert_error(error, "internal", f"{name}.npy", cause, fatal=False)
    assert os.listdir(seen_by_daemon) == ["r.npy"] and list(daemon.status()["references"]) == ["r"]
    assert_same(np.load(f"{seen_by_daemon}/r.npy"), A)
    assert_same(fetch(client, "r"), A)
    upload(client, "r", B, shared=True)


def test_a_kill_at_each_step(state, tmp_path):
    """A reference is made, replaced and forgotten. It is then as confirmed, or one step further."""
    need_plain_daemon()
    steps, outcomes = [None, *planes(2, 2, (50, 50)), None], set()
    sweep = Sweep(tmp_path, None, KILL, None)
    while True:
        (state / "r.npy").unlink(missing_ok=True)
        with sweep.start() as daemon:
            sweep.arm(KILL)
            client = daemon.connect()
            client.send(messages(record("r", shared=True), steps[1], record("r", shared=True), steps[2],
                                 {"op": "forget", "name": "r"}))
            replies = client.finish()
            if not sweep.control.failed:
                break
            assert daemon.wait() == -signal.SIGKILL
        confirmed = len(replies) // 2
        with Daemon("cpu", "--state", state) as restarted:
            found = fetch(restarted.connect(), "r")
            assert "r.npy" not in restarted.log
        assert os.listdir(state) == ([] if found is None else ["r.npy"])
        [step] = [step for step in (confirmed, confirmed + 1) if np.array_equal(found, steps[step])]
        outcomes.add((sweep.control.failed.decode(), step))
    assert kinds(replies) == ["ok", "frame", "ok", "frame", "ok"]
    calls = "openat64", "write", "fsync", "renameat"
    assert outcomes >= {(call, step) for call in calls for step in (0, 1)}
    assert outcomes >= {("fsync", 2), ("unlinkat", 2), ("fsync", 3)}
