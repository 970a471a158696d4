"""What lies behind a JPEG's pixels: previews, gain maps, videos, a second field, or no end marker."""

import numpy as np
import pytest

from containers import FRAMINGS, assert_measured, jpeg, part, segment, sized
from expect import assert_error, assert_matches
from harness import SharedBuffer
from photographs import (FIRST_BOX, GAIN_MAP, PREVIEW, STEREO, UNTYPED, XMP, box, long_box, multi_picture,
                         samsung_trailer, video, with_index, with_segment)
from senders import lossless_video
from splits import send_in_pieces

NOISE = np.random.default_rng(0).integers(0, 0xFF, 6000, np.uint8).tobytes()
STREAM = {"format": "mjpeg", "frames": "all"}


class Jpegs:
    def __init__(self):
        self.first, self.second = jpeg(1), jpeg(2)
        self.small = jpeg(3, width=16, height=8)
        self.large = jpeg(4, "-quality", "100", width=256, height=200)
        assert len(self.large.data) > 1 << 16  # more than the parser holds back


@pytest.fixture(scope="module")
def jpegs():
    return Jpegs()


def exchange(daemon, data):
    """The replies, once they have proved the same for split writes."""
    whole = send_in_pieces(daemon, data, [])
    cuts = sorted(np.random.default_rng(len(data)).choice(range(1, len(data)), 40, replace=False))
    assert send_in_pieces(daemon, data, cuts) == whole
    return whole


def assert_quietly_measured(replies, frames):
    assert_measured(replies, [frame.picture for frame in frames])
    assert [reply["seq"] for reply in replies] == list(range(len(frames)))
    assert not any("warning" in reply or "skipped_bytes" in reply for reply in replies)


PHOTOGRAPHS = {
    "preview": lambda j: multi_picture(j.first.data, (PREVIEW, j.small.data), order="<"),
    "large preview": lambda j: multi_picture(j.first.data, (PREVIEW, j.large.data)),
    "full-size preview": lambda j: multi_picture(j.first.data, (PREVIEW, j.second.data)),
    "padded preview": lambda j: multi_picture(
        j.first.data, (PREVIEW, j.small.data + bytes(3)), gap=b"\xff" * 5000),
    "untyped map": lambda j: multi_picture(j.first.data, (UNTYPED, j.small.data), gap=bytes(7)),
    "full-size gain map": lambda j: multi_picture(
        j.first.data, (UNTYPED, with_segment(j.second.data, 0xE1, XMP))),
    "moved gain map": lambda j: with_index(j.first.data, (UNTYPED, j.small.data))[:-2]
    + segment(0xFE, b"edited") + b"\xff\xd9"
    + with_segment(j.large.data, 0xE2, b"urn:iso:std:iso:ts:21496:-1\0"),
    "video": lambda j: j.first.data + video(NOISE),
    "video that holds JPEGs": lambda j: j.first.data + video(j.second.data * 2 + NOISE, long_box),
    "video with telling lengths": lambda j: j.first.data + box(b"ftyp", FIRST_BOX + bytes(8))
    + b"".join(box(b"free", b"x" * (int.from_bytes(start, "big") - 8))
               for start in (b"P5", b'{"', b"\xff\xd8")),
    "video after other data": lambda j: j.first.data + NOISE + video(NOISE),
    "Samsung's video": lambda j: j.first.data
    + samsung_trailer(b"MotionPhoto_Data", video(j.second.data + NOISE)),
    "Samsung's data": lambda j: j.first.data + samsung_trailer(b"DualShot_DepthMap_1", NOISE),
    "all of them": lambda j: multi_picture(j.first.data, (GAIN_MAP, j.small.data), (PREVIEW, j.large.data))
    + video(NOISE),
}


@pytest.mark.parametrize("framing", FRAMINGS)
@pytest.mark.parametrize("kind", PHOTOGRAPHS)
def test_a_jpeg_photograph_is_one_frame(daemon, jpegs, kind, framing):
    photograph = PHOTOGRAPHS[kind](jpegs)
    data = b"".join(map(FRAMINGS[framing], [photograph, jpegs.small.data, photograph, photograph]))
    assert_quietly_measured(exchange(daemon, data), [jpegs.first, jpegs.small, jpegs.first, jpegs.first])


@pytest.mark.parametrize("kind", PHOTOGRAPHS)
def test_any_message_may_follow_a_photograph(daemon, jpegs, kind):
    photograph = PHOTOGRAPHS[kind](jpegs)
    replies = daemon.exchange(photograph, {"op": "set"}, photograph, b"\0\0P5 1 1 255 \xff")
    assert_matches(replies, [{"width": 43}, {"type": "ok"}, {"width": 43}, {"width": 1, "count": 1}])


def test_a_real_video_and_one_of_unknown_length(daemon, jpegs, tmp_path):
    lossless_video(tmp_path / "clip.mp4")
    endless = box(b"ftyp", FIRST_BOX) + b"\0\0\0\0mdat" + NOISE
    data = jpegs.first.data + (tmp_path / "clip.mp4").read_bytes() + (jpegs.second.data + endless) * 2
    assert_quietly_measured(exchange(daemon, data), [jpegs.first, jpegs.second, jpegs.second])


@pytest.mark.parametrize("kind", [STEREO, UNTYPED])
def test_other_views_in_an_index_are_frames(daemon, jpegs, kind):
    data = multi_picture(jpegs.first.data, (PREVIEW, jpegs.small.data), (kind, jpegs.second.data),
                         (PREVIEW, jpegs.small.data))
    assert_quietly_measured(exchange(daemon, data * 2), [jpegs.first, jpegs.second] * 2)
    assert "second" in daemon.exchange(sized(data))[0]["warning"]


@pytest.mark.parametrize("framing", ["bare", "multipart"])
@pytest.mark.parametrize("named", ["small", "large"])
def test_an_index_whose_pictures_were_stripped_costs_no_frame(daemon, jpegs, named, framing):
    stripped = with_index(jpegs.first.data, (PREVIEW, getattr(jpegs, named).data[:-100]))
    frames = [stripped, stripped, jpegs.second.data, stripped, jpegs.small.data]
    assert_quietly_measured(exchange(daemon, b"".join(map(FRAMINGS[framing], frames))),
                            [jpegs.first, jpegs.first, jpegs.second, jpegs.first, jpegs.small])


def test_a_long_frame_that_passed_for_a_preview_is_reported(daemon, jpegs):
    stripped = with_index(jpegs.first.data, (PREVIEW, jpegs.large.data * 2))
    first, error, last = exchange(daemon, stripped + jpegs.large.data + jpegs.second.data)
    assert_measured([first, last], [jpegs.first.picture, jpegs.second.picture])
    assert_error(error, "bad_frame", "MPF", len(jpegs.large.data), fatal=False)


def test_frames_lost_in_a_cut_video_are_reported(daemon, jpegs):
    cut = jpegs.first.data + video(NOISE[:1000])[:-914]
    replies = exchange(daemon, cut + jpegs.second.data * 2)
    assert_measured(replies, [jpegs.first.picture, jpegs.second.picture])
    assert replies[1]["skipped_bytes"] > 1000
    assert_error(exchange(daemon, cut + jpegs.second.data)[1], "bad_frame", "video", fatal=False)
    assert_error(exchange(daemon, cut + jpegs.small.data)[1], "truncated", "video", fatal=True)


@pytest.mark.parametrize("framing", ["bare", "multipart"])
def test_a_cut_video_that_claims_to_end_between_frames_is_reported(daemon, jpegs, framing):
    def framed(claimed):
        cut = box(b"ftyp", FIRST_BOX) + box(b"mdat", bytes(claimed))[:8]
        return b"".join(map(FRAMINGS[framing], [jpegs.first.data + cut, jpegs.second.data, jpegs.small.data]))

    data = framed(0)
    start, lost_end = data.index(b"mdat") + 4, data.index(jpegs.second.data) + len(jpegs.second.data)
    for end in {lost_end - 1, lost_end, data.index(jpegs.small.data)}:
        first, error, last = exchange(daemon, framed(end - start))
        assert_measured([first, last], [jpegs.first.picture, jpegs.small.picture])
        assert_error(error, "bad_frame", "video", fatal=False)
    _, error = exchange(daemon, framed(lost_end - start)[:lost_end])
    assert_error(error, "bad_frame", "video", fatal=False)


def test_a_video_in_a_part_of_its_own_is_reported(daemon, jpegs):
    replies = exchange(daemon, part(jpegs.first.data) + part(video(NOISE)) + part(jpegs.second.data))
    assert replies[1]["skipped_bytes"] > 4096


@pytest.mark.parametrize("between", [b"\xff\xd9", b"\xff\xd9" + bytes(333), b"\xff\xd9\xff\xff", b""],
                         ids=range(4))
def test_a_second_jpeg_in_a_buffer_is_a_warning(client, jpegs, between):
    data = jpegs.first.data[:-2] + between + jpegs.second.data
    with SharedBuffer(len(data)) as buffer:
        buffer.write(0, data)
        client.attach(0, buffer)
        replies = [client.ask(sized(data)), client.ask({"format": "jpeg", "size": len(data), "buffer": 0})]
    assert_measured(replies, [jpegs.first.picture] * 2)
    assert all("second field" in reply["warning"] for reply in replies)


def test_only_a_trailer_with_a_jpeg_in_it_keeps_a_frame_off_the_card(start_daemon, backend, jpegs):
    daemon, data = start_daemon(), jpegs.first.data
    plain = [data + bytes(5000), data + data[-500:], data + video(NOISE)]
    odd = [data[:-2], data + data, PHOTOGRAPHS["preview"](jpegs)]
    assert_measured(daemon.exchange(*map(sized, plain + odd)), [jpegs.first.picture] * 6)
    assert daemon.status()["decoded"] == ({"gpu": 3, "cpu": 3} if backend == "cuda" else {"gpu": 0, "cpu": 6})


def test_a_false_jpeg_start_in_padding_is_no_warning(daemon, jpegs):
    assert_quietly_measured(daemon.exchange(sized(jpegs.first.data + b"\xff\xd8\xff" + NOISE)), [jpegs.first])


@pytest.mark.parametrize("framing", FRAMINGS)
@pytest.mark.parametrize("flags", ["-baseline", "-optimize -restart 1", "-progressive"])
def test_a_jpeg_with_all_its_pixels_needs_no_end_marker(daemon, flags, framing):
    frames = [jpeg(seed, *flags.split()) for seed in range(3)]
    endings = [b"\xff", bytes(500), b""]
    data = b"".join(FRAMINGS[framing](frame.data[:-2] + ending) for frame, ending in zip(frames, endings))
    replies = exchange(daemon, data)
    assert_measured(replies, [frame.picture for frame in frames])
    assert all("end marker" in reply["warning"] for reply in replies)


@pytest.mark.parametrize("framing", FRAMINGS)
@pytest.mark.parametrize("padding", [0, 2, 3, 20, 500])
def test_what_follows_a_cut_jpeg_does_not_fill_its_gap(daemon, jpegs, padding, framing):
    frames = [jpegs.first.data[:-2 - lost] + bytes(padding) for lost in range(1, 60)]
    *errors, last = daemon.exchange(*map(FRAMINGS[framing], [*frames, jpegs.second.data]))
    assert [error.get("code") for error in errors] == ["bad_frame"] * len(frames)
    assert_measured([last], [jpegs.second.picture])


def test_a_command_is_not_taken_for_a_jpegs_last_pixels(daemon, jpegs):
    frames = [jpegs.first.data[:-2 - lost] + b'{"op":"status"}\n' for lost in range(30)]
    assert [reply.get("code") for reply in daemon.exchange(*frames)] == ["bad_frame"] * 29 + ["truncated"]


def test_a_jpeg_that_the_end_of_input_cuts_is_fatal(daemon, jpegs):
    with daemon.connect() as watcher:
        watcher.command("watch", stream="cut off")
        error, = daemon.exchange(jpegs.first.data[:-3], stream="cut off", replies=False)
        assert_error(error, "truncated", len(jpegs.first.data) - 3, "end marker", fatal=True)
        assert_matches(watcher.replies(2), [{"code": "truncated"}, {"reason": "truncated"}])


def test_exif_rotation_is_not_applied(daemon, jpegs):
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\1" + b"\x01\x12\0\3\0\0\0\1\0\6\0\0" + bytes(4)
    assert_quietly_measured(daemon.exchange(with_segment(jpegs.first.data, 0xE1, exif)), [jpegs.first])


@pytest.mark.parametrize("framing", ["bare", "multipart"])
def test_a_declared_stream_may_begin_anywhere(daemon, jpegs, framing):
    first, rest = FRAMINGS[framing](jpegs.small.data), FRAMINGS[framing](jpegs.first.data) * 2
    for start in range(first.index(b"\xff\xd8") + 1, len(first) + 1, 23):
        assert_quietly_measured(daemon.exchange(STREAM, first[start:], rest), [jpegs.first] * 2)


def test_a_streams_header_holds_for_each_frame(daemon, jpegs):
    header = {**STREAM, "id": "yard", "number": 7, "width": 43}
    replies = daemon.exchange(header, b'{"op":"status"}\n', jpegs.first.data, jpegs.small.data,
                              jpegs.first.data[:20], PHOTOGRAPHS["preview"](jpegs), b"\xff\xd8\xff")
    assert [reply.get("code") for reply in replies] == [None, "bad_frame", "bad_frame", None, "truncated"]
    assert_matches(replies, [{"id": "yard", "index": i, "number": 7 + i} for i in range(5)])


def test_only_a_stream_does_without_size(daemon, jpegs):
    for header in ({"format": "mjpeg"}, {"format": "mjpeg", "frames": 2}):
        assert_error(daemon.exchange(header)[0], "bad_message", "size", fatal=True)
    assert daemon.exchange(STREAM) == []
    padded = jpegs.first.data + jpegs.small.data[:100]
    assert_quietly_measured(daemon.exchange({**STREAM, "size": len(padded)}, padded * 2), [jpegs.first] * 2)
