"""Runs each recipe of docs/recipes.md as it stands, with a test source in the camera's place."""

import re

import pytest

from containers import assert_measured, jpeg
from harness import ROOT
from senders import FRAMES, lossless_video, mjpeg_camera, pipeline, raw_video, still_files

SECTIONS = re.split(r"^#+ (.*)\n", (ROOT / "docs/recipes.md").read_text(), flags=re.M)
RECIPES = {title: "".join(re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S))
           for title, text in zip(SECTIONS[1::2], SECTIONS[2::2]) if "```sh" in text}


def jpeg_files(folder):
    frames = [jpeg(seed) for seed in range(FRAMES)]
    for index, frame in enumerate(frames):
        (folder / f"{index}.jpg").write_bytes(frame.data)
    return frames, [frame.picture for frame in frames]


# Each of these makes a source, and returns what replaces which part of the recipe, and the pictures due.

def video_file(folder, closing):
    return {}, lossless_video(folder / "video.mp4")


def rtsp_camera(folder, closing):
    return {r"-rtsp_transport tcp -i rtsp://\S+": "-i camera.h264"}, lossless_video(folder / "camera.h264")


def http_camera(folder, closing):
    frames, pictures = jpeg_files(folder)
    return {r"http://\S+": closing(mjpeg_camera([frame.data for frame in frames]))}, pictures


def mjpeg_webcam(folder, closing):
    return {r"-f v4l2 .* -i /dev/video0": "-i %d.jpg"}, jpeg_files(folder)[1]


def raw_webcam(folder, closing):
    source, pictures = raw_video(folder / "source", "yuyv422", 640, 480)
    return {r"-f v4l2 -input_format yuyv422 -video_size 640x480 -i /dev/video0": source}, pictures


def raspberry_pi(folder, closing):
    pictures = raw_video(folder / "source", "yuv420p", 1280, 720)[1]
    return {r"rpicam-vid .* --width 1280 --height 720 --codec yuv420 -o -": "cat source"}, pictures


def gstreamer_source(element, shape):
    def source(folder, closing):
        size = f"width={shape[1]} height={shape[0]}\n"
        return ({element: "multifilesrc location=%d.png index=1 ! pngdec", r"width=\d+ height=\d+\n": size},
                still_files(folder / "%d.png", shape))
    return source


def jpeg_stills(folder, closing):
    return {}, jpeg_files(folder)[1]


def png_stills(folder, closing):
    return {}, still_files(folder / "%d.png", (49, 65, 3))


SOURCES = [
    ("Video file", video_file),
    ("With other settings", video_file),
    ("RTSP camera", rtsp_camera),
    ("HTTP camera", http_camera),
    ("V4L2 webcam, MJPEG", mjpeg_webcam),
    ("V4L2 webcam, uncompressed", raw_webcam),
    ("Raspberry Pi camera", raspberry_pi),
    *(("GenICam camera", gstreamer_source("aravissrc", (49, width))) for width in (64, 65, 66, 67)),
    *(("Any GStreamer source", gstreamer_source("v4l2src", (49, width, 3))) for width in (64, 65, 66, 67)),
    ("JPEG and Netpbm files", jpeg_stills),
    ("PNG and TIFF files", png_stills),
]


def test_every_recipe_has_a_source():
    assert set(RECIPES) == {title for title, _ in SOURCES}


@pytest.mark.parametrize("title, source", SOURCES)
def test_a_recipe(daemon, tmp_path, closing, title, source):
    script = RECIPES[title]
    replacements, pictures = source(tmp_path, closing)
    for pattern, replacement in replacements.items():
        script, count = re.subn(pattern, replacement, script)
        assert count == 1, f"{pattern} is not in the recipe"
    assert not re.search(r"\.example|/dev/|/run/", script), "the recipe reaches outside the test"

    replies = pipeline(script, daemon, tmp_path)
    settings = replies.pop(0)["settings"] if '"op":"set"' in script else {}
    assert_measured(replies, pictures, **settings)
