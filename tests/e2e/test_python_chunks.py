"""The Python package: compressed images."""

import numpy as np
import pytest

import bslz4
from test_python import GRAY, as_json, connect_fixture, framestat  # noqa: F401
from test_python_types import spanning


def chunk(image):
    return framestat.Chunk(bslz4.encode(image), image.shape, image.dtype)


def figures(result):
    return {key: value for key, value in as_json(result).items() if key not in ("seq", "time")}


@pytest.mark.parametrize("image, options", [
    *((spanning(kind, (61, 83)), {}) for kind in ("<u2", "<i2", "<u4", "<i4")),
    (GRAY, {}), (GRAY > 99, {}), (GRAY.astype("f4") / 4, {}),
    (GRAY.astype("u2") * 16, {"format": "gray12"}), (GRAY.astype("i4"), {"full_scale": 100})])
def test_a_chunk_is_measured_as_its_array_is(connect, image, options):
    client = connect(stats=["count", "block_sums", "image"])
    expected = figures(client.measure(image, **options))
    for result in client.measure(chunk(image), **options), *client.map([chunk(image)], **options):
        assert np.array_equal(result["image"], image) and figures(result) == expected


def test_chunks_of_any_size_mix_with_arrays_and_may_reuse_a_buffer(connect):
    random, buffer = np.random.default_rng(0), bytearray(1 << 17)
    images = [random.integers(0, 2**bits, (120, 200), "u4") for bits in (0, 1, 9, 2, 31, 0, 5)]

    def source():
        for image in images:
            data = bslz4.encode(image)
            buffer[:len(data)] = data
            yield framestat.Chunk(memoryview(buffer)[:len(data)], (1, 1, 120, 200), "uint32")
            yield image[:2]

    assert [result["sum"] for result in connect(stats=["sum"]).map(source())] == [
        part.sum() for image in images for part in (image, image[:2])]


def test_chunks_make_references(connect):
    client, stack = connect(stats=["sum"]), np.stack([GRAY, GRAY[::-1]])
    for images, expected in (chunk(GRAY), GRAY), (map(chunk, stack), stack.mean(0)):
        client.record("dark", images)
        assert np.array_equal(client.fetch("dark"), expected)
    client.set(mask=chunk((GRAY > 99).astype("u4") << 31))
    assert client.measure(GRAY)["sum"] == GRAY[GRAY <= 99].sum()


@pytest.mark.parametrize("data, shape, dtype, options, words", [
    (b"x", (2, 4, 4), "u2", {}, "one whole image"), (b"x", (16,), "u2", {}, "one whole image"),
    (b"x", (4, 4.0), "u2", {}, "integer"), (b"x", (0, 4), "u2", {}, "empty"),
    (b"", (4, 4), "u2", {}, "empty"), ((0, b"x"), (4, 4), "u2", {}, "bytes-like"),
    *((b"x", (4, 4), dtype, {}, "decompress it") for dtype in (">u2", "i1", "i8", "f8", "f2", "S4")),
    (b"x", (4, 4), "i4", {"format": "gray32"}, "can't be converted"),
    (b"x", (4, 4), "u1", {"format": "jpeg"}, "doesn't suit"), (b"x", (4, 4), "u1", {"size": (4, 4)}, "size="),
])
def test_a_chunk_that_cannot_be_sent_is_refused(connect, data, shape, dtype, options, words):
    client = connect()
    with pytest.raises((ValueError, TypeError), match=words):
        client.measure(framestat.Chunk(data, shape, dtype), **options)
    assert client.measure(GRAY)["seq"] == 0


@pytest.mark.parametrize("end, shape", [(-9, GRAY.shape), (5, GRAY.shape), (None, (47, 70))])
def test_a_damaged_chunk_costs_only_itself(connect, end, shape):
    client, damaged = connect(stats=["sum"]), framestat.Chunk(bslz4.encode(GRAY)[:end], shape, "u1")
    results = client.map([chunk(GRAY), damaged])
    assert next(results)["sum"] == GRAY.sum()
    for call in lambda: next(results), lambda: client.measure(damaged):
        with pytest.raises(framestat.FramestatError, match="bad_frame"):
            call()
    assert client.measure(chunk(GRAY))["sum"] == GRAY.sum()
