"""Each tool's names for pixel formats, against that tool's own library or header."""

import ctypes
import functools
import re
from pathlib import Path

import pytest

import oracle
from containers import EVERY_PIXEL, jpeg
from expect import assert_error, assert_matches
from frames import json_line
from harness import FRAMESTAT, need_shared, run
from tool_frames import Ffmpeg, GStreamer, need_library

# What a refusal must offer, with no regard to letter case.
AMBIGUOUS = {
    "rgb8": ["rgb24", "one byte"], "bgr8": ["bgr24", "one byte"],
    "rgb16": ["rgb48", "rgb565le"], "bgr16": ["bgr48le", "bgr565le"],
    "rgb4": ["argb", "one byte"], "bgr4": ["bgra", "one byte"],
    "rgb32": ["argb", "bgra"], "bgr32": ["bgra", "rgba"],
    "rgbp": ["rgb565le", "RGB8_Planar"], "y444": ["yuv444p", "4 bits"], "yuv422": ["uyvy", "yuv422p"],
    "v308": ["YUV3", "V, Y and U"],
    **{f"pg{depth}": ["grbg", "gbrg"] for depth in ("aa", "cc", "ee")},
}

RELEASE_1_0_0 = {
    "gray8": "gray grey Mono8", **{f"gray{n}": f"gray{n}le Mono{n} Y{n}" for n in (10, 12, 14)},
    "gray16": "gray16le Mono16 Y16 GRAY16_LE", "gray16be": "GRAY16_BE", "gray32f": "grayf32le",
    "rgb24": "rgb", "bgr24": "bgr", "rgba": "RGBx", "bgra": "BGRx", "rgb48": "rgb48le",
    "yuyv": "yuyv422 YUY2", "uyvy": "uyvy422", "yuv420p": "I420 YUV420", "jpeg": "mjpeg",
    "Mono10p": "", "Mono12p": "", "Mono12Packed": "", "Y10P": "", "Y12P": "", "rgb32f": "",
    "rgb32f_planar": "", "nv12": "", "yuv422p": "", "yuv444p": "",
}


def explain(names):
    """What each name means, and why each of the others is refused."""
    done = run([FRAMESTAT, "formats", "--", *names])
    refusals = dict(re.findall(r'^framestat: the format "(.*?)" (.*)', done.stderr.decode(), re.M))
    assert done.returncode == bool(refusals), done.stderr
    taken = [name for name in names if name not in refusals]
    return dict(zip(taken, done.stdout.decode().splitlines(), strict=True)), refusals


@functools.cache
def table():
    """Name, tool, meaning, and whether it is refused."""
    lines = run([FRAMESTAT, "formats"]).stdout.decode().splitlines()[1:]
    return [re.fullmatch(r"(.+?)  +(\S+) +(.+?)( \(refused.*)?", line).groups() for line in lines]


def meanings_of(tool):
    return {name: meaning for name, source, meaning, _ in table() if source == tool}


def test_every_name_in_the_table_is_measured_as_what_it_means(client):
    client.set(**EVERY_PIXEL)
    data = bytes(range(63)) * 4 + b"\x3f\1\2\3"

    def figures(**fields):
        reply = client.ask(json_line({"width": 4, "height": 4, "size": len(data), **fields}) + data)
        assert reply["type"] == "frame", (fields, reply)
        return {**reply, "seq": 0, "time": 0}

    for name, _, meaning, refused in table():
        if meaning != "jpeg" and not refused:
            format, _, bayer = meaning.partition(", bayer ")
            assert figures(format=name) == figures(format=format, **{"bayer": bayer} if bayer else {}), name


def test_the_names_of_jpeg(client):
    frame = jpeg(0)
    names = [name for name, _, meaning, _ in table() if meaning == "jpeg"]
    assert "MJPG" in names
    for name in names:
        reply = client.ask(json_line({"format": name, "size": len(frame.data)}) + frame.data)
        assert_matches(reply, oracle.measure(frame.picture))


def test_a_name_has_one_meaning_in_any_letter_case_and_before_spaces():
    for spell in (str, str.lower, str.upper, "{}  ".format):
        rows = [(spell(name), meaning) for name, _, meaning, _ in table() if name.lower() not in AMBIGUOUS]
        taken, refusals = explain([name for name, _ in rows])
        assert not refusals and [(name, taken[name]) for name, _ in rows] == rows


def test_the_names_of_release_1_0_0_keep_their_meanings():
    due = {spell(name): main for main, names in RELEASE_1_0_0.items() for name in [main, *names.split()]
           for spell in (str, str.lower, str.upper)} | {"RGB8": "rgb24", "BGR8": "bgr24"}
    assert explain(due) == (due, {})


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_a_name_with_two_meanings_is_refused_with_both(client, name):
    reply = client.ask({"width": 4, "height": 4, "format": name})
    assert_error(reply, "bad_message", "more than one meaning", *AMBIGUOUS[name], fatal=True)
    assert name.upper() in ("RGB8", "BGR8") or name.upper() in explain([name.upper()])[1]


@pytest.mark.parametrize("name, words", [
    ("BGGR_PISP_COMP1", ["Raspberry Pi 5", "compressed", "SRGGB16"]), ("PC1g", ["Raspberry Pi 5"]),
    ("H264", ["compressed video", "ffmpeg"]), ("NV12_64Z32", ["tiles"]), ("Y04 ", ["less than a byte"]),
    ("CV_8UC3", ["bgr24", "rgb24"]), ("64FC1", ["gray32f"]), ("Mono12pmsb", ["packing", "Mono10"]),
    ("V4L2_PIX_FMT_YUV444", ["four-character"]),
    ("Mono13", ["nearest", "Mono12, Mono14"]), ("SRGGB10-CSI2P", ["are: SRGGB10_CSI2P."]),
    ("qqqqqqqq", ["unknown. `framestat formats`"]), ("gray8 x", ["unknown"]),
    ("x" * 32, ["framestat formats"]),
])
def test_a_refusal_names_the_cause_or_the_nearest_names(client, name, words):
    reply = client.ask({"width": 4, "height": 4, "format": name})
    assert_error(reply, "bad_message", *words, fatal=True)
    assert len(reply["message"]) < 300


@pytest.mark.parametrize("make_tool, title", [(Ffmpeg, "ffmpeg"), (GStreamer, "GStreamer")])
def test_a_tools_own_frames(client, make_tool, title):
    tool, own = make_tool(), meanings_of(title)
    taken, refusals = explain(tool.formats)
    assert len(taken) > 60
    assert tool.newer or [name for name, why in refusals.items() if "unknown" in why] == []
    client.set(**EVERY_PIXEL)
    # An ambiguous name is tried as what its refusal says that it means to this tool.
    for name in tool.formats:
        if (name in taken or name in own) and not name.startswith("bayer"):
            frame = tool.frame(name)
            reply = client.ask(frame.message(format=name if name in taken else own[name]))
            assert_matches(reply, oracle.measure(frame, **EVERY_PIXEL), name)


def v4l2_meaning(macro, comment):
    """What the header says of a format, where its macro's name or its comment is enough."""
    if match := re.fullmatch(r"(?:S([RGB]{4})|Y)(8|1[0246])(P?)(_BE)?", macro):
        main = f"Y{match[2]}P" if match[3] else f"gray{match[2]}" + "be" * bool(match[4])
        return main + (f", bayer {match[1].lower()}" if match[1] else "")
    if match := re.fullmatch(r"(YUV|YVU)(4\d\d)[PM]?", macro):
        return f"{match[1].lower()}{match[2]}p"
    if match := re.fullmatch(r"(NV\d\d)M?", macro):
        return match[1].lower()
    if match := re.search(r"\b([AX]?(RGB|BGR)[AX]?)-8-8-8\b", comment):
        return match[1].lower().replace("x", "a") + "24" * (len(match[1]) == 3)


def test_v4l2s_header():
    header = Path("/usr/include/linux/videodev2.h").read_text().partition("Vendor-specific formats")[0]
    macros = re.findall(r"#define V4L2_PIX_FMT_(\w+)\s+v4l2_fourcc(_be)?\(('.*?')\)(.*)", header)
    formats = {code[1::5] + "-BE" * bool(big): v4l2_meaning(macro, comment)
               for macro, big, code, comment in macros}
    taken, _ = explain(formats)
    due = {code: meaning for code, meaning in formats.items()
           if meaning and code.upper() not in ("RGB4", "BGR4", "Y444", "NV15", "NV20")}
    assert len(due) > 60 and {code: taken.get(code) for code in due} == due


def test_libcameras_colours_lie_in_memory_backwards():
    """As drm_fourcc.h has it: DRM_FORMAT_XRGB8888 is "[31:0] x:R:G:B 8:8:8:8 little endian"."""
    names = {name: meaning for name, meaning in meanings_of("libcamera").items()
             if re.search("888|161616", name)}
    assert len(names) == 14
    for name, meaning in names.items():
        assert meaning.upper().startswith(re.match(r"\D+", name)[0][::-1].replace("X", "A")), name


def test_a_name_that_spells_its_mosaic_and_depth_has_them():
    mosaics = [(name, meaning) for name, tool, meaning, _ in table() if "bayer" in meaning and tool != "V4L2"]
    assert len(mosaics) > 120
    for name, meaning in mosaics:
        pattern, depth = re.match(r"(?:bayer_?|s)?([rgb]+)(\d*)", name.lower()).groups()
        assert re.fullmatch(rf"\D+{depth or 8}\D*, bayer {pattern}[rgb]*", meaning), name


def test_aravis_and_gstreamer_agree_with_genicams_names():
    header = Path("/usr/include/aravis-0.8/arvenums.h")
    if not header.exists():
        pytest.skip("libaravis-dev is not installed")
    to_caps = need_library("aravis-0.8").arv_pixel_format_to_gst_caps_string
    to_caps.restype = ctypes.c_char_p

    def plain(name):
        return name.replace("_", "").lower()

    known, compared = {plain(name): meaning for name, _, meaning, _ in table()}, 0
    for name, code in re.findall(r"#define\s+ARV_PIXEL_FORMAT_(\w+)\s.*\b(0x0\w{7})u", header.read_text()):
        caps = to_caps(int(code, 16))
        # Its caps say GRAY16_LE for every deep grey format, whatever its depth or packing.
        if caps and not re.match("MONO_1[024]", name):
            assert known[plain(name)] == known[plain(caps.decode().rpartition(")")[2])], (name, caps)
            compared += 1
    assert compared > 8


def test_the_names_that_users_brought():
    lines = need_shared("inputs/names.txt").read_text().splitlines()
    names = [name for line in lines if line[0] != "#" for name in line.split()[1:]]
    assert sorted(explain(names)[1]) == ["RGB16", "RGBP", "Y444", "bgr8", "rgb8", "yuv422"]
