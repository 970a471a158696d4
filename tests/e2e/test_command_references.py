"""framestat record, fetch and forget."""

import io
import os
import re
import resource
import sys

import numpy as np
import pytest
from PIL import Image

from commands import encoded, framestat, printed, running
from frames import raw_frame
from harness import FRAMESTAT, ROOT, TIMEOUT, run, wait_until

STACK = np.random.default_rng(0).integers(0, 256, (6, 24, 40), np.uint8)
PGMS = [encoded(frame, "PPM") for frame in STACK]
JPEGS = [encoded(frame, "JPEG") for frame in STACK]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


class Shell:
    """Runs commands in a folder."""

    def __init__(self, daemon, folder):
        self.daemon, self.folder = daemon, folder

    def __call__(self, *words, **options):
        return framestat(self.daemon.path, *words, cwd=self.folder, **options)

    def files(self, *contents):
        for number, data in enumerate(contents):
            (self.folder / f"f{number}").write_bytes(data)
        return [f"f{number}" for number in range(len(contents))]

    def check(self, name, expected):
        fetched = np.load(io.BytesIO(self("fetch", name, "-").stdout))
        assert (fetched.dtype, fetched.shape) == (np.float32, expected.shape)
        np.testing.assert_allclose(fetched, np.float32(expected), rtol=1e-6)


@pytest.fixture
def shell(daemon, tmp_path):
    return Shell(daemon, tmp_path)


@pytest.mark.parametrize("keep, function", [("mean", np.mean), ("variance", np.var), ("sum", np.sum),
                                            ("min", np.min), ("max", np.max)])
def test_all_frames_of_all_kinds_of_file_are_recorded(shell, keep, function):
    plain = b"P2 40 24 255\n" + " ".join(map(str, STACK[0].ravel())).encode()
    y4m = b"YUV4MPEG2 W40 H24 Cmono\n" + b"".join(b"FRAME\n" + frame.tobytes() for frame in STACK[1:3])
    multipart = b"".join(b"--b\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg + b"\r\n" for jpeg in JPEGS[:2])
    files = shell.files(plain, y4m, multipart, PGMS[3] + PGMS[4], npy(STACK[4:]))
    done = shell("record", "r", "--keep", keep, *files, "-", input=JPEGS[2])
    assert done.stdout.decode() == f"r: the {keep} of 10 frames\n"
    decoded = [np.asarray(Image.open(io.BytesIO(jpeg))) for jpeg in JPEGS[:3]]
    shell.check("r", function([*STACK, STACK[4], *decoded], axis=0))
    assert shell.daemon.status()["references"] == {"r": {"width": 40, "height": 24, "frames": 10}}


def test_raw_frames_come_from_a_pipe(shell):
    samples = np.int32(STACK) * -1000
    shell("record", "r", "--size", "40x24", "--format", "Int32", input=samples.tobytes())
    shell.check("r", samples.mean(axis=0))


def test_a_count_of_frames_ends_it_while_the_pipe_stays_open(shell):
    with running(FRAMESTAT, "record", "--socket", shell.daemon.path, "r", "--frames", "2") as recorder:
        recorder.stdin.write(b"".join(PGMS[:2]))
        assert recorder.wait(TIMEOUT) == 0
    shell.check("r", STACK[:2].mean(axis=0))
    shell("record", "r", "--frames", "3", *shell.files(b"".join(PGMS[:2]), b"".join(PGMS[2:])), "unread")
    shell.check("r", STACK[:3].mean(axis=0))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "<u2", ">u2", "i2", ">i2", "u4", "i4", "i8", "f2", "f4",
                                   ">f4", ">f8"])
def test_arrays_keep_their_values(shell, dtype, order):
    array = (np.int16(STACK[0]) % 7 - (0 if "u" in dtype else 3)).astype(dtype, order=order)
    shell("record", "r", *shell.files(npy(array)))
    shell.check("r", array)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_every_padding_of_base64_is_fetched(shell, width):
    array = np.float32([[np.nan, -np.inf, -1 / 3][:width]])
    shell("record", "r", input=npy(array))
    shell.check("r", np.where(np.isfinite(array), array, np.nan))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype, least", [
    ("<u4", 2**30), (">u4", 2**32 - 256), ("<i4", 2**24), (">i4", -2**31), ("<u8", 2**32 - 256),
    (">u8", 2**24), ("<i8", 2**24), (">i8", -2**31), ("<i8", 2**32 - 256), (">i8", -128)])
def test_large_counts_are_not_rounded_before_they_are_added(shell, dtype, least, order):
    counts = (np.int64(STACK) + least).astype(dtype, order=order)
    shell("record", "r", "--keep", "variance", input=npy(counts))
    shell.check("r", counts.var(axis=0))
    shell("record", "r", "--frames", "2", input=npy(counts))
    shell.check("r", counts[:2].mean(axis=0))


def test_one_stack_may_need_signed_and_unsigned_frames(shell):
    counts = np.int64([2**31 - 1, 2**31 + 1, 2**31 - 3])[:, None, None] - STACK[0] % 2
    shell("record", "r", "--keep", "variance", input=npy(counts))
    shell.check("r", counts.var(axis=0))


def test_filtered_frames_take_the_settings(shell):
    shell("record", "dark", input=PGMS[0])
    shell("record", "r", "--filtered", "--valid", ",200", "--filter", "correct=dark", input=PGMS[1])
    shell.check("r", np.where(STACK[1] <= 200, np.float32(STACK[1]) - STACK[0], np.nan))


@pytest.mark.parametrize("bad, words", [
    (PGMS[1][:-3], "f1: it ends inside a frame"), (b"", "f1: it holds no frame"),
    (encoded(STACK[0][:9], "PPM"), "f1: "), (encoded(STACK[0], "PNG")[:-30], "PNG"),
    (JPEGS[0][:-200] + JPEGS[0][-2:], "f1: "), (b'{"op":"status"}\n', "other messages"),
    (npy(STACK)[:-1], "ends inside"), (npy(STACK)[:30], "header"), (npy(STACK[0]) + b"x", "more bytes"),
    (npy(STACK[0, 0]), "shape"), (npy(STACK[:0]), "empty"), (npy(STACK[..., :3]), "colours"),
    (npy(np.int64([[2**32]])), "neither"), (npy(np.int64([[-2**31 - 1]])), "neither"),
    (npy(np.int64([[-1, 2**31]])), "neither"), (npy(np.uint64([[2**64 - 1]])), "neither"),
    (npy(np.asfortranarray(STACK))[:-1], "ends inside"), (npy(STACK * 1j), "c16"), (bytes(960), "--size"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_file_is_named_and_the_older_reference_stays(shell, bad, words):
    shell("record", "r", input=PGMS[5])
    done = shell("record", "r", *shell.files(PGMS[0], bad, PGMS[2]), status=1)
    assert words in done.stderr.decode() and b"f1: " in done.stderr and not done.stdout
    shell.check("r", STACK[5])


def test_too_few_frames_and_bad_requests_record_nothing(shell):
    assert b"1 of 2 frames" in shell("record", "r", "--frames", "2", input=PGMS[0], status=1).stderr
    assert b"gone: No such file" in shell("record", "r", "gone", status=1).stderr
    assert b"variance" in shell("record", "r", "--keep", "median", input=PGMS[0], status=2).stderr
    assert b"name" in shell("record", "a b", input=PGMS[0], status=2).stderr
    assert b"TMPDIR" in shell("record", "r", input=PGMS[0], status=1,
                              env=os.environ | {"TMPDIR": str(shell.folder / "gone")}).stderr
    assert shell.daemon.status()["references"] == {}


@pytest.mark.parametrize("ending", [".jpg", ".JPEG", ".dat", ""])
def test_a_forgotten_name_is_not_taken_from_the_files(shell, ending):
    names = [f"d{number}{ending}" for number in range(3)]
    for name, jpeg in zip(names, JPEGS):
        (shell.folder / name).write_bytes(jpeg)
    assert b"comes before the files" in shell("record", *names, status=2).stderr
    assert shell.daemon.status()["references"] == {}


def test_a_reference_may_be_named_after_its_file_or_folder(shell):
    (shell.folder / "dark").mkdir()
    file, = shell.files(PGMS[0])
    for name in file, "dark", "dark.v2":
        shell("record", name, file)
        shell.check(name, STACK[0])


@pytest.mark.parametrize("flags, offset", [([], 0), (["--filtered"], -10)])
def test_a_running_stream_is_recorded(shell, flags, offset):
    camera = shell.daemon.connect()
    camera.set(stream="cam", filters=[{"name": "correct", "dark": 10}])
    camera.ask(raw_frame(STACK[0]))
    with running(FRAMESTAT, "record", "--socket", shell.daemon.path, "r", "--stream", "cam", "--frames", "3",
                 "--keep", "sum", *flags) as recorder:
        wait_until(lambda: camera.ask(raw_frame(STACK[0])) and recorder.poll() is not None)
        assert recorder.returncode == 0, recorder.stderr.read()
    shell.check("r", 3 * (np.int32(STACK[0]) + offset))
    assert b"idle" in shell("record", "r", "--stream", "idle", "--timeout", "0.05", status=2).stderr


def test_without_control_it_says_what_can_be_done(start_daemon, tmp_path):
    daemon = start_daemon(config={"listeners": [{"path": "door", "control": False}, {"path": "admin"}]})
    shell = Shell(daemon, tmp_path)
    framestat(daemon.folder / "admin", "record", "r", input=PGMS[0])
    for flags in [], ["--stream", "cam"]:
        message = shell("record", "r", *flags, input=PGMS[1], status=2).stderr
        assert b"control" in message and b"--reference" in message
    assert b"control" in shell("forget", "r", status=2).stderr
    shell.check("r", STACK[0])


def test_forget_goes_on_after_an_unknown_name(shell):
    for name in "abc":
        shell("record", name, input=PGMS[0])
    assert b"typo" in shell("forget", "a", "typo", "c", status=2).stderr
    assert list(shell.daemon.status()["references"]) == ["b"]


def test_fetch_replaces_a_file_whole_or_not_at_all(shell):
    file, link = shell.folder / "r.npy", shell.folder / "link"
    file.write_bytes(b"precious")
    file.chmod(0o640)
    link.symlink_to(file)
    shell("fetch", "r", status=2)
    shell("record", "r", input=PGMS[0])
    done = shell("fetch", "r", status=1,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert b"cannot write r.npy" in done.stderr
    assert b"cannot write gone/r" in shell("fetch", "r", "gone/r", status=1).stderr
    assert b"Is a directory" in shell("fetch", "r", ".", status=1).stderr
    assert file.read_bytes() == b"precious" and set(shell.folder.iterdir()) == {file, link}

    shell("fetch", "r", "-o", "link")
    assert np.array_equal(np.load(file), STACK[0])
    assert link.is_symlink() and file.stat().st_mode & 0o777 == 0o640


def test_the_manuals_mask_of_noisy_pixels(shell):
    darks = np.random.default_rng(1).integers(10, 14, (20, 24, 40), np.uint8)
    darks[::2, 5, 7] = 200
    (shell.folder / "darks").mkdir()
    for number, dark in enumerate(darks):
        (shell.folder / f"darks/{number}.pgm").write_bytes(encoded(dark, "PPM"))
    script = re.search(r"^framestat record noise[^`]*", (ROOT / "docs/command.md").read_text(), re.M)[0]
    path = f"{FRAMESTAT.parent}:{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    done = run(["sh", "-ec", script], cwd=shell.folder,
               env=os.environ | {"FRAMESTAT_SOCKET": str(shell.daemon.path), "PATH": path})
    assert done.returncode == 0, done.stderr
    reply, = printed(shell("send", "--mask", "hot", "--stats", "max", "darks/0.pgm"))
    assert (reply["max"], reply["invalid"], list(shell.daemon.status()["references"])) == (13, 1, ["hot"])
