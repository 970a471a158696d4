"""Runs each recipe of docs/recipes.md as it stands, with a test source in the camera's place."""

import contextlib
import os
import re
import shlex
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import oracle
from commands import running
from containers import assert_measured, jpeg, part, segment
from expect import assert_matches
from frames import random_frame
from harness import ROOT, need_program, parse_line, run
from senders import FRAMES, ffmpeg, lossless_video, mjpeg_camera, raw_video

SECTIONS = re.split(r"^#+ (.*)\n", (ROOT / "docs/recipes.md").read_text(), flags=re.M)
RECIPES = {title: "".join(re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S))
           for title, text in zip(SECTIONS[1::2], SECTIONS[2::2]) if "```sh" in text}
CAMERA_FUNCTION = RECIPES.pop("Cameras")


def replaced(script, replacements):
    for pattern, replacement in replacements.items():
        script, count = re.subn(pattern, replacement, script)
        assert count == 1, f"{pattern} is not in the recipe"
    assert not re.search(r"\.example|/dev/video|/run/", script), "the recipe reaches outside the test"
    return script


def follow(title, daemon, folder, replacements={}, patience=10):
    """The recipe's exit status, the settings that it made, and its other replies."""
    script = replaced(CAMERA_FUNCTION, {"-w 10": f"-w {patience}"}) + replaced(RECIPES[title], replacements)
    for program in {"nc", "ffmpeg", "curl"} & set(script.split()):
        need_program(program)
    # A program that was left behind would hold the output open, and so run into the time limit.
    done = run(["bash", "-c", script], cwd=folder, input=b"",
               env={**os.environ, "SOCKET": str(daemon.path), "no_proxy": "*"})
    assert bool(done.stderr) == bool(done.returncode), done.stderr
    replies = [parse_line(line) for line in done.stdout.splitlines()]
    settings = replies.pop(0)["settings"] if '"op":"set"' in script else {}
    return done.returncode, settings, replies


def jpeg_files(folder):
    frames = [jpeg(seed) for seed in range(FRAMES)]
    for index, frame in enumerate(frames):
        (folder / f"{index}.jpg").write_bytes(frame.data)
    return frames, [frame.picture for frame in frames]


def uneven_video(path, count=FRAMES):
    """Its frames come 1, 3, 5 ... hundredths of a second apart, so a steady rate would repeat some."""
    frames = [random_frame(seed, 64, 48, "yuv420p") for seed in range(count)]
    ffmpeg("-f", "rawvideo", "-s", "64x48", "-r", "100", "-i", "-", "-vf", "setpts=N*N", "-fps_mode",
           "passthrough", "-c:v", "libx264", "-qp", "0", path, input=b"".join(frame.data for frame in frames))
    return [frame.picture for frame in frames]


@contextlib.contextmanager
def rtsp_server(path, ending):
    with running(sys.executable, Path(__file__).with_name("rtsp_camera.py"), path, ending,
                 stdout=subprocess.PIPE) as server:
        url = server.stdout.readline().decode().strip()
        if not url:
            pytest.skip("python3-gi and gir1.2-gst-rtsp-server-1.0 are not installed")
        yield url


@contextlib.contextmanager
def silent_server(greeting=b""):
    """Says that much to one client, and then nothing until it leaves. Gives its address."""
    def serve():
        with contextlib.suppress(OSError), listener.accept()[0] as client:
            client.sendall(greeting)
            while client.recv(4096):
                pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


# Each of these makes a source, and returns what replaces which part of the recipe, and the pictures due.

def video_file(folder, closing):
    return {}, uneven_video(folder / "video.mp4", 6)


def jpeg_stills(folder, closing):
    return {}, jpeg_files(folder)[1]


def rtsp_camera(folder, closing):
    pictures = uneven_video(folder / "camera.mp4", 6)
    return {r"rtsp://\S+": closing(rtsp_server(folder / "camera.mp4", "end"))}, pictures


def http_camera(folder, closing):
    frames, pictures = jpeg_files(folder)
    return {r"http://\S+": closing(mjpeg_camera([frame.data for frame in frames]))}, pictures


def mjpeg_webcam(folder, closing):
    return {r"-f v4l2 .* -i /dev/video0": "-i %d.jpg"}, jpeg_files(folder)[1]


def raw_webcam(folder, closing):
    """Its driver has chosen another size."""
    source, pictures = raw_video(folder / "source", "yuyv422", 352, 288)
    return {r"-f v4l2 -input_format yuyv422 -video_size 640x480 -i /dev/video0": source}, pictures


def raspberry_pi(folder, closing):
    pictures = raw_video(folder / "source", "yuv420p", 1280, 720)[1]
    return {r"rpicam-vid .* --flush --width 1280 --height 720 --codec yuv420 -o -": "cat source"}, pictures


FILES = {"Video file": video_file, "With other settings": video_file, "JPEG and Netpbm files": jpeg_stills}
CAMERAS = {"RTSP camera": rtsp_camera, "HTTP camera": http_camera, "V4L2 webcam, MJPEG": mjpeg_webcam,
           "V4L2 webcam, uncompressed": raw_webcam, "Raspberry Pi camera": raspberry_pi}


@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_measures_each_frame_once_and_only_a_file_may_end(daemon, tmp_path, closing, title):
    replacements, pictures = {**FILES, **CAMERAS}[title](tmp_path, closing)
    status, settings, replies = follow(title, daemon, tmp_path, replacements)
    assert_measured(replies, pictures, **settings)
    assert status == (title in CAMERAS)


@pytest.mark.parametrize("title", FILES)
def test_a_missing_file_fails(daemon, tmp_path, title):
    status, _, replies = follow(title, daemon, tmp_path)
    assert status and not replies


@pytest.mark.parametrize("title", ["Video file", "With other settings", "RTSP camera"])
@pytest.mark.parametrize("format, width", [("yuv420p", 96), ("yuv444p", 64)])
def test_a_change_of_size_or_format_is_not_converted(daemon, tmp_path, title, format, width):
    pictures = lossless_video(tmp_path / "first.h264")
    options, _ = raw_video(tmp_path / "second", format, width, 48)
    second = ffmpeg(*shlex.split(options), "-c:v", "libx264", "-qp", "0", "-f", "h264", "-")
    (tmp_path / "both.h264").write_bytes((tmp_path / "first.h264").read_bytes() + second)
    source = {r"-i video.mp4|-rtsp_transport tcp -i \S+": "-i both.h264"}
    status, settings, replies = follow(title, daemon, tmp_path, source)
    assert_measured([reply for reply in replies if reply["type"] == "frame"], pictures, **settings)
    assert status


def test_a_damaged_video_is_not_filled_in(daemon, tmp_path):
    pictures = lossless_video(tmp_path / "whole.h264")
    (tmp_path / "cut.h264").write_bytes((tmp_path / "whole.h264").read_bytes()[:-2000])
    status, _, replies = follow("Video file", daemon, tmp_path, {"video.mp4": "cut.h264"})
    assert status and len(replies) < FRAMES
    assert_measured(replies, pictures[:len(replies)])


def test_an_http_camera_that_stalls(daemon, tmp_path, closing):
    frames, pictures = jpeg_files(tmp_path)
    body = b"".join(part(frame.data) for frame in frames)
    address = closing(silent_server(b"HTTP/1.0 200 OK\r\n\r\n" + body))
    status, settings, replies = follow("HTTP camera", daemon, tmp_path, {r"camera\.example": address}, 3)
    assert_measured(replies, pictures, **settings)
    assert status


def test_an_rtsp_camera_whose_frames_stop(daemon, tmp_path, closing):
    pictures = uneven_video(tmp_path / "camera.mp4", 6)
    url = closing(rtsp_server(tmp_path / "camera.mp4", "stall"))
    status, settings, replies = follow("RTSP camera", daemon, tmp_path, {r"rtsp://\S+": url}, 2)
    assert_measured(replies, pictures[:len(replies)], **settings)
    assert status


@pytest.mark.parametrize("title", ["RTSP camera", "HTTP camera"])
def test_a_camera_that_never_answers(daemon, tmp_path, closing, title):
    status, _, replies = follow(title, daemon, tmp_path, {r"camera\.example": closing(silent_server())}, 1)
    assert status and not replies


def test_exif_rotation_is_not_applied(daemon, tmp_path):
    frame = jpeg(0)
    turned = b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0"
    (tmp_path / "turned.jpg").write_bytes(frame.data[:2] + segment(0xE1, turned) + frame.data[2:])
    assert_measured(follow("JPEG and Netpbm files", daemon, tmp_path)[2], [frame.picture])


def test_the_sender_that_never_reads_in_the_operators_guide(start_daemon, tmp_path):
    pictures = uneven_video(tmp_path / "video.mp4", 6)
    daemon = start_daemon(config={"settings": {"stream": "door", "replies": False}})
    line = re.search(r"^ffmpeg .*\\\n.*", (ROOT / "docs/operating.md").read_text(), re.M)[0]
    with daemon.watch("door") as watcher:
        done = run(["bash", "-c", replaced(line, {r"/run/\S+": str(daemon.path)})], cwd=tmp_path, input=b"")
        assert done.returncode == 0, done.stderr
        for picture in pictures:
            assert_matches(watcher.reply(), oracle.measure(picture))
        assert watcher.reply()["type"] == "end"
