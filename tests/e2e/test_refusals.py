"""Input that can't be measured is refused with its cause and a remedy that works."""

import base64
import gzip
import io
import lzma
import re

import numpy as np
import pytest

from containers import assert_measured, jpeg, netpbm, random_samples
from expect import assert_error
from frames import random_frame
from harness import need_program, run
from senders import lossless_video, pipeline, still_files


def refusal(daemon, data):
    """The one reply to the data, which comes after that of a good frame sent before it."""
    frame = random_frame(0)
    before, error = daemon.exchange(frame, data)
    assert_measured([before], [frame])
    return error


def follow_remedy(daemon, path, word):
    error = refusal(daemon, path.read_bytes())
    assert_error(error, "bad_message", word, fatal=True)
    command = error["message"].rpartition(": ")[2]
    need_program(command.split()[0])
    script = re.sub("FILE|INPUT", path.name, command).replace("SOCKET", '"$SOCKET"')
    return pipeline(script, daemon, path.parent)


@pytest.mark.parametrize("suffix", ["bmp", "qoi"])
def test_a_picture_is_measured_once_the_remedy_is_followed(daemon, tmp_path, suffix):
    pictures = still_files(tmp_path / f"%d.{suffix}", (9, 11, 3))
    assert_measured(follow_remedy(daemon, tmp_path / f"1.{suffix}", suffix.upper()), pictures[:1])


@pytest.mark.parametrize("word, script", [
    ("PAM", "pamtopam < in.pgm > out"),
    ("JPEG 2000", "opj_compress -n 1 -i in.pgm -o out.jp2 && mv out.jp2 out"),
    ("JPEG 2000", "opj_compress -n 1 -i in.pgm -o out.j2k && mv out.j2k out"),
], ids=["pam", "jp2", "j2k"])
def test_a_remedy_keeps_twelve_bit_samples(daemon, tmp_path, word, script):
    frame = netpbm(random_samples(0, (9, 11), 4095), 4095)
    (tmp_path / "in.pgm").write_bytes(frame.data.replace(b"# a comment, 1 2\n", b""))
    need_program(script.split()[0])
    run(["sh", "-c", script], cwd=tmp_path, check=True)
    assert_measured(follow_remedy(daemon, tmp_path / "out", word), [frame.picture])


@pytest.mark.parametrize("word, wrap", [
    ("gzip", gzip.compress),
    ("xz", lzma.compress),
    ("base64", base64.encodebytes),
    ("data URL", lambda data: b"data:image/jpeg;base64," + base64.b64encode(data)),
], ids=["gzip", "xz", "base64", "url"])
def test_a_wrapped_jpeg_is_measured_once_the_remedy_is_followed(daemon, tmp_path, word, wrap):
    frame = jpeg(0)
    (tmp_path / "wrapped").write_bytes(wrap(frame.data))
    assert_measured(follow_remedy(daemon, tmp_path / "wrapped", word), [frame.picture])


@pytest.mark.parametrize("suffix, word", [("h264", "H.264"), ("mp4", "MP4"), ("mkv", "Matroska"),
                                          ("avi", "AVI"), ("ts", "transport stream")])
def test_a_video_is_measured_once_the_remedy_is_followed(daemon, tmp_path, suffix, word):
    pictures = lossless_video(tmp_path / f"video.{suffix}")
    assert_measured(follow_remedy(daemon, tmp_path / f"video.{suffix}", word), pictures)


def numpy_file():
    file = io.BytesIO()
    np.save(file, np.zeros((4, 4), np.uint8))
    return file.getvalue()


FOREIGN = {
    "PNG": (b"\x89PNG\r\n\x1a\n", "framestat send FILE"),
    "TIFF": (b"MM\0*\0\0\0\x08", "framestat send FILE"),
    "FITS": (b"SIMPLE  =                    T", "framestat send FILE"),
    "SER": (b"LUCAM-RECORDER" + bytes(200), "tail -c +179"),
    "HDF5": (b"\x89HDF\r\n\x1a\n", "h5py"),
    "CBF": (b"###CBF: VERSION 1.5", "fabio"),
    "WebP": (b"RIFF\x20\0\0\0WEBPVP8L", "ffmpeg"),
    "web address": (b"http://camera.example/video\n", "curl"),
    "inside quotes": (b'\'{"op":"status"}\'\r\n', "object"),
    "comments": (b'{"op":"status"} // all streams\n', "JSON"),
    "lower case": (b'{"op":"set","replies":True}\n', "true"),
    "HTTP response": (b"HTTP/1.1 200 OK\r\n\r\n", "without -i"),
    "HTTP request": (b"POST / HTTP/1.1\r\n\r\n", "nc -NU"),
    "web page": (b"<html>401 Unauthorized</html>", "password"),
    "NumPy": (numpy_file(), "framestat send FILE"),
    "UTF-16": ('{"op":"status"}\n'.encode("utf-16"), "iconv"),
    "Raw pixels": (bytes(100000), '{"width":'),
    "one line": (b'{\n  "op": "status"\n}\n', "jq -c"),
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_foreign_bytes(daemon, kind):
    data, remedy = FOREIGN[kind]
    assert_error(refusal(daemon, data), "bad_message", kind, remedy, fatal=True)


@pytest.mark.parametrize("start, word", [
    *((length + b"\r\n--frame", "chunk lengths") for length in (b"5", b"c8", b"FF0", b"10000", b"00001f40")),
    *((comment, "comment")
      for comment in (b"// yard", b"//yard", b"/* yard */", b"/** yard */", b"# yard", b"#yard")),
])
def test_text_before_a_message(daemon, start, word):
    assert_error(refusal(daemon, start + b'\n{"op":"status"}\n'), "bad_message", word, fatal=True)


def test_a_flat_raw_frame_is_not_taken_for_another_format(daemon):
    for value in set(range(256)) - set(b"\t\n\v\f\r -{"):
        assert_error(daemon.exchange(bytes([value]) * 64)[0], "bad_message", "Raw pixels", fatal=True)


def test_a_refusal_does_not_wait_for_more_input(client):
    assert_error(client.ask(b"help"), "bad_message", "JSON", fatal=True)


def test_an_unknown_format_gets_the_nearest_name(daemon):
    error = refusal(daemon, {"width": 2, "height": 2, "format": "gary8", "id": "a"})
    assert_error(error, "bad_message", "gary8", "gray8", fatal=True)
    assert (error["seq"], error["id"]) == (1, "a")


@pytest.mark.parametrize("data, came, due", [
    (b'{"width":30,"height":20}\n' + bytes(123), 123, 600),
    (b'{"width":30,"height":20,"frames":2}\n', 0, 600),
    (b'{"format":"jpeg","size":900}\n' + bytes(123), 123, 900),
    (b"P6 30 20 255\n" + bytes(123), 123, 1800),
    (b"P2 30 20 255\n" + b"1 " * 123, 123, 600),
    (b"YUV4MPEG2 W30 H20\nFRAME\n" + bytes(123), 123, 900),
], ids=["raw", "frames", "sized JPEG", "PPM", "plain PGM", "Y4M"])
def test_truncated_says_what_came_and_what_was_due(daemon, data, came, due):
    error = refusal(daemon, data)
    assert_error(error, "truncated", came, due, fatal=True)
    assert error["seq"] == 1


def test_a_bare_jpeg_that_never_ends(daemon):
    assert_error(refusal(daemon, jpeg(0).data[:700]), "truncated", 700, "end marker", fatal=True)


@pytest.mark.parametrize("data, code, word", [
    (b"P5 4 four 255\n", "bad_message", "height"),
    (b"P2 2 1 9\n1 -1\n", "bad_message", "sample 2"),
    (b"Pf 4 4 0\n", "bad_message", "scale"),
    (b"YUV4MPEG2 W4 H4 C410\n", "bad_message", "-pix_fmt"),
    (b"P5 65536 1 255\n", "too_large", "65535"),
    (b"YUV4MPEG2 W60000 H60000\n", "too_large", "frame_bytes"),
    (b"P5 #" + b"x" * 70000, "too_large", "line_bytes"),
], ids=range(7))
def test_a_bad_container(daemon, data, code, word):
    assert_error(refusal(daemon, data), code, word, fatal=True)


def test_an_error_that_quotes_any_bytes_is_still_json(daemon):
    assert_error(refusal(daemon, b'P5 \xff"\\\x1b[2J 1 255\n'), "bad_message", '"\\\x1b[2J', fatal=True)
