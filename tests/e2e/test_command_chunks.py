"""bslz4 chunks in framestat send, record and bench."""

import struct

import numpy as np
import pytest

import bslz4
import detector_frames
from commands import framestat, printed, running
from harness import FRAMESTAT, parse_line

FLAGS = ["--size", "37x21", "--format", "gray16", "--stats", "sum,motion"]


def counts(seed, shape=(21, 37), dtype=np.uint16):
    return np.random.default_rng(seed).poisson(1 + 9 * seed, shape).astype(dtype)


def chunks(*seeds):
    return b"".join(bslz4.encode(counts(seed), 256) for seed in seeds)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("format, dtype", [("gray8", "u1"), ("gray16s", "<i2"), ("gray32", "<u4"),
                                           ("gray32f", "<f4")])
@pytest.mark.parametrize("shape", [(1, 5), (8, 16), (21, 37), (400, 701)], ids=str)
def test_chunks_in_a_row_are_split_whatever_their_blocks(daemon, format, dtype, shape):
    frames = [counts(seed, shape, dtype) for seed in range(4)]
    data = b"".join(map(bslz4.encode, frames, [0, 128 if shape[0] < 99 else 4096, 8192, 1 << 20]))
    replies = printed(framestat(daemon.path, "send", "--size", f"{shape[1]}x{shape[0]}", "--format", format,
                                "--compression", "bslz4", "--stats", "sum", input=data))
    assert [reply["sum"] for reply in replies] == [frame.sum(dtype=np.int64) for frame in frames]


def test_files_are_known_by_their_ending_and_share_a_connection(daemon, tmp_path):
    files = {"a.bslz4": chunks(0, 1), "b.raw": counts(2).tobytes(), "c.BSLZ4": chunks(3)}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    replies = printed(framestat(daemon.path, "send", *FLAGS, "--number", "7", *files))
    assert [(reply["file"][0], reply["seq"], reply["number"], reply["sum"]) for reply in replies] == [
        (name, seed, 7 + seed, counts(seed).sum()) for seed, name in enumerate("aabc")]
    assert all(reply["motion"] for reply in replies[1:])


def test_a_live_pipe_gets_each_reply_at_once(daemon):
    with running(FRAMESTAT, "send", "--socket", daemon.path, *FLAGS, "--compression=bslz4") as sender:
        data, ends = chunks(0, 1, 2), [len(chunks(0)) + 5, len(chunks(0, 1)) + 14, len(chunks(0, 1, 2))]
        for seed, (start, end) in enumerate(zip([0, *ends], ends)):
            for at in range(start, end):
                sender.stdin.write(data[at:at + 1])
            assert parse_line(sender.stdout.readline())["sum"] == counts(seed).sum()


@pytest.mark.parametrize("damage, words", [
    (lambda chunk: chunk[:-1], "chunk 2 is cut short"), (lambda chunk: chunk[:5], "cut short after 5"),
    (lambda chunk: bslz4.encode(counts(1, dtype=np.int32)), "3108 bytes, or 4 a pixel"),
    (lambda chunk: chunk[12:], "12-byte header"),
    (lambda chunk: chunk[:8] + struct.pack(">I", 24) + chunk[12:], "multiple of 8"),
    (lambda chunk: chunk[:12] + b"\xff" * 4 + chunk[16:], "block 1 can't have")])
def test_a_bad_chunk_ends_its_file_alone(daemon, tmp_path, damage, words):
    (tmp_path / "bad.bslz4").write_bytes(chunks(0) + damage(chunks(1)))
    (tmp_path / "good.bslz4").write_bytes(chunks(2))
    done = framestat(daemon.path, "send", *FLAGS, "bad.bslz4", "good.bslz4", status=1)
    assert [reply["sum"] for reply in printed(done)] == [counts(0).sum(), counts(2).sum()]
    for done in (done, framestat(daemon.path, "record", *FLAGS[:4], "never", "bad.bslz4", status=1),
                 framestat(daemon.path, "bench", *FLAGS, "bad.bslz4", status=1)):
        assert b"bad.bslz4: chunk 2" in done.stderr and words.encode() in done.stderr
    assert "never" not in daemon.status()["references"]


def test_damage_inside_a_block_costs_one_frame(daemon):
    bad = bytearray(chunks(1))
    bad[16:20] = b"\x0f\xff\xff\xff"  # a match before the block's start
    replies = printed(framestat(daemon.path, "send", *FLAGS, "--compression=bslz4", status=1,
                                input=chunks(0) + bad + chunks(2)))
    assert [reply.get("sum", reply.get("code")) for reply in replies] == [
        counts(0).sum(), "bad_frame", counts(2).sum()]


def test_references_come_from_chunks(start_daemon, tmp_path):
    daemon = start_daemon()
    framestat(daemon.path, "record", "dark", *FLAGS[:4], "--compression=bslz4", input=chunks(0, 1))
    framestat(daemon.path, "fetch", "dark")
    dark = (counts(0) + counts(1)) / 2
    assert np.array_equal(np.load("dark.npy"), dark)

    (tmp_path / "dark.bslz4").write_bytes(chunks(0, 1))
    counts(0).tofile("mask.raw")
    reply, = printed(framestat(daemon.path, "send", *FLAGS, "--compression=bslz4", "--mask", "mask.raw",
                               "--filter", "correct=dark.bslz4", input=chunks(2)))
    assert reply["sum"] == (counts(2) - dark)[counts(0) == 0].sum()


def test_real_detector_frames(daemon):
    names = ["pilatus_hit", "pilatus_blank"]
    frames = [detector_frames.need(name) for name in names]
    data = b"".join((detector_frames.FOLDER / detector_frames.FILES[name]).read_bytes() for name in names)
    replies = printed(framestat(daemon.path, "send", "--size", "2463x2527", "--format", "Int32", "--valid=0,",
                                "--compression", "bslz4", "--stats", "sum", input=data))
    assert [reply["sum"] for reply in replies] == [frame[frame >= 0].sum() for frame in frames]
