"""The element's figures, for each layout that GStreamer has."""

import io
import re
from fnmatch import fnmatchcase

import numpy as np
import pytest
from PIL import Image

from harness import ROOT
from pipelines import Pipeline, is_shared, load

WIDTH, HEIGHT = 45, 19  # so that rows are padded, and chroma is rounded up
SUMS = {"stats": ["sum", "max"], "channels": "each"}
FED = "appsrc name=source ! framestat ! fakesink"


def is_documented_as_lacking(name):
    row = re.search(r"^\| `video/x-raw` (.*)", (ROOT / "docs/gstreamer.md").read_text(), re.M)[1]
    return any(fnmatchcase(name, pattern) for pattern in re.findall(r"`(.*?)`", row))


def contents(buffer):
    return buffer.extract_dup(0, buffer.get_size())


def sums(planes):
    return {name: {"sum": int(plane.sum()), "max": int(plane.max())} for name, plane in planes.items()}


def figures(result):
    planes = result.get("channels") or {"y": result}
    return {name: {key: plane[key] for key in ("sum", "max")} for name, plane in planes.items()}


def unpack(buffer, name, width, height):
    """A buffer's samples, by GStreamer's own description of the format."""
    _, GstVideo = load()
    info, flags = GstVideo.VideoInfo(), GstVideo.VideoFormatFlags
    info.set_format(GstVideo.VideoFormat.from_string(name), width, height)
    kind, planes = info.finfo, {}
    data, place = contents(buffer), GstVideo.buffer_get_video_meta(buffer) or info
    channels = "rgb" if kind.flags & flags.RGB else "yuv" if kind.flags & flags.YUV else "y"
    channels = {"BGR16": "bgr", "VYUY": "yvu"}.get(name, channels)  # the table has these two backwards
    word = "u1" if kind.depth[0] == 8 else ">u2" if name.endswith("BE") else "<u2"
    for i, channel in enumerate(channels):
        shape = -(-height >> kind.h_sub[i]), -(-width >> kind.w_sub[i])
        first = 2 if name.startswith("P0") and channel == "v" else kind.poffset[i]  # the table has 1
        words = np.ndarray(shape, word, data, place.offset[kind.plane[i]] + first,
                           (place.stride[kind.plane[i]], kind.pixel_stride[i]))
        bits = kind.depth[i]
        samples = words >> kind.shift[i] & (1 << bits) - 1
        planes[channel] = samples if bits >= 8 else samples << 8 - bits | samples >> 2 * bits - 8
    return planes


def test_each_raw_format_is_measured_rightly_or_passes_with_a_warning(daemon):
    Gst, _ = load()
    with Pipeline("videotestsrc ! fakesink") as probe:
        caps = probe.bin.iterate_sources().next()[1].get_static_pad("src").query_caps(None)
    names = re.findall(r"\w+", re.search(r"format=\(string\)\{(.*?)\}", caps.to_string())[1])
    assert "I420" in names
    expected, measured = {}, {}
    for name in names:
        source = f"videotestsrc num-buffers=1 ! video/x-raw,format={name},width={WIDTH},height={HEIGHT}"
        with Pipeline(f"{source} ! framestat ! fakesink", daemon.path, settings=SUMS) as pipeline:
            frames = pipeline.spy(lambda buffer: buffer.copy_deep())
            pipeline.go().until(lambda: sum(pipeline.counts()))
            results = pipeline.finish()
        if results:
            assert not pipeline.warnings, name
            expected[name], measured[name] = sums(unpack(frames[0], name, WIDTH, HEIGHT)), figures(results[0])
        else:
            [warning] = pipeline.warnings
            assert f"format {name}; convert it" in warning
        if Gst.version()[:2] == (1, 22):  # later releases have more
            assert is_documented_as_lacking(name) == (not results), name
    assert measured == expected
    assert measured["BGR16"] == measured["RGB16"]


def test_a_source_with_the_choice_picks_a_format_that_is_measured(daemon):
    source = "videotestsrc num-buffers=1 ! video/x-raw,format={RGB8P,v210,GRAY8}"
    with Pipeline(f"{source} ! framestat ! fakesink", daemon.path, wait=True) as pipeline:
        assert [result["type"] for result in pipeline.finish()] == ["frame"]


def test_with_wait_a_format_that_the_daemon_lacks_is_an_error(daemon):
    source = "videotestsrc ! video/x-raw,format=v210"
    with Pipeline(f"{source} ! framestat ! fakesink", daemon.path, wait=True) as pipeline:
        assert "v210" in pipeline.failure()


@pytest.mark.parametrize("name, word, row", [("rggb", "u1", 48), ("gbrg", "u1", 45), ("bggr12le", "<u2", 48),
                                             ("grbg10be", ">u2", 46)])
def test_bayer_rows_may_be_padded_in_any_usual_way(daemon, name, word, row):
    full_scale = 2**int(name[4:6] or 8) - 1
    rows = np.random.default_rng(0).integers(0, full_scale, (HEIGHT, row)).astype(word)
    with Pipeline(FED, daemon.path, settings=SUMS | {"stats": ["sum", "count"]}, wait=True) as pipeline:
        pipeline.go().push(rows.tobytes(), f"video/x-bayer,format={name},width={WIDTH},height={HEIGHT}")
        [result] = pipeline.finish()
    for colour in "rb":
        y, x = divmod(name.index(colour), 2)
        samples = rows[y::2, x:WIDTH:2]
        channel = result["channels"][colour]
        assert (channel["sum"], channel["count"]) == (samples.sum(), (samples > full_scale / 2).sum())


def test_a_bayer_source_takes_the_pool(daemon):
    source = f"videotestsrc num-buffers=2 ! video/x-bayer,format=grbg,width={WIDTH},height={HEIGHT}"
    with Pipeline(f"{source} ! framestat ! fakesink", daemon.path, settings={"stats": ["sum"]}) as pipeline:
        pipeline.set(wait=True)
        frames = pipeline.spy(lambda buffer: (is_shared(buffer), contents(buffer)))
        assert [(True, result["sum"]) for result in pipeline.finish()] == [
            (shared, np.ndarray((HEIGHT, 48), "u1", data)[:, :WIDTH].sum()) for shared, data in frames]


def test_caps_change_in_mid_stream_and_a_damaged_jpeg_is_only_a_warning(daemon):
    random, file = np.random.default_rng(1), io.BytesIO()
    small, large = random.integers(0, 256, (4, 8), "u1"), random.integers(0, 65536, (900, 800), "<u2")
    Image.fromarray(random.integers(0, 256, (40, 56), "u1")).save(file, "JPEG")
    jpeg, gray = file.getvalue(), "video/x-raw,format=GRAY8,width=8,height=4"
    with Pipeline(FED, daemon.path, settings={"stats": ["sum"]}, wait=True) as pipeline:
        pipeline.go().push(small, gray)
        pipeline.push(large.tobytes(), "video/x-raw,format=GRAY16_LE,width=800,height=900")
        for data in (jpeg[:700], jpeg, jpeg[:800]):
            pipeline.push(data, "image/jpeg")
        pipeline.push(small, gray)
        results = pipeline.finish()
        assert pipeline.counts() == (4, 2, 0) and len(pipeline.warnings) == 1
    assert [result.get("sum") or result["code"] for result in results] == [
        small.sum(), large.sum(), "bad_frame", np.array(Image.open(file)).sum(), "bad_frame", small.sum()]


CONVERTER = "videoconvert ! video/x-raw,format=RGB"  # it takes metas, so a decoder keeps its padding


@pytest.mark.parametrize("codec, after, shared", [
    ("avenc_mpeg4 ! avdec_mpeg4", CONVERTER, True),
    ("avenc_mpeg4 ! avdec_mpeg4", "identity", True),
    ("x264enc ! avdec_h264", CONVERTER, True),
    ("vp8enc deadline=1 ! vp8dec", CONVERTER, True),
    ("theoraenc ! theoradec", CONVERTER, True),
    ("jpegenc ! jpegdec", "videobalance brightness=0.5", True),
    ("jpegenc ! jpegdec ! tee", "queue", False)])
def test_a_decoders_planes(daemon, codec, after, shared):
    source = "videotestsrc num-buffers=12 horizontal-speed=3 ! video/x-raw,format=I420,width=90,height=70"
    with Pipeline(f"{source} ! {codec} ! framestat ! {after} ! fakesink", daemon.path, wait=True) as pipeline:
        pipeline.set(settings=SUMS)
        frames = pipeline.spy(lambda buffer: (is_shared(buffer), sums(unpack(buffer, "I420", 90, 70))))
        results = pipeline.finish()
    assert [(shared, figures(result)) for result in results] == frames and len(frames) == 12
