"""PNG and .npy, and what holds for every kind of file that the command decodes."""

import gzip
import io
import os
import select
import signal
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from commands import encoded, printed, running
from harness import FRAMESTAT, TIMEOUT, need_shared, parse_line
from pictures import Pictures, chunk, noise, png, samples_of, written

GREY = noise("u1")
PNG = png(GREY, 8)
STACK = noise("u2", (3, 21, 37))
NPY = written(np.save, STACK)


@pytest.fixture
def pictures(daemon, tmp_path):
    return Pictures(daemon, tmp_path)


def by_pillow(data, mode=None):
    return np.asarray(Image.open(io.BytesIO(data)).convert(mode))


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("depth", [1, 2, 4, 8, 16])
def test_grey_pngs_keep_their_values_whatever_other_chunks_say(pictures, depth, interlaced):
    samples = noise("u2") >> 16 - depth
    chunks = chunk(b"gAMA", struct.pack(">I", 100000)) + chunk(b"sBIT", b"\1") + chunk(b"tRNS", b"\0\1")
    data = png(samples, depth, 0, interlaced, chunks)
    if depth >= 8:
        assert np.array_equal(by_pillow(data), samples)
    pictures.check(data, [samples], full_scale=2**depth - 1, piped=interlaced)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("colour_type, channels, kept", [(2, 3, slice(3)), (4, 2, 0), (6, 4, slice(3))])
def test_colours_are_kept_and_alpha_is_ignored(pictures, dtype, colour_type, channels, kept):
    samples = noise(dtype, (21, 37, channels))
    data = b"".join(png(samples, 8 * samples.itemsize, colour_type, interlaced) for interlaced in (0, 1))
    pictures.check(data, [samples[..., kept]] * 2)


@pytest.mark.parametrize("depth", [1, 4, 8])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_palette_gives_its_colours(pictures, depth, mode):
    palette = noise("u1", (2**depth, len(mode)), seed=1) * np.ones(3, "u1")
    data = png(GREY >> 8 - depth, depth, 3, chunks=chunk(b"PLTE", palette.tobytes()) + chunk(b"tRNS", b"\0"))
    colours = by_pillow(data, "RGBA")
    pictures.check(data, [colours[..., 0] if mode == "L" else colours[..., :3]])
    done = pictures.run("send", "--labels", "./picture", "--stats", "label_sums", "picture",
                        status=mode == "RGB")
    assert (b"indices" in done.stderr) == (mode == "RGB")


def test_padding_and_large_notes_change_nothing(pictures):
    data = PNG[:33] + chunk(b"tEXt", b"a\0" + b"b" * 9_000_000) + chunk(b"IDAT", PNG[41:-16] + bytes(3))
    pictures.check(data + PNG[-12:] + b"\r\n\0", [GREY])


def test_a_real_png(pictures):
    data = need_shared("samples/beam_elliptic.png").read_bytes()
    pictures.check(data, [by_pillow(data)])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["?", "u1", "i1", ">u2", "i2", "u4", ">i4", "u8", ">i8", ">f2", "f4",
                                   ">f8"])
def test_arrays_of_every_type_and_shape_keep_their_values(pictures, dtype, order):
    array = noise(dtype, (2, 3, 5, 7))
    arrays = [array, array[0], array[0, 0], array[1, ..., None], array[1, 0, ..., None]]
    data = b"".join(written(np.save, np.array(part, order=order)) for part in arrays)
    frames = [frame for part in arrays for frame in part.reshape(-1, 5, 7)]
    pictures.check(data, frames, full_scale={"?": 1, "i1": 127}.get(dtype), piped=dtype[0] == ">")


ANIMATED = written(Image.fromarray(GREY).save, "PNG", save_all=True, append_images=[Image.fromarray(~GREY)])


@pytest.mark.parametrize("data, frames, words", [
    (PNG[:-1], 0, "cut short"), (PNG[:20], 0, "cut short"), (PNG + PNG[:99], 1, "after 1 frame(s): the PNG"),
    (PNG[:99] + bytes([PNG[99] ^ 1]) + PNG[100:], 0, "damaged"), (ANIMATED, 0, "animated PNG"),
    (PNG[:33] + chunk(b"IDAT", PNG[41:-20] + bytes(4)) + PNG[-12:], 0, "damaged"),
    (PNG + b"\0\nP5 1 1 255 x", 1, "more bytes follow"),
    (png(GREY, 8, 3, chunks=chunk(b"PLTE", bytes(30))), 0, "not in its palette"),
    (png(np.zeros((1, 65536)), 1), 0, "65,535"),
    (PNG[:8] + chunk(b"IHDR", struct.pack(">IIB4x", 65535, 65535, 16)) + PNG[33:], 0, "2 GiB"),
    (NPY[:-1], 2, "ends inside a frame"), (NPY[:11], 0, ".npy"),
    (NPY[:8] + b"\xff\xff" + NPY[10:], 0, "header"), (written(np.save, noise("u1", (9, 9, 3))), 0, "colours"),
    (written(np.save, np.array([[{}]])), 0, "dtype"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_refusals_name_the_cause(pictures, data, frames, words):
    assert words in pictures.refusal(data, frames=frames)
    assert words in pictures.refusal(data, frames=frames, piped=True)


@pytest.mark.parametrize("data, words", [(gzip.compress(NPY), b"zcat FILE | framestat send"),
                                         (bytes(range(99, 199)), b"give the --size")], ids=["gzip", "raw"])
def test_other_files_get_the_commands_own_remedy(pictures, data, words):
    assert words in pictures.send(data, status=1).stderr
    assert words in pictures.run("record", "r", "picture", status=1).stderr


def test_files_share_a_connection_and_a_bad_one_harms_no_other(start_daemon, tmp_path):
    pictures = Pictures(start_daemon(config={"limits": {"frame_bytes": 4096}}), tmp_path)
    large = png(noise("u2", (99, 99)), 16)
    files = {"a": PNG, "cut": NPY[:-1], "b": NPY, "c": encoded(GREY, "PPM"), "large": large, "junk": PNG[:40],
             "d": PNG, "e": png(~GREY, 8)}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    done = pictures.run("send", "--stats", "sum,motion", *files, status=1)
    replies = printed(done)
    assert [(reply["file"], reply.get("sum")) for reply in replies] == [
        ("a", GREY.sum()), *(("cut", frame.sum()) for frame in STACK[:2]),
        *(("b", frame.sum()) for frame in STACK), ("c", GREY.sum()), ("large", None), ("d", GREY.sum()),
        ("e", (~GREY).sum())]
    assert replies[-1]["motion"]
    assert [line.split(": ")[1] for line in done.stderr.decode().splitlines()] == ["cut", "large", "junk"]


def test_number_full_scale_and_bayer_apply_to_pictures_but_not_to_netpbm(pictures):
    for name, data in {"a": NPY, "b": PNG, "c": encoded(GREY, "PPM")}.items():
        (pictures.folder / name).write_bytes(data)
    replies = printed(pictures.run("send", "--number", "7", "--full-scale", "99", "a", "-", "b", input=NPY))
    assert [(reply["number"], reply["count"]) for reply in replies] == [
        (7 + i, (frame > 49).sum()) for i, frame in enumerate([*STACK, *STACK, GREY])]
    reply, = printed(pictures.run("send", "--bayer", "grbg", "--channels", "each", "--stats", "sum", "b"))
    assert reply["channels"]["r"]["sum"] == GREY[::2, 1::2].sum()
    for flags in ["--number", "0"], ["--bayer", "rggb"], ["--full-scale", "9"]:
        assert b"--size" in pictures.run("send", *flags, "c", status=2).stderr
    assert "floats" in pictures.refusal(written(np.save, noise("f4")), "--full-scale", "9")
    assert "colours" in pictures.refusal(png(noise("u1", (5, 5, 3)), 8, 2), "--bayer", "rggb")


@pytest.mark.parametrize("piped", [False, True])
def test_with_a_size_pictures_still_describe_themselves_and_pixels_stay_pixels(pictures, piped):
    reply, = printed(pictures.send(PNG, "--size", "2x2", "--stats", "image", piped=piped))
    assert np.array_equal(samples_of(reply), GREY)
    for pixels in b"II*\0", b"\x89PNG":
        reply, = printed(pictures.send(pixels, "--size", "2x2", "--stats", "sum", piped=piped))
        assert reply["sum"] == sum(pixels)


def test_pictures_are_references_and_loads(pictures):
    (pictures.folder / "mask.PNG").write_bytes(png(GREY > 99, 1))
    pictures.run("record", "dark", input=NPY + png(STACK[0], 16))
    reply, = printed(pictures.send(PNG, "--mask", "mask.PNG", "--filter", "correct=dark", "--stats", "sum"))
    assert reply["sum"] == pytest.approx((GREY - np.mean([*STACK, STACK[0]], axis=0))[GREY <= 99].sum())
    pictures.run("forget", "dark")
    report, = printed(pictures.run("bench", "--json", "--frames", "20", "--warmup", "0", "--connections", "2",
                                   "--mask", "mask.PNG", "picture", "mask.PNG"))
    assert report["frames"] == 20


@pytest.mark.parametrize("data", [PNG, written(np.save, GREY)], ids=["png", "npy"])
def test_a_live_pipe_is_answered_at_once_and_a_crashed_decoder_costs_only_its_file(daemon, tmp_path, data):
    (tmp_path / "next").write_bytes(data)
    with running(FRAMESTAT, "send", "--socket", daemon.path, "-", "next", "--stats", "sum",
                 cwd=tmp_path) as sender:
        for _ in range(2):
            sender.stdin.write(data)
            assert select.select([sender.stdout], [], [], TIMEOUT)[0]
            assert parse_line(sender.stdout.readline())["sum"] == GREY.sum()
        children = Path(f"/proc/{sender.pid}/task/{sender.pid}/children")
        if not children.exists():
            pytest.skip("this kernel doesn't list a process's children")
        os.kill(int(children.read_text()), signal.SIGKILL)
        output, messages = sender.communicate(timeout=TIMEOUT)
    assert (sender.returncode, parse_line(output)["sum"]) == (1, GREY.sum())
    assert b"-: its decoder stopped" in messages
