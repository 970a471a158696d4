"""The Python package: `map` gets long results through shared memory, and they are what the text gives."""

import numpy as np
import pytest

from test_python import GRAY, NOISE, connect_fixture, flat, framestat  # noqa: F401

LONG = ["block_sums", "row_means", "column_means", "histogram", "label_sums", "label_means"]
REGIONS = [{"name": "round", "x": -9, "y": 3, "width": 40, "height": 30, "shape": "ellipse"},
           {"name": "outside", "x": 99, "y": 0, "width": 4, "height": 4},
           {"name": "offset", "x": 1, "y": 1, "width": 3, "height": 5, "stats": ["row_means"]}]
LABELS = GRAY % 7 * 2


@pytest.fixture
def texts(monkeypatch):
    """The long arrays that came as text."""
    seen, read_arrays = [], framestat._replies.read_arrays
    monkeypatch.setattr(framestat._replies, "read_arrays",
                        lambda texts, dtype: seen.extend(texts) or read_arrays(texts, dtype))
    return seen


def assert_same(result, expected, rtol):
    assert type(result) is type(expected)
    if isinstance(expected, dict):
        assert list(result) == list(expected)
        for key in expected.keys() - {"seq", "time"}:
            assert_same(result[key], expected[key], 1e-9 if key == "label_means" else rtol)
    elif isinstance(expected, np.ndarray):
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
        assert result.flags.owndata and result.flags.writeable and result.flags.c_contiguous
        np.testing.assert_allclose(result, expected, rtol)
    else:
        assert result == expected


@pytest.mark.parametrize("image, settings, floats", [
    (GRAY, {}, False), (GRAY.astype("i2") - 200, {}, False), (GRAY.astype("u4") << 24, {}, False),
    (GRAY, {"valid": [250, None]}, False), (GRAY, {"labels": np.full(GRAY.shape, -1)}, False),
    (NOISE, {"channels": "each"}, False), (GRAY / 7, {}, True), (GRAY / 1, {"mask": GRAY < 250}, True),
    (GRAY, {"filters": ["subtract_row_mean"]}, True)])
def test_map_gives_what_measure_does(connect, texts, image, settings, floats):
    client = connect(**{"stats": [*LONG, "percentiles"], "labels": LABELS, "regions": REGIONS, **settings})
    result, = client.map([image])
    assert not texts
    assert_same(result, client.measure(image), 1e-9 if floats else 0)
    assert texts


def test_results_outlast_their_slots_and_the_client(connect):
    with connect(block=4) as client:
        results = list(client.map(map(flat, range(99)), depth=2))
    assert [result["block_sums"].tolist() for result in results] == [[[16 * n] * 2] * 2 for n in range(99)]


def test_the_ranges_grow_with_the_results(connect, texts):
    client, images = connect(), np.random.default_rng(0).integers(0, 256, (24, 200, 300), np.uint8)
    for index, result in enumerate(client.map(images, depth=3)):
        if index == 4:
            client.set(block=1)
        side = 1 if result["block_sums"].shape == (200, 300) else 16
        assert side == 1 or index < 8
        bands = np.add.reduceat(images[index], range(0, 200, side), 0, int)
        assert np.array_equal(result["block_sums"], np.add.reduceat(bands, range(0, 300, side), 1))
    assert 0 < sum(text.startswith(b"[[") for text in texts) <= 4
