"""JPEGs with one byte of their pixel data changed, judged by a Huffman walker and by djpeg."""

import os

import numpy as np
import pytest

import huffman
from containers import assert_measured, netpbm, read_jpeg
from harness import need_program, run

CHANGES = int(os.environ.get("FRAMESTAT_JPEG_CHANGES", 20))
FFMPEG = "ffmpeg -v error -f ppm_pipe -i - -f mjpeg -q:v 4"
ENCODERS = {
    "standard": "cjpeg",
    "absent": "cjpeg",
    "optimised": "cjpeg -optimize",
    "grey": "cjpeg -optimize -grayscale",
    "restarts": "cjpeg -optimize -restart 1",
    "progressive": "cjpeg -progressive",
    "progressive restarts": "cjpeg -progressive -restart 2",
    "ffmpeg": f"{FFMPEG} -pix_fmt yuvj420p -",
    "ffmpeg 4:2:2": f"{FFMPEG} -pix_fmt yuvj422p -",
}


def encode(kind):
    """Tiles of flat colour, which are mostly DC codes, above enough noise that they lie far from the end."""
    rng = np.random.default_rng(0)
    tiles = rng.integers(100, 140, (16, 16, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    samples = np.vstack([tiles, rng.integers(0, 256, (64, 128, 3), np.uint8)])
    program, *flags = ENCODERS[kind].split()
    return run([need_program(program), *flags], input=netpbm(samples).data, check=True).stdout


def changed(data, rng):
    """Markers and stuffed bytes stay. Missing codes start with ones, so new bytes are mostly ones."""
    places = [at for segment in huffman.segments(data) for at in segment.coded
              if 0xFF not in data[at - 1:at + 1]]
    while True:
        at = places[int(len(places) * rng.random() ** 3)]
        value = rng.choice([0x7F, 0xFE, 0x3F, 0xFC, rng.integers(0xFF)])
        yield data[:at] + bytes([value]) + data[at + 1:]


def without_tables(data):
    for segment in reversed(list(huffman.segments(data))):
        if segment.marker == huffman.TABLES:
            data = data[:segment.start] + data[segment.coded.stop:]
    return data


@pytest.mark.parametrize("kind", ENCODERS)
def test_a_code_that_the_tables_lack_is_a_bad_frame(daemon, kind):
    sound = encode(kind)
    assert huffman.first_damage(sound) is None
    # Only luma is decoded for the first client, and chroma too for the second.
    clients = [(daemon.connect(), {"stats": ["row_means", "column_means"], "channels": channels})
               for channels in ("luma", "each")]
    for client, settings in clients:
        client.set(**settings)

    seen = []
    for data in changed(sound, np.random.default_rng(1)):
        seen.append(damage := huffman.first_damage(data))
        sent = without_tables(data) if kind == "absent" else data
        picture = None if damage else read_jpeg(sent)
        for client, settings in clients:
            reply = client.ask(sent)
            if damage:
                assert reply.get("code") == "bad_frame", f"change {len(seen)} made {damage}"
            else:
                reply.pop("warning", None)
                assert_measured([reply], [picture], **settings)
        if len(seen) >= CHANGES and seen.count(huffman.MISSING_CODE) >= 2 and None in seen:
            break
        assert len(seen) < 20 * CHANGES, "too few changes make a missing code"
