"""Real programs as senders, at even and odd sizes."""

import json
import shlex

import pytest

from containers import EVERY_PIXEL, assert_measured, jpeg, read_jpeg, read_y4m
from senders import FRAMES, ffmpeg, mjpeg_camera, pipeline, raw_video, still_files

SIZES = pytest.mark.parametrize("width, height", [(64, 48), (65, 49)])
FFMPEG = "ffmpeg -loglevel error"


@pytest.fixture
def assert_sends(daemon, tmp_path):
    """Checks each pixel that a command writes, after a header line if there is one."""
    def check(command, pictures, header=None):
        lines = [{"op": "set", **EVERY_PIXEL}, *([{**header, "frames": "all"}] if header else [])]
        start = "".join(f"echo '{json.dumps(line)}'; " for line in lines)
        replies = pipeline(f'{{ {start}{command}; }} | nc -NU "$SOCKET"', daemon, tmp_path)
        assert_measured(replies[1:], pictures, **EVERY_PIXEL)
    return check


# Where ffmpeg need only move samples about, it starts from another layout, which tests its idea of this one.
REARRANGED = {"gray16be": "gray16le", "bgr24": "rgb24", "rgb24": "bgr24", "rgba": "rgb24", "bgra": "rgb24"}
REARRANGED_AT_EVEN_SIZES = {"nv12": "yuv420p", "yuyv422": "yuv422p", "uyvy422": "yuv422p"}


@SIZES
@pytest.mark.parametrize("format", ["gray", "gray10le", "gray12le", "gray14le", "gray16le", "grayf32le",
                                    "rgb48le", "yuv420p", "yuv422p", "yuv444p", *REARRANGED,
                                    *REARRANGED_AT_EVEN_SIZES])
def test_ffmpeg_rawvideo(assert_sends, tmp_path, format, width, height):
    origin = (REARRANGED | ({} if width % 2 else REARRANGED_AT_EVEN_SIZES)).get(format, format)
    source, pictures = raw_video(tmp_path / "source", origin, width, height)
    assert_sends(f"{FFMPEG} {source} -pix_fmt {format} -f rawvideo -", pictures,
                 {"width": width, "height": height, "format": format})


@SIZES
@pytest.mark.parametrize("format", ["gray", "gray12le", "yuv420p", "yuv422p", "yuv444p"])
def test_ffmpeg_y4m(assert_sends, tmp_path, format, width, height):
    source, pictures = raw_video(tmp_path / "source", format, width, height)
    assert_sends(f"{FFMPEG} {source} -strict -1 -f yuv4mpegpipe -", pictures)


@pytest.mark.parametrize("format, width", [("yuv411p", 65), ("yuva444p", 65), ("yuvj420p", 65),
                                           ("yuv444p16le", 65), ("yuv420p10le", 64), ("yuv422p9le", 64)])
def test_ffmpeg_y4m_in_formats_that_headers_lack(assert_sends, tmp_path, format, width):
    ffmpeg("-f", "lavfi", "-i", f"testsrc=size={width}x49", "-frames", FRAMES, "-pix_fmt", format,
           "-strict", "-1", tmp_path / "video.y4m")
    assert_sends("cat video.y4m", list(read_y4m((tmp_path / "video.y4m").read_bytes())))


@SIZES
@pytest.mark.parametrize("muxer", ["mjpeg", "mpjpeg", "image2pipe"])
def test_ffmpeg_jpeg(assert_sends, tmp_path, muxer, width, height):
    source = f"-f lavfi -i testsrc=size={width}x{height} -frames {FRAMES} -c:v mjpeg"
    ffmpeg(*shlex.split(source), tmp_path / "%d.jpg")
    pictures = [read_jpeg(path.read_bytes()) for path in sorted(tmp_path.glob("*.jpg"))]
    assert len(pictures) == FRAMES
    assert_sends(f"{FFMPEG} {source} -f {muxer} -", pictures)


@SIZES
@pytest.mark.parametrize("codec, format", [("pgm", "gray"), ("pgm", "gray16le"), ("ppm", "rgb24")])
def test_ffmpeg_netpbm(assert_sends, tmp_path, codec, format, width, height):
    source, pictures = raw_video(tmp_path / "source", format, width, height)
    assert_sends(f"{FFMPEG} {source} -c:v {codec} -f image2pipe -", pictures)


@SIZES
@pytest.mark.parametrize("format, pixel_bytes", [("RGB", 3), ("BGR", 3), ("RGBx", 4), ("BGRx", 4),
                                                 ("GRAY8", 1), ("GRAY16_LE", 2), ("GRAY16_BE", 2)])
def test_gstreamer_raw(assert_sends, tmp_path, format, pixel_bytes, width, height):
    pictures = still_files(tmp_path / "%d.png", (height, width, 3)[:3 if pixel_bytes > 2 else 2],
                           65535 if pixel_bytes == 2 else 255)
    stride = (width * pixel_bytes + 3) // 4 * 4
    assert_sends("gst-launch-1.0 -q multifilesrc location=%d.png index=1 ! pngdec ! "
                 f"videoconvert dither=none ! video/x-raw,format={format} ! fdsink", pictures,
                 {"width": width, "height": height, "format": format, "stride": stride})


def test_gstreamer_y4m(assert_sends, tmp_path):
    _, pictures = raw_video(tmp_path / "source", "yuv420p", 64, 48)
    assert_sends("gst-launch-1.0 -q filesrc location=source ! rawvideoparse format=i420 width=64 height=48 ! "
                 "y4menc ! fdsink", pictures)


@SIZES
@pytest.mark.parametrize("muxer", ["identity", "multipartmux"])
def test_gstreamer_jpeg(daemon, tmp_path, muxer, width, height):
    # jpegenc encodes whatever lies in its padding, so the files must come from the same run.
    replies = pipeline(f"gst-launch-1.0 -q videotestsrc pattern=ball num-buffers={FRAMES} ! "
                       f"video/x-raw,format=I420,width={width},height={height} ! jpegenc ! "
                       "tee name=both ! queue ! multifilesink location=%d.jpg "
                       f'both. ! queue ! {muxer} ! fdsink | nc -NU "$SOCKET"', daemon, tmp_path)
    assert_measured(replies, [read_jpeg((tmp_path / f"{index}.jpg").read_bytes()) for index in range(FRAMES)])


@SIZES
def test_curl(assert_sends, closing, width, height):
    frames = [jpeg(seed, width=width, height=height) for seed in range(FRAMES)]
    url = closing(mjpeg_camera([frame.data for frame in frames]))
    assert_sends(f"curl -fsSN {url}", [frame.picture for frame in frames])
