"""framestat bench: its counting and checking, never its speed."""

import contextlib
import json
import mmap
import socket
import threading

import numpy as np
import pytest

import bslz4
from commands import encoded, framestat, printed
from frames import FORMATS, json_line, random_frame

QUICK = ["--size", "37x21", "--working-set", "20K", "--warmup", "0", "--frames", "50"]


def bench(daemon, *flags):
    return printed(framestat(daemon.path, "bench", "--json", *flags))[0]


@pytest.mark.parametrize("format", [*FORMATS, "BayerRG12"])
def test_every_format_passes_its_check(daemon, format):
    report = bench(daemon, *QUICK, "--format", format)
    assert (report["frames"], report["frame_bytes"]) == (50, len(random_frame(0, 37, 21, format).data))
    if format in ("gray8", "gray12", "gray32f", "bgra", "rgb48", "uyvy", "nv12", "gray16s", "gray32",
                  "gray32s", "Z16"):
        assert report["check"] == "count"


@pytest.mark.parametrize("transport", ["shm", "copy"])
@pytest.mark.parametrize("flags, check", [
    ("--threshold 200.5,3 --region a=1,1,9,9", "count"), ("--stats motion,image --filter median3", "repeat"),
    ("--filter subtract_row_mean", "repeat_count"), ("--format gray32f --stats mean", "order")])
def test_the_report_agrees_with_the_daemons_totals(daemon, transport, flags, check):
    before = daemon.status()["frames"]
    report = bench(daemon, *QUICK, *flags.split(), "--transport", transport, "--connections", "3",
                   "--depth", "4", "--pid", daemon.pid)
    assert report["frames"] == daemon.status()["frames"] - before == 50
    assert (report["check"], report["transport"]) == (check, transport)
    latencies = list(report["latency_us"].values())
    assert latencies == sorted(latencies) and latencies[0] > 0 and report["daemon"]["rss_bytes"] > 0


@pytest.mark.parametrize("transport", ["shm", "copy"])
@pytest.mark.parametrize("flags, check", [
    ("--format Int32 --valid -1e9,1e9 --threshold -5e8", "count"),
    ("--format Z16 --full-scale 3 --threshold -1", "count"),
    ("--format Z16 --full-scale 3 --threshold -1 --valid ,", "count"),
    ("--format gray32 --full-scale 1048575 --number 18446744073709551000", "count"),
    ("--mask plane.npy --labels plane.npy --stats count,label_sums,spots,motion --number 0", "repeat"),
    ("--reference d=plane.npy --filter correct=d", "repeat_count"), ("--stats beam", "order")])
def test_references_limits_and_numbers_are_checked(daemon, tmp_path, monkeypatch, transport, flags, check):
    monkeypatch.chdir(tmp_path)
    np.save("plane.npy", np.random.default_rng(1).integers(0, 3, (21, 37)))
    report = bench(daemon, *QUICK, *flags.split(), "--transport", transport, "--connections", "3")
    assert (report["frames"], report["check"]) == (50, check)


def test_noise_keeps_to_the_full_scale(daemon):
    bench(daemon, *QUICK, "--format", "gray32", "--full-scale", "1023", "--stats", "max", "--stream", "ten")
    assert 512 < daemon.status()["streams"]["ten"]["last"]["max"] <= 1023


def test_a_rate_is_never_passed_and_the_warm_up_is_not_counted(daemon):
    before = daemon.status()["frames"]
    report = bench(daemon, *QUICK[:4], "--rate", "50", "--connections", "2", "--warmup", "0.2",
                   "--duration", "0.2")
    assert report["frames"] <= daemon.status()["frames"] - before <= 41
    assert report["frames_per_second"] == pytest.approx(report["frames"] / 0.2)


@pytest.mark.parametrize("format, transport", [("JPEG", "shm"), ("PPM", "copy")])
def test_a_file_is_repeated(daemon, tmp_path, format, transport):
    (tmp_path / "frame").write_bytes(encoded(np.arange(900, dtype=np.uint8).reshape(30, 30), format))
    table = framestat(daemon.path, "bench", *QUICK[2:], "--file", tmp_path / "frame").stdout.decode()
    assert f"load      {transport}" in table and "frames    50 in" in table


def flat(level):
    return np.full((21, 37), level, np.uint8)


KINDS = {
    "jpg": (lambda level: encoded(flat(level), "JPEG"), b"", []),
    "pgm": (lambda level: encoded(flat(level), "PPM"), b"", []),
    "y4m": (lambda level: b"FRAME\n" + flat(level).tobytes(), b"YUV4MPEG2 W37 H21 Cmono\n", []),
    "raw": (lambda level: flat(level).tobytes(), b"", QUICK[:2]),
    "bslz4": (lambda level: bslz4.encode(flat(level)), b"", QUICK[:2]),
}


@pytest.mark.parametrize("kind, transport", [
    ("jpg", "shm"), ("jpg", "copy"), ("jpg", "mjpeg"), ("pgm", "copy"), ("y4m", "copy"), ("raw", "shm"),
    ("bslz4", "shm"), ("bslz4", "copy")])
def test_all_the_frames_of_all_the_files_take_turns(daemon, tmp_path, kind, transport):
    frame, start, flags = KINDS[kind]
    files = {tmp_path / f"a.{kind}": [10, 20, 30, 40], tmp_path / f"b.{kind}": [255]}
    for path, levels in files.items():
        path.write_bytes(start + b"".join(map(frame, levels)))
    watcher = daemon.watch(tmp_path.name)
    report = bench(daemon, *flags, *QUICK[4:], "--working-set", "4K", "--depth", "2", "--connections", "2",
                   "--transport", transport, "--stats", "mean,motion", "--stream", tmp_path.name, *files)
    assert (report["distinct_frames"], report["transport"], report["check"]) == (5, transport, "repeat")
    assert {line.get("mean") for line in watcher.replies(52)} == {10, 20, 30, 40, 255, None}
    gigabytes = report["frame_bytes"] * 50e-9
    assert report["gb_per_second"] == pytest.approx(gigabytes / report["seconds"], 0.1, 1e-6)


def test_files_past_the_working_set_are_mentioned_and_kinds_are_not_mixed(daemon, tmp_path):
    for kind in "pgm", "jpg":
        (tmp_path / kind).write_bytes(KINDS[kind][0](1) * 3)
    done = framestat(daemon.path, "bench", *QUICK[4:], "--working-set", "1K", "pgm", cwd=tmp_path)
    assert b"first 2 frame" in done.stderr
    assert b"mixed" in framestat(daemon.path, "bench", "pgm", "jpg", cwd=tmp_path, status=2).stderr


def test_random_intervals_keep_the_mean_rate(daemon):
    watcher = daemon.watch("random")
    report = bench(daemon, *QUICK[:6], "--rate", "100", "--random-intervals", "--frames", "40",
                   "--stream", "random")
    times = np.array([line["time"] for line in watcher.replies(40)])
    assert report["seconds"] > 0.3 and np.diff(times).std() > 0.002


@pytest.mark.parametrize("transport", ["shm", "copy"])
def test_arrays_replace_the_text(daemon, transport):
    flags = [*QUICK, "--transport", transport, "--depth", "3", "--block", "1", "--region", "offset=1,1,9,9",
             "--stats", "block_sums,row_means,motion"]
    text, arrays = bench(daemon, *flags), bench(daemon, *flags, "--arrays")
    assert arrays["check"] == "repeat" and arrays["reply_bytes"] < text["reply_bytes"] / 3
    assert b"raise --arrays" in framestat(daemon.path, "bench", *flags, "--arrays=1K", status=2).stderr


def test_a_frame_that_fails_ends_the_run(daemon):
    done = framestat(daemon.path, "bench", *QUICK, "--format", "BayerRG8", "--stats", "sharpness", status=1)
    assert b"bad_frame" in done.stderr and not done.stdout


def serve_with_one_lie(listener, stats, lie):
    peer, _ = listener.accept()
    with peer, peer.makefile("rb") as stream, contextlib.suppress(OSError, ValueError):
        stream.readline()
        peer.sendall(json_line({"type": "ok", "settings": {"stats": stats, "channels": "luma"}}))
        for seq, header in enumerate(stream):
            pixels = stream.read(json.loads(header)["size"])
            reply = {"type": "frame", "seq": seq, "width": 37, "count": sum(value > 127 for value in pixels),
                     "sum": sum(pixels), "padding": "x" * 99}
            peer.sendall(json_line(reply | ({lie: reply[lie] + 1} if lie and seq == 45 else {})))


@pytest.mark.parametrize("stats, lie", [(["count"], "count"), (["count"], "seq"), (["sum"], "sum"),
                                        (["count"], None), (["sum"], None)])
def test_a_wrong_answer_is_noticed(tmp_path, monkeypatch, closing, stats, lie):
    monkeypatch.chdir(tmp_path)
    listener = closing(socket.create_server("liar", family=socket.AF_UNIX))
    threading.Thread(target=serve_with_one_lie, args=(listener, stats, lie), daemon=True).start()
    done = framestat("liar", "bench", *QUICK, "--transport", "copy", status=1 if lie else 0)
    assert (b"wrong answer" in done.stderr) == bool(lie)


def serve_arrays(listener, lie):
    peer, _ = listener.accept()
    with peer, peer.makefile("rb") as stream, contextlib.suppress(OSError, ValueError):
        stream.readline()
        peer.sendall(json_line({"type": "ok", "settings": {"stats": ["row_means"]}}))
        memory = mmap.mmap(socket.recv_fds(peer, 1000, 1)[1][0], 0)
        peer.sendall(json_line({"type": "ok", "buffer": 0, "size": len(memory)}))
        for seq, line in enumerate(stream):
            header = json.loads(line)
            means = np.frombuffer(stream.read(header["size"]), np.uint8).reshape(21, 37).mean(axis=1)
            means[-1] += lie and seq == 45
            offset = header["arrays"]["offset"]
            memory[offset:offset + means.nbytes] = means.tobytes()
            peer.sendall(json_line({"type": "frame", "seq": seq, "width": 37,
                                    "row_means": {"offset": offset, "shape": [21], "dtype": "<f8"}}))


@pytest.mark.parametrize("lie", [False, True])
def test_a_wrong_array_is_noticed(tmp_path, monkeypatch, closing, lie):
    monkeypatch.chdir(tmp_path)
    listener = closing(socket.create_server("liar", family=socket.AF_UNIX))
    threading.Thread(target=serve_arrays, args=(listener, lie), daemon=True).start()
    done = framestat("liar", "bench", *QUICK, "--transport", "copy", "--arrays=1K", status=int(lie))
    assert (b"wrong answer" in done.stderr) == lie
