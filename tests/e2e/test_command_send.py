"""framestat send."""

import io
import os
import pty
import select
import time

import numpy as np
import pytest
from PIL import Image

from commands import encoded, framestat, printed, running
from expect import assert_matches
from frames import FORMATS, gray, random_frame, with_planes
from harness import FRAMESTAT, TIMEOUT, parse_line
from oracle import Oracle, measure


def noise(seed, shape=(24, 40)):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def pgm(seed, shape=(24, 40)):
    return encoded(noise(seed, shape), "PPM")


@pytest.fixture
def send(daemon, tmp_path):
    """Writes the files that aren't None, and sends them all."""
    def send(files, *flags, socket=daemon.path, **options):
        for name, data in files.items():
            if data is not None:
                (tmp_path / name).write_bytes(data)
        return framestat(socket, "send", *flags, *files, cwd=tmp_path, **options)
    return send


def test_replies_name_their_files_and_motion_compares_them(send):
    files = {name: encoded(noise(seed), "JPEG" if name.endswith("jpg") else "PPM")
             for seed, name in enumerate(["a.pgm", 'b "\\\né.pgm', "\udcff.jpg", "d.jpg"])}
    replies = printed(send(files, "--stats", "count, motion,block_sums", "--threshold", "200",
                           "--block", "8x4"))
    assert [reply.pop("file") for reply in replies] == [name.replace("\udcff", "\ufffd") for name in files]
    for number, (reply, data) in enumerate(zip(replies, files.values())):
        if number % 2 == 0:  # another format has nothing to compare with
            oracle = Oracle(stats=["count", "motion", "block_sums"], threshold=200, block=[8, 4])
        assert_matches(reply, oracle.measure(np.asarray(Image.open(io.BytesIO(data)))))


def test_every_setting_has_an_option(daemon):
    frame = random_frame(1, format="rgb24")
    flags = ("--size 40x24 --format rgb24 --stats count,histogram,percentiles --threshold -1,0.5 --bins 8 "
             "--range=-64,64 --percentiles 50 --channels each --filter median3 --filter subsample=3 "
             "--filter subtract_row_mean=0 --region a=b=0,3,20,10 --motion-threshold 2 --stream cam").split()
    reply, = printed(framestat(daemon.path, "send", *flags, "--settings", '{"block":4}', input=frame.data))
    assert (reply.pop("file"), reply["stream"]) == ("-", "cam")
    assert_matches(reply, measure(
        frame, stats=["count", "histogram", "percentiles"], threshold=[-1, 0.5], bins=8, range=[-64, 64],
        percentiles=[50], channels="each",
        regions=[{"name": "a=b", "x": 0, "y": 3, "width": 20, "height": 10}],
        filters=[{"name": "median3"}, {"name": "subsample", "factor": 3},
                 {"name": "subtract_row_mean", "gain": 0}]))


def test_exclusions_shapes_and_spots_have_options(send, tmp_path):
    samples, references = np.int16(noise(1)) - 100, {"m": noise(2) > 240, "l": noise(3) % 5}
    for name, values in references.items():
        np.save(tmp_path / name, values)
    stats = ["count", "net", "peak", "spots", "beam", "label_means"]
    flags = ("--size 40x24 --format Int16 --valid -90, --mask m.npy --labels ./l.npy --border 2 --min-area 2 "
             "--max-spots 3 --clip 0.5 --threshold 100 --region r=-5,-3,20,10 --ellipse e=2,2,30,15 "
             f"--region-stats e=mean,count --region-threshold e=-1,5 --stats {','.join(stats)}").split()
    reply, = printed(send({"f": samples.tobytes()}, *flags, "--polygon", "p=-2,0 30,4 (9, 20)"))
    del reply["file"]
    assert_matches(reply, measure(
        gray(samples), references=references, stats=stats, valid=[-90, None], mask="m", labels="l", border=2,
        min_area=2, max_spots=3, clip=0.5, threshold=100, regions=[
            {"name": "r", "x": -5, "y": -3, "width": 20, "height": 10},
            {"name": "e", "x": 2, "y": 2, "width": 30, "height": 15, "shape": "ellipse",
             "stats": ["mean", "count"], "threshold": [-1, 5]},
            {"name": "p", "polygon": [[-2, 0], [30, 4], [9, 20]]}]))


@pytest.mark.parametrize("spelling, step", [
    ("correct", {}), ("correct=-7.5", {"dark": -7.5}), ("correct=d,f", {"dark": "d", "flat": "f"}),
    ("correct=,f,2", {"flat": "f", "gain": 2}), ("correct=gain=2,dark=d", {"dark": "d", "gain": 2}),
    ("correct=dark=d,f", {"dark": "d", "flat": "f"}), ("correct=dark=,f", {"flat": "f"}),
    ("correct=flat=f,d,2", {"dark": "d", "flat": "f", "gain": 2}),
    ("correct:dark=3, flat=f", {"dark": 3, "flat": "f"}), ("correct=./d,f.npy", {"dark": "d", "flat": "f"})])
def test_correct_takes_its_values_in_place_or_by_name(send, tmp_path, spelling, step):
    (tmp_path / "d").write_bytes(pgm(2) + pgm(3))
    np.save(tmp_path / "f", noise(4) + 1.5)
    references = {"d": np.mean([noise(2), noise(3)], axis=0), "f": noise(4) + 1.5}
    reply, = printed(send({"a": pgm(1)}, "--reference", "d=d", "--reference=f=f.npy", "--filter", spelling))
    del reply["file"]
    assert_matches(reply, measure(noise(1), references=references, filters=[{"name": "correct", **step}]))


def test_every_connection_gets_the_references_without_control(send, start_daemon):
    daemon = start_daemon(config={"listeners": [{"path": "door", "control": False}]})
    files = {"a": pgm(1), "wide": b"P5 70000 9 255\n" + bytes(630000), "b": pgm(1), "two": pgm(1) * 2}
    done = send(files, "--reference", "m=-", "--mask", "m", "--stats", "sum", socket=daemon.path, status=1,
                input=encoded(np.uint8(noise(2) > 128), "PPM"))
    expected = noise(1)[noise(2) <= 128].sum()
    assert [reply.get("sum") for reply in printed(done)] == [expected, None, expected, expected, expected]
    assert daemon.status()["references"] == {}


def test_a_reference_is_raw_only_if_its_length_says_so(send, tmp_path):
    (tmp_path / "dark").write_bytes(noise(2).tobytes())
    (tmp_path / "mask.pgm").write_bytes(encoded(np.uint8(noise(3) > 128), "PPM"))
    reply, = printed(send({"a": noise(1).tobytes()}, "--size", "40x24", "--filter", "correct=./dark",
                          "--mask", "mask.pgm", "--stats", "sum"))
    assert reply["sum"] == (np.int32(noise(1)) - noise(2))[noise(3) <= 128].sum()


@pytest.mark.parametrize("path", ["-", "/dev/stdin"])
@pytest.mark.parametrize("dark", [noise(2).tobytes(), noise(2).tobytes() * 3, pgm(2)], ids=len)
def test_a_reference_for_raw_frames_may_be_a_pipe(send, path, dark):
    reply, = printed(send({"a": noise(1).tobytes()}, "--size", "40x24", "--reference", f"d={path}",
                          "--filter", "correct=d", "--stats", "sum", input=dark))
    assert reply["sum"] == (np.int32(noise(1)) - noise(2)).sum()


def test_a_raw_reference_may_be_the_rest_of_redirected_input(send, tmp_path):
    (tmp_path / "dark").write_bytes(b"header" + noise(2).tobytes())
    with open(tmp_path / "dark", "rb", buffering=0) as dark:
        dark.seek(len(b"header"))
        reply, = printed(send({"a": noise(1).tobytes()}, "--size", "40x24", "--reference", "d=-",
                              "--filter", "correct=d", "--stats", "sum", input=None, stdin=dark))
    assert reply["sum"] == (np.int32(noise(1)) - noise(2)).sum()


def test_a_jpeg_is_a_reference_by_its_ending(send, tmp_path):
    (tmp_path / "dark.jpg").write_bytes(encoded(noise(2), "JPEG"))
    reply, = printed(send({"a": pgm(1)}, "--filter", "correct=dark.jpg", "--stats", "sum"))
    assert reply["sum"] == (np.int32(noise(1)) - np.asarray(Image.open(tmp_path / "dark.jpg"))).sum()


def test_a_missing_reference_file_is_named_before_any_frame(send):
    done = send({"a": pgm(1)}, "--mask", "gaps.npy", status=1)
    assert b"gaps.npy: No such file" in done.stderr and not done.stdout


def test_numbers_run_through_files_and_pipes_and_full_scale_moves_the_threshold(send):
    frame, first = np.array([0, 40, 60, 99], "<u4").tobytes(), 2**63
    replies = printed(send({"a": frame * 2, "gone": None, "-": None, "b": frame}, "--size", "2x2", "--format",
                           "gray32", "--full-scale", "100", "--number", first, input=frame * 3, status=1))
    assert [(reply["number"], reply["count"]) for reply in replies] == [(first + i, 2) for i in range(6)]


@pytest.mark.parametrize("format", FORMATS)
def test_raw_files_hold_any_number_of_frames(send, format):
    frames = [random_frame(seed, 13, 7, format, padding=12) for seed in range(3)]
    flags = ["--size", "13x7", "--format", format, "--stride", frames[0].header["stride"]]
    replies = printed(send({"two": frames[0].data + frames[1].data, "one": frames[2].data}, *flags))
    assert [(reply.pop("file"), reply["index"]) for reply in replies] == [("two", 0), ("two", 1), ("one", 0)]
    for reply, frame in zip(replies, frames):
        assert_matches(reply, measure(frame))


@pytest.mark.parametrize("strides, offsets", [([48, 21, 32], None), (None, [900, 0, 300]),
                                              ([48, 21, 32], [0, 2000, 1200])])
def test_planes_may_have_their_own_strides_and_offsets(send, strides, offsets):
    frames = [with_planes(random_frame(seed, format="yuv420p"), strides, offsets) for seed in range(2)]
    flags = [f"--plane-{name}={','.join(map(str, values))}"
             for name, values in [("strides", strides), ("offsets", offsets)] if values]
    replies = printed(send({"f": frames[0].data + frames[1].data}, "--size", "40x24", "--format", "yuv420p",
                           "--channels", "each", *flags))
    assert [reply.pop("file") for reply in replies] == ["f"] * 2
    for reply, frame in zip(replies, frames):
        assert_matches(reply, measure(frame, channels="each"))


def test_a_raw_file_of_the_wrong_length_is_truncated(send):
    replies = printed(send({"odd": bytes(20), "whole": bytes(16)}, "--size", "4x4", status=1))
    assert [(reply["file"], reply.get("code")) for reply in replies] == [
        ("odd", None), ("odd", "truncated"), ("whole", None)]


def test_a_bad_file_harms_no_other(send, tmp_path):
    jpeg = encoded(noise(0, (64, 64)), "JPEG")
    (tmp_path / "folder").mkdir()
    bad = {"cut.pgm": pgm(0)[:-5], "cut.jpg": jpeg[:-200], "hole.jpg": jpeg[:-900] + jpeg[-2:], "empty": b"",
           "maxval.pgm": b"P5 1 1 0\nx", "wide.pgm": b"P5 70000 9 255\n" + bytes(630000), "missing": None,
           "a.png": encoded(noise(0), "PNG")[:-30], "folder": None}
    files = {}
    for seed, (name, data) in enumerate(bad.items()):
        files |= {name: data, f"good{seed}": pgm(seed)}
    done = send(files, status=1)
    frames = [reply for reply in printed(done) if reply["type"] == "frame"]
    assert [frame.pop("file") for frame in frames] == [f"good{seed}" for seed in range(len(bad))]
    for seed, frame in enumerate(frames):
        assert_matches(frame, measure(noise(seed)))
    assert [line.split(": ")[1] for line in done.stderr.decode().splitlines()] == list(bad)


def test_files_of_many_frames_keep_their_place_in_the_order(send):
    jpeg = encoded(noise(0), "JPEG")
    files = {"first": pgm(0), "mjpeg": jpeg * 3, "y4m": b"YUV4MPEG2 W2 H1 Cmono\n" + b"FRAME\nab" * 2,
             "pgms": pgm(1) * 2, "last": jpeg}
    assert [reply["file"] for reply in printed(send(files))] == [
        "first", *["mjpeg"] * 3, *["y4m"] * 2, *["pgms"] * 2, "last"]


def test_large_replies_cannot_deadlock_and_a_silent_listener_answers(send, start_daemon):
    daemon = start_daemon(config={"settings": {"replies": False}, "limits": {"unread_bytes": 65536}})
    done = send({"big": pgm(0, (256, 256)) * 40}, "--block", "1", socket=daemon.path)
    assert done.stdout.count(b"\n") == 40


def test_refused_settings_exit_2_before_any_frame(send):
    done = send({"a": pgm(0)}, "--stats", "meen", status=2)
    assert b"meen" in done.stderr and not done.stdout


def test_a_full_disk_is_a_failure(daemon, closing):
    full = closing(open("/dev/full", "wb"))
    with running(FRAMESTAT, "send", "--socket", daemon.path, stdout=full) as sender:
        assert b"No space left" in sender.communicate(pgm(0), TIMEOUT)[1] and sender.returncode == 1


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_live_pipe_is_answered_at_once_and_a_lost_daemon_exits_3(start_daemon, ending):
    daemon = start_daemon()
    with running(FRAMESTAT, "send", "--socket", daemon.path) as sender:
        sender.stdin.write(pgm(0))
        assert select.select([sender.stdout], [], [], TIMEOUT)[0]
        assert parse_line(sender.stdout.readline())["seq"] == 0
        getattr(daemon, ending)()
        assert sender.wait(TIMEOUT) == 3


def test_long_work_shows_progress_on_a_terminal(daemon, closing):
    screen, terminal = (closing(open(fd, "r+b", buffering=0)) for fd in pty.openpty())
    with running(FRAMESTAT, "send", "--socket", daemon.path, "--stats", "", stderr=terminal) as sender:
        deadline = time.monotonic() + TIMEOUT
        while not select.select([screen], [], [], 0.1)[0] and time.monotonic() < deadline:
            sender.stdin.write(pgm(0))
        assert b"frames/s" not in sender.communicate(timeout=TIMEOUT)[0]
    os.set_blocking(screen.fileno(), False)
    assert b"frames/s" in screen.read(4096)
