"""Every layout of pixels. The sweeps of statistics take only one of each kind."""

import numpy as np
import pytest

import frames
from expect import assert_error, assert_matches
from measuring import check

SETTINGS = [{"stats": ["image", "count"], "channels": channels,
             "filters": [{"name": "subsample", "factor": factor}] if factor else []}
            for channels in ("luma", "each") for factor in (None, 2, 3, 9)]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_every_sample_of_every_layout(daemon, settings):
    rng = np.random.default_rng(SETTINGS.index(settings))
    sent = [frames.random_frame(rng, int(rng.integers(1, widest)), int(rng.integers(1, 12)), format, padding)
            for format in frames.LAYOUTS for widest, padding in ((10, None), (200, None), (70, 3))]
    check(daemon, sent, **settings)


@pytest.mark.parametrize("format, data, samples", [
    ("Mono10Packed", "ff 13 55", [0x3FF, 0x155]),
    ("Mono14p", "bc ea 48 00 00 04 00", [0x2ABC, 0x0123, 0, 1]),
    ("Y14P", "aa 04 00 ff fc 08 fc", [0x2ABC, 0x0123, 0, 0x3FFF]),
    ("p010le", "c0 ff 7f 00 00 80 00 80", [1023, 1]),
    ("p012be", "ab cf 00 10 80 00 80 00", [0xABC, 1]),
], ids=str)
def test_bytes_worked_out_by_hand(client, format, data, samples):
    client.set(stats=["column_means"])
    header = frames.json_line({"width": len(samples), "height": 1, "format": format})
    assert client.ask(header + bytes.fromhex(data))["column_means"] == samples


@pytest.mark.parametrize("format", ["rgb565le", "bgr565be"])
@pytest.mark.parametrize("channels", ["luma", "each"])
def test_every_word_of_565(daemon, format, channels):
    header, data = {"width": 256, "height": 256, "format": format}, np.arange(65536, dtype="<u2").tobytes()
    frame = frames.Frame(header, data, frames.unpack(header, data))
    check(daemon, [frame], stats=["image"], channels=channels)


def test_565_reaches_full_scale(client):
    client.set(stats=["column_means"], channels="each")
    reply = client.ask(b'{"width":3,"height":1,"format":"rgb565be"}\n' + bytes.fromhex("f800 07e0 0010"))
    assert_matches(reply["channels"], {"r": {"column_means": [255, 0, 0]}, "g": {"column_means": [0, 255, 0]},
                                       "b": {"column_means": [0, 0, 132]}})


def test_long_rows_of_chroma_at_the_frames_end(daemon):
    check(daemon, [frames.random_frame(0, 3000, 2, format) for format in ("nv24", "p410be")], stats=["image"],
          channels="each")


def test_grey_with_alpha_is_no_chunk(client):
    header = {"width": 4, "height": 4, "format": "ya8", "compression": "bslz4", "size": 40}
    assert_error(client.ask(header), "bad_message", "one-channel", fatal=True)
